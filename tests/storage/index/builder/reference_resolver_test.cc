#include "storage/index/builder/reference_resolver.h"

#include "gtest/gtest.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

TEST(ReferenceResolver, DistinguishesIdsThatDifferOnlyInTopByte) {
  constexpr RegionId kDefinedRegion = 1'000'000;
  constexpr RegionId kUndefinedRegion = kDefinedRegion + (uint64_t{1} << 56);
  TestTrace trace;
  trace.DefineRegion(kDefinedRegion, "main");
  const IndexedTrace index(trace);
  RecordBatch records;
  for (const RegionId region :
       {kDefinedRegion, kUndefinedRegion, kDefinedRegion, kUndefinedRegion}) {
    records.Append<kinds::kEnter>(0, {region});
  }
  TrackAnomalies track_anomalies;
  ReferenceResolver(index->definitions(), index->ranks(), 0, track_anomalies)
      .Resolve(records);
  Anomalies anomalies;
  track_anomalies.MergeInto(anomalies, 0);
  EXPECT_EQ(anomalies[Anomaly::kUndefinedReference].count, 2U);
}

}  // namespace
}  // namespace traceq::testing
