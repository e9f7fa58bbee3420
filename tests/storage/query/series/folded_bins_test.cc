// Compares folded bins with a folding of the bins of each series.

#include "storage/query/series/folded_bins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "storage/query/series/series_bins.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// Metrics 1 and 3 have the same name, and 12 series together. Metric 2 has 3.
TestTrace GenerateSensorTrace() {
  Random random(1);
  std::vector<LocationId> locations(12);
  std::ranges::iota(locations, 0);
  TestTrace trace(locations);
  trace.DefineMetric(1, "power", Type::kDouble);
  trace.DefineMetric(2, "heat", Type::kDouble);
  trace.DefineMetric(3, "power", Type::kDouble);
  for (const LocationId location : locations) {
    // The series start at different times, so some bins lack some of them.
    Ticks time = 200 * location;
    for (int i = 0; i < 80; ++i) {
      time += random.NextBelow(100);
      const double value = random.OneIn(10) ? NAN : random.NextBelow(800) / 4.0;
      trace.AddSample(location, time, location < 7 ? 1 : 3, Type::kDouble,
                      std::bit_cast<uint64_t>(value));
      if (location < 3) {
        trace.AddSample(location, time, 2, Type::kDouble,
                        std::bit_cast<uint64_t>(-value));
      }
    }
  }
  return trace;
}

SeriesSet ReadAllSeries(const Index& index, Transform transform,
                        QueryContext& context) {
  const SeriesSelection selection =
      ValueOrThrow(SeriesSelection::Resolve(index, {"*", transform}, {}));
  return ValueOrThrow(SeriesSet::Read(selection, context));
}

// Returns the tagged double at `tag_index`, or NaN if it is absent.
double GetTaggedDouble(const Row& row, size_t tag_index) {
  if (static_cast<Type>(row[tag_index]) == Type::kNone) return NAN;
  return std::bit_cast<double>(row[tag_index + 1]);
}

struct ExpectedBin {
  std::vector<double> means;
  double minimum = NAN;
  double maximum = NAN;
};

// Keyed by {metric, location or kUndefined if merged, time}.
std::map<Row, ExpectedBin> FoldBinRows(const std::vector<TestEvent>& bins,
                                       size_t max_series) {
  std::map<Row, ExpectedBin> expected;
  for (const TestEvent& bin : bins) {
    const uint64_t metric = bin.row[1] == 2 ? 2 : 1;
    const size_t series_count = metric == 2 ? 3 : 12;
    const LocationId location =
        series_count > max_series ? kUndefined : bin.location;
    ExpectedBin& folded = expected[{metric, location, bin.time}];
    const double mean = GetTaggedDouble(bin.row, 11);
    if (std::isnan(mean)) continue;
    folded.means.push_back(mean);
    folded.minimum =
        std::fmin(folded.minimum, std::fmin(GetTaggedDouble(bin.row, 7), mean));
    folded.maximum =
        std::fmax(folded.maximum, std::fmax(GetTaggedDouble(bin.row, 9), mean));
  }
  return expected;
}

void CheckFoldedBins(const Index& index, Transform transform,
                     FoldedBinQuery query, Random& random) {
  using ::testing::NanSensitiveDoubleNear;
  SCOPED_TRACE(
      std::format("{} bins, max_series {}", query.bin_count, query.max_series));
  QueryContext context;
  const std::map<Row, ExpectedBin> expected = FoldBinRows(
      ReadAll(ValueOrThrow(QueryBins(ReadAllSeries(index, transform, context),
                                     query.bin_count, {}))),
      query.max_series);
  std::optional<QueryContext> folded_context;
  const auto start_query = [&](Position start) {
    SeriesSet set = ReadAllSeries(index, transform, folded_context.emplace());
    return ValueOrThrow(
        QueryFoldedBins(std::move(set), query, start, *folded_context));
  };
  const std::vector<TestEvent> bins =
      query.bin_count < 100 ? ReadWithRandomResumes(start_query, random)
                            : ReadAll(start_query({}));
  ASSERT_EQ(bins.size(), expected.size());
  auto bin = bins.begin();
  for (const auto& [key, folded] : expected) {
    ASSERT_EQ((Row{bin->row[1], bin->location, bin->time}), key);
    const uint64_t merged_count = key[0] == 2 ? 3 : 12;
    ASSERT_EQ(bin->row[2], key[1] == kUndefined ? merged_count : 1);
    const double sum =
        std::accumulate(folded.means.begin(), folded.means.end(), 0.0);
    const double mean = sum / static_cast<double>(folded.means.size());
    ASSERT_THAT(GetTaggedDouble(bin->row, 3),
                NanSensitiveDoubleNear(folded.minimum, 1e-6));
    ASSERT_THAT(GetTaggedDouble(bin->row, 5),
                NanSensitiveDoubleNear(folded.maximum, 1e-6));
    ASSERT_THAT(GetTaggedDouble(bin->row, 7),
                NanSensitiveDoubleNear(mean, 1e-6));
    ++bin;
  }
}

TEST(FoldedBins, MatchReference) {
  const IndexedTrace index(GenerateSensorTrace());
  Random random(2);
  for (const Transform transform : {Transform::kNone, Transform::kRate}) {
    for (const size_t max_series : {2, 3, 12}) {
      for (const uint64_t bin_count : {1, 7, 2100})
        CheckFoldedBins(*index, transform, {bin_count, max_series}, random);
    }
  }
}

TEST(FoldedBins, OmitAndCountMetricsAfterMaxMetrics) {
  const IndexedTrace index(GenerateSensorTrace());
  QueryContext context;
  const QueryResult result = ValueOrThrow(QueryFoldedBins(
      ReadAllSeries(*index, Transform::kNone, context),
      {.bin_count = 4, .max_series = 2, .max_metrics = 1}, {}, context));
  EXPECT_THAT(result.totals,
              ::testing::Contains(::testing::Pair("omitted_metrics", 1)));
  const std::vector<TestEvent> bins = ReadAll(result);
  ASSERT_EQ(bins.size(), 4);
  for (const TestEvent& bin : bins) EXPECT_EQ(bin.row[1], 1);
}

}  // namespace
}  // namespace traceq::testing
