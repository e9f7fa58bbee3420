// Tests the query results and anomaly counts of irregular but readable traces.

#include "gmock/gmock.h"
#include "storage/query/frames/open_frames.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;

std::vector<RegionId> GetOpenRegions(const IndexedTrace& index, Ticks time) {
  std::vector<RegionId> regions;
  for (const Frame& frame : ValueOrThrow(
           ReadOpenFramesBefore(*index, index->GetTracks(Stream::kEvents)[0],
                                time, CachePolicy::kNoInsert))) {
    regions.push_back(frame.region);
  }
  return regions;
}

std::vector<uint64_t> GetPeerRanks(const IndexedTrace& index) {
  std::vector<uint64_t> peers;
  for (const TestEvent& event : index.ReadRecords()) {
    peers.push_back(event.row.back());
  }
  return peers;
}

TEST(Anomalies, AppliesStackRuleToMismatchedLeaves) {
  TestTrace trace;
  trace.AddLeave(0, 1, 9);  // The stack is empty.
  for (const RegionId region : {1, 2, 1, 3, 4}) trace.AddEnter(0, 2, region);
  trace.AddLeave(0, 3, 1);  // Closes only the inner frame of region 1.
  trace.AddLeave(0, 4, 9);  // Region 9 is not open, so region 4 closes.
  // Closes region 3, and is stored with that id.
  trace.AddLeave(0, 5, kUndefined);
  trace.AddEnter(0, 6, 5);
  const IndexedTrace index(trace, 2);
  EXPECT_THAT(GetOpenRegions(index, 4), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(GetOpenRegions(index, 5), ElementsAre(1, 2, 3));
  EXPECT_THAT(GetOpenRegions(index, 6), ElementsAre(1, 2));
  EXPECT_THAT(GetOpenRegions(index, 7), ElementsAre());
  EXPECT_EQ(index.ReadRecords()[8].row[0], 3);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kLeaveOnEmptyStack), 1);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kOverlappingFrames), 1);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kLeaveOfClosedRegion), 1);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kFrameNeverLeft), 3);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kUndefinedReference), 9);
  EXPECT_FALSE(index->anomalies().has_data_loss());
}

TEST(Anomalies, TreatsCallingContextsAsFrames) {
  TestTrace trace;
  trace.DefineRegion(7, "main");
  trace.Define(kinds::kCallingContext, {3, 7, kUndefined, kUndefined});
  trace.Add(0, 1, kinds::kContextEnter, {3, 1, 0});
  trace.Add(0, 9, kinds::kContextLeave, {3, 0});
  const IndexedTrace index(trace);
  EXPECT_THAT(GetOpenRegions(index, 5), ElementsAre(7));
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kFrameNeverLeft), 0);
}

TEST(Anomalies, CountsTimeReversalsWithinAndBetweenChunks) {
  TestTrace trace;
  for (const Ticks time : {10, 20, 5, 30, 40, 35, 35, 2}) {
    trace.AddEnter(0, time, 1);
  }
  for (const size_t capacity : {2, 3, 100}) {
    const IndexedTrace index(trace, capacity);
    EXPECT_EQ(index.GetAnomalyCount(Anomaly::kTimeRunsBackwards), 3);
    EXPECT_EQ(index->extent().first, 2);
    EXPECT_EQ(index->extent().last, 40);
  }
}

TEST(Anomalies, ResolvesPeersToWorldRanksOnAllCommunicatorTypes) {
  TestTrace trace({0, 1, 2, 3});
  trace.DefineThread(9, 3);
  trace.DefineComm(10, {3, 1});
  trace.DefineComm(20, {2, 0});
  trace.Define(kinds::kInterComm, {30, 0, 11, 21, 0, 0, 0, 0, 0});
  trace.Define(kinds::kGroup,
               {41, 0, 0, enums::kGroupCommSelf, enums::kParadigmMpi, 0, 0});
  trace.Define(kinds::kComm, {40, 0, 41, kUndefined, 0, 0, 0});
  // Remote group: world rank 3.
  trace.Add(0, 1, kinds::kSend, {0, 30, 0, 8, 0});
  // Split communicator: world rank 3.
  trace.Add(1, 1, kinds::kSend, {0, 10, 0, 8, 0});
  // Rank out of range.
  trace.Add(1, 1, kinds::kSend, {2, 10, 0, 8, 0});
  // Self communicator: world rank 2.
  trace.Add(2, 1, kinds::kSend, {0, 40, 0, 8, 0});
  // On the second thread of rank 3; the peer is world rank 0.
  trace.Add(9, 1, kinds::kRecv, {1, 30, 0, 8, 0});
  const IndexedTrace index(trace);
  EXPECT_THAT(GetPeerRanks(index), ElementsAre(3, 3, kUndefined, 2, 0));
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kRankOutsideCommunicator), 1);
}

TEST(Anomalies, CountsActualEventsAndIgnoresStrayFiles) {
  TestTrace trace({0, 1});
  trace.Define(kinds::kLocation, {0, 0, 1, /*declared_events=*/99, 0, 0, 0, 0});
  trace.AddCall(0, 300'000'000'000'000, 300'000'000'000'009, 1);
  trace.AddCall(77, 1, 2, 1);
  const IndexedTrace index(trace);
  EXPECT_EQ(index->CountEvents(), 2);
  EXPECT_THAT(index->locations(), ElementsAre(0, 1));
  EXPECT_EQ(index->extent().first, 300'000'000'000'000);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kStrayFile), 1);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kWrongEventCount), 1);
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kRepeatedDefinition), 1);
  EXPECT_FALSE(index->anomalies().has_data_loss());
}

TEST(Anomalies, SkipsUnknownRecordsAndTrailingFields) {
  const TempDirectory directory;
  TestTrace().WriteOtf2(directory.path());
  Otf2FileWriter file(directory / "traces/0.evt", true);
  file.WriteRaw(200, 1, "unknown payload");
  file.WriteRaw(kKinds[GetEventKind("measurement_on_off")].otf2_id, 2,
                "\x63more");
  file.Finish();
  const IndexedTrace index(directory.path());
  EXPECT_THAT(index.ReadRecords(),
              ElementsAre(TestEvent{
                  2, 0, GetEventKind("measurement_on_off"), {99}, {}}));
  EXPECT_EQ(index.GetAnomalyCount(Anomaly::kUnknownRecord), 1);
}

}  // namespace
}  // namespace traceq::testing
