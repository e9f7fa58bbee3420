#include <cstdint>
#include <string>
#include <utility>

#include "gtest/gtest.h"
#include "storage/base/status_macros.h"
#include "storage/query/series/series_samples.h"
#include "storage/query/series/series_summary.h"
#include "tests/storage/query/memory_limit_checker.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// Returns a trace with `metric_count` series, which span one call to each of
// `region_count` regions.
TestTrace GenerateMetricsAndRegions(uint64_t metric_count,
                                    uint64_t region_count) {
  TestTrace trace;
  for (uint64_t metric = 0; metric < metric_count; ++metric) {
    trace.DefineMetric(metric, "m" + std::to_string(metric), Type::kUint64);
    trace.AddSample(0, 0, metric, Type::kUint64, 1);
  }
  for (RegionId region = 0; region < region_count; ++region) {
    trace.DefineRegion(region, "f" + std::to_string(region));
    trace.AddCall(0, region, region + 1, region);
  }
  return trace;
}

TEST(SeriesQueryMemory, CoversSeriesStatistics) {
  const IndexedTrace index(GenerateMetricsAndRegions(2000, 0));
  const SeriesSelection selection =
      ValueOrThrow(SeriesSelection::Resolve(*index, {"*"}, {}));
  MemoryLimitChecker::Check(
      [&](QueryContext& context) -> absl::StatusOr<QueryResult> {
        ASSIGN_OR_RETURN(SeriesSet set, SeriesSet::Read(selection, context));
        return QuerySamples(std::move(set), {}, {});
      },
      256 << 10, 1 << 20);
}

TEST(SeriesQueryMemory, CoversSummaryRows) {
  const IndexedTrace index(GenerateMetricsAndRegions(50, 200));
  const SeriesSelection selection =
      ValueOrThrow(SeriesSelection::Resolve(*index, {"*"}, {}));
  MemoryLimitChecker::Check(
      [&](QueryContext& context) -> absl::StatusOr<QueryResult> {
        ASSIGN_OR_RETURN(SeriesSet set, SeriesSet::Read(selection, context));
        return QuerySeriesSummary(*index, std::move(set), {.by_region = true},
                                  {}, context);
      },
      2 << 20, 8 << 20);
}

}  // namespace
}  // namespace traceq::testing
