// Compares message matching that starts at a window with matching from the
// start of the trace.

#include "storage/query/mpi/match_start_state.h"

#include <algorithm>
#include <map>

#include "gmock/gmock.h"
#include "storage/query/mpi/messages.h"
#include "storage/query/mpi/waits.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

constexpr uint64_t kRankCount = 3;
constexpr LocationId kSecondThread = 10;  // A second thread of rank 0.
constexpr int kStepCount = 250;
constexpr Ticks kStepTicks = 1000;
constexpr size_t kSmallChunkSize = 32;
constexpr size_t kSingleChunkSize = 1 << 16;

struct ExchangeOptions {
  Ticks clock_skew = 0;  // Clock offset of each rank from the previous rank.
  bool drops_events = false;
  bool uses_irecv = true;  // If false, all receives are blocking.
  bool second_thread_uses_irecv = false;
  bool has_tag_per_step = false;
  bool cancels_send = false;
};

// Generates the calls of one rank. In each step, the rank sends to and receives
// from every other rank, and calls a collective.
class RankGenerator {
 public:
  RankGenerator(uint64_t rank, ExchangeOptions options, Random& random,
                TestTrace& trace)
      : rank_(rank), options_(options), random_(random), trace_(trace) {}

  void AddStep(int step) {
    time_ = std::max(time_, step * kStepTicks + rank_ * options_.clock_skew);
    const uint64_t tag = options_.has_tag_per_step ? step : 0;
    for (uint64_t peer = 0; peer < kRankCount; ++peer) {
      if (peer == rank_) continue;
      const LocationId thread =
          rank_ == 0 && random_.OneIn(4) ? kSecondThread : rank_;
      AddCall(thread,
              {{kinds::kSend, {peer, TestTrace::kWorld, tag, 8, peer}}});
      AddReceive(thread, peer, tag);
    }
    // Requests complete in random order, some of them in a later step.
    for (auto& [thread, pending] : pending_completions_) {
      std::ranges::shuffle(pending, std::minstd_rand(random_.NextBits()));
      if (!random_.OneIn(3)) AddCall(thread, std::exchange(pending, {}));
    }
    if (options_.cancels_send && step == 3) {
      AddCall(rank_, {{kinds::kIsend, {0, TestTrace::kWorld, tag, 8, 999, 0}},
                      {GetEventKind("request_cancelled"), {999}}});
    }
    constexpr std::array<uint64_t, 4> kOperations = {0, 1, 12, 14};
    AddCall(rank_, {{GetEventKind("collective_end"),
                     {kOperations[step % 4], TestTrace::kWorld,
                      step % kRankCount, 0, 0}}});
  }

 private:
  using Events = std::vector<std::pair<Kind, Row>>;

  void AddReceive(LocationId thread, uint64_t peer, uint64_t tag) {
    if (!options_.uses_irecv || random_.OneIn(2) ||
        (thread == kSecondThread && !options_.second_thread_uses_irecv)) {
      return AddCall(thread,
                     {{kinds::kRecv, {peer, TestTrace::kWorld, tag, 8, peer}}});
    }
    const uint64_t request =
        thread << 32 |
        pending_completions_[thread].size();  // Request ids are reused.
    AddCall(thread, {{GetEventKind("irecv_request"), {request}}});
    pending_completions_[thread].push_back(
        {kinds::kIrecv, {peer, TestTrace::kWorld, tag, 8, request, peer}});
  }

  void AddCall(LocationId thread, const Events& events) {
    const auto advance_time = [&] {
      if (!random_.OneIn(3)) time_ += random_.NextBelow(90);
      return time_;
    };
    trace_.AddEnter(thread, advance_time(), 1);
    for (const auto& [kind, row] : events) {
      if (!options_.drops_events || !random_.OneIn(500))
        trace_.Add(thread, advance_time(), kind, row);
    }
    trace_.AddLeave(thread, advance_time(), 1);
  }

  const uint64_t rank_;
  const ExchangeOptions options_;
  Random& random_;
  TestTrace& trace_;
  Ticks time_ = 0;
  std::map<LocationId, Events> pending_completions_;  // Per thread.
};

TestTrace GenerateExchangeTrace(ExchangeOptions options, Random& random) {
  TestTrace trace({0, 1, 2});
  trace.DefineThread(kSecondThread, 0);
  trace.DefineRegion(1, "MPI_Any");
  for (uint64_t rank = 0; rank < kRankCount; ++rank) {
    RankGenerator generator(rank, options, random, trace);
    for (int step = 0; step < kStepCount; ++step) generator.AddStep(step);
  }
  return trace;
}

std::vector<Row> QueryMessagesAndWaits(const Index& index, TimeRange range) {
  std::vector<Row> rows;
  QueryContext context;
  for (const QueryResult& result :
       {QueryMessages(index, {range}, false, {}, context),
        QueryWaits(index, {range}, {}, context)}) {
    for (const TestEvent& record : ReadAll(result)) rows.push_back(record.row);
  }
  std::ranges::sort(rows);
  return rows;
}

TEST(MatchStartState, DoesNotChangeQueryResults) {
  Random random(1);
  for (const ExchangeOptions options :
       std::vector<ExchangeOptions>{{},
                                    {.clock_skew = 300},
                                    {.clock_skew = 20 * kStepTicks},
                                    {.drops_events = true},
                                    {.drops_events = true},
                                    {.uses_irecv = false},
                                    {.clock_skew = 300, .uses_irecv = false},
                                    {.second_thread_uses_irecv = true},
                                    {.second_thread_uses_irecv = true},
                                    {.has_tag_per_step = true},
                                    {.cancels_send = true}}) {
    const TestTrace trace = GenerateExchangeTrace(options, random);
    const IndexedTrace chunked(trace, kSmallChunkSize);
    const IndexedTrace single_chunk(trace, kSingleChunkSize);
    const std::vector<TestEvent> events = trace.GetAllEvents(true);
    QueryContext context;
    const Ticks window_start = (kStepCount - 10) * kStepTicks;
    ASSERT_EQ(ValueOrThrow(MatchStartState::Compute(*single_chunk, window_start,
                                                    context))
                  .send_start_time,
              0);
    EXPECT_EQ(
        ValueOrThrow(MatchStartState::Compute(*chunked, window_start, context))
            .send_start_time,
        options.has_tag_per_step || options.cancels_send ? 0 : window_start);
    for (int iteration = 0; iteration < 30; ++iteration) {
      const Ticks from = random.PickElement(events).time + random.NextBelow(2);
      const TimeRange range = {from, from + random.NextLogUniform(14)};
      ASSERT_EQ(QueryMessagesAndWaits(*chunked, range),
                QueryMessagesAndWaits(*single_chunk, range))
          << "from " << range.first << " through " << range.last;
    }
  }
}

// At the second thread's receives_complete_time, the main thread has a pending
// receive.
TEST(MatchStartState, StartsWhereNoThreadOfRankHasPendingReceive) {
  constexpr Kind kIrecvRequest = GetEventKind("irecv_request");
  TestTrace trace({0, 1});
  trace.DefineThread(kSecondThread, 0);
  trace.DefineRegion(1, "work");
  for (int step = 0; step < kStepCount; ++step) {
    const Ticks time = step * kStepTicks;
    trace.Add(1, time + 30 * kStepTicks, kinds::kSend,
              {0, TestTrace::kWorld, 0, 8, 0});
    if (step == 100) trace.Add(0, time, kIrecvRequest, {7});
    if (step != 100)
      trace.Add(0, time, kinds::kRecv, {1, TestTrace::kWorld, 0, 8, 1});
    if (step == 200)
      trace.Add(0, time + 1, kinds::kIrecv, {1, TestTrace::kWorld, 0, 8, 7, 1});
    if (step == 150) trace.Add(kSecondThread, time, kIrecvRequest, {8});
    for (const LocationId location : {LocationId{0}, kSecondThread}) {
      for (Ticks call_time = time + 2; call_time < time + 10; ++call_time)
        trace.AddCall(location, call_time, call_time, 1);
    }
  }
  const TimeRange range = {220 * kStepTicks, 240 * kStepTicks};
  const IndexedTrace chunked(trace, kSmallChunkSize);
  QueryContext context;
  ASSERT_EQ(
      ValueOrThrow(MatchStartState::Compute(*chunked, range.first, context))
          .send_start_time,
      range.first);
  EXPECT_EQ(
      QueryMessagesAndWaits(*chunked, range),
      QueryMessagesAndWaits(*IndexedTrace(trace, kSingleChunkSize), range));
}

TEST(MatchStartState, StartsCloseToWindow) {
  Random random(2);
  const IndexedTrace index(GenerateExchangeTrace({.clock_skew = 300}, random),
                           kSmallChunkSize);
  const Ticks from = (kStepCount - 10) * kStepTicks;
  QueryContext context;
  const MatchStartState start_state =
      ValueOrThrow(MatchStartState::Compute(*index, from, context));
  for (uint64_t rank = 0; rank < kRankCount; ++rank) {
    EXPECT_LE(start_state.GetNonSendStartTime(rank), from);
    EXPECT_GT(start_state.GetNonSendStartTime(rank), from - 15 * kStepTicks);
  }
}

}  // namespace
}  // namespace traceq::testing
