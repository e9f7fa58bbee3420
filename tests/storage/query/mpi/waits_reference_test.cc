#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <utility>

#include "gtest/gtest.h"
#include "storage/query/mpi/waits.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

// Ticks by {waiting rank, causing rank, canonical region}.
using LateSenderTimes = std::map<Row, Ticks>;

LateSenderTimes ComputeExpectedLateSenders(const ReferenceChecker& checker) {
  const Index& index = checker.index();
  const Selection& selection = checker.selection();
  const std::vector<ReferenceVisit>& visits = checker.reference().visits();
  const auto is_in_mpi_call = [&](const ReferenceEndpoint& endpoint) {
    return endpoint.call_index >= 0 &&
           index.regions().GetParadigm(visits[endpoint.call_index].region) ==
               enums::kParadigmMpi;
  };
  // The latest (send time, ~sender rank) per receiving call. The complement
  // breaks ties toward the lowest rank.
  std::map<int64_t, std::pair<Ticks, uint64_t>> latest_sends;
  for (const auto& [sender, receiver, send, receive] :
       checker.reference().messages()) {
    if (send.location == kUndefined || !is_in_mpi_call(receive)) continue;
    if (!selection.ContainsLocation(receive.location)) continue;
    const Ticks send_time =
        is_in_mpi_call(send) ? visits[send.call_index].enter_time : send.time;
    auto& latest_send = latest_sends[receive.call_index];
    latest_send = std::max(latest_send, {send_time, ~sender});
  }
  LateSenderTimes times;
  for (const auto& [call_index, latest_send] : latest_sends) {
    const ReferenceVisit& call = visits[call_index];
    const Ticks begin = std::max(call.enter_time, selection.range.first);
    const Ticks end =
        std::min({latest_send.first, call.leave_time, selection.range.end()});
    if (begin >= end) continue;
    times[{index.ranks().GetWorldRank(call.location), ~latest_send.second,
           index.regions().GetCanonicalId(call.region)}] += end - begin;
  }
  return times;
}

}  // namespace

size_t CheckLateSenders(ReferenceChecker& checker) {
  constexpr uint64_t kLateSender = 0;
  const auto query = [&](Position start, QueryContext& context) {
    return QueryWaits(checker.index(), checker.selection(), start, context);
  };
  LateSenderTimes actual;
  for (const RowFields& row : checker.RunQuery(query)) {
    if (row["wait"] != kLateSender) continue;
    actual[{row["waiter"], row["cause"], row["region"]}] = row["ticks"];
  }
  const LateSenderTimes expected = ComputeExpectedLateSenders(checker);
  EXPECT_EQ(actual, expected);
  return expected.size();
}

namespace {

TEST(WaitsQuery, MatchesReferenceOnRandomTraces) {
  EXPECT_GE(CountRandomTracesCompared(CheckLateSenders),
            kRandomTraceCount * 3 / 4);
}

TEST(WaitsQuery, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckLateSenders);
}

TEST(WaitsQuery, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckLateSenders);
}

TEST(WaitsQuery, StopsScanningWhenCancelled) {
  const IndexedTrace index(GenerateSolverTrace(2), kSolverChunkCapacity);
  std::atomic<int> report_count = 0;
  QueryContext context(
      [&](const Progress& /*progress*/) { return ++report_count < 10; });
  const QueryResult result = QueryWaits(*index, {}, {}, context);
  Page page;
  EXPECT_TRUE(absl::IsCancelled(result.parts[0]->Next({}, page).status()));
  EXPECT_LT(context.progress().bytes.current,
            context.progress().bytes.maximum / 10);
}

}  // namespace
}  // namespace traceq::testing
