// In each test, one data structure alone exceeds the smaller budget.

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "storage/query/mpi/folded_matrix.h"
#include "storage/query/mpi/matrix.h"
#include "storage/query/mpi/messages.h"
#include "storage/query/mpi/waits.h"
#include "tests/storage/query/memory_limit_checker.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

class MpiQueryMemory : public ::testing::Test {
 protected:
  static constexpr uint64_t kSmallBudgetBytes = 1 << 20;
  static constexpr uint64_t kLargeBudgetBytes = 16 << 20;
  static constexpr uint64_t kOperationCount = 20'000;
  static constexpr size_t kChunkCapacity = 32;

  static TestTrace MakeTrace(size_t rank_count) {
    std::vector<LocationId> locations(rank_count);
    std::ranges::iota(locations, 0);
    return TestTrace(locations);
  }

  static void AddMessageEvent(TestTrace& trace, uint64_t rank, Ticks time,
                              Kind kind, uint64_t peer) {
    trace.Add(rank, time, kind, {peer, TestTrace::kWorld, 0, 8, peer});
  }

  // Returns a trace in which each message is received `latency` ticks after it
  // is sent, and one is sent at each tick.
  static TestTrace GenerateMessages(Ticks latency) {
    TestTrace trace = MakeTrace(2);
    for (Ticks time = 0; time < kOperationCount; ++time) {
      AddMessageEvent(trace, 0, time, kinds::kSend, 1);
      AddMessageEvent(trace, 1, time + latency, kinds::kRecv, 0);
    }
    return trace;
  }

  static void CheckMessagesQuery(const Index& index,
                                 uint64_t insufficient_bytes,
                                 uint64_t sufficient_bytes) {
    MemoryLimitChecker::Check(
        [&](QueryContext& context) {
          return QueryMessages(index, {}, /*only_unmatched=*/true, {}, context);
        },
        insufficient_bytes, sufficient_bytes);
  }

  static void CheckWaitsQuery(const Index& index, uint64_t insufficient_bytes,
                              uint64_t sufficient_bytes) {
    MemoryLimitChecker::Check(
        [&](QueryContext& context) {
          return QueryWaits(index, {}, {}, context);
        },
        insufficient_bytes, sufficient_bytes);
  }
};

TEST_F(MpiQueryMemory, SmallBudgetSufficesIfFewOperationsArePending) {
  const IndexedTrace index(GenerateMessages(/*latency=*/1), kChunkCapacity);
  CheckMessagesQuery(*index, 0, kSmallBudgetBytes);
  CheckWaitsQuery(*index, 0, kSmallBudgetBytes);
}

TEST_F(MpiQueryMemory, CoversBufferedOperations) {
  const IndexedTrace index(GenerateMessages(/*latency=*/1),
                           /*chunk_capacity=*/4096);
  CheckMessagesQuery(*index, 4 * kSmallBudgetBytes, kLargeBudgetBytes);
  CheckWaitsQuery(*index, 4 * kSmallBudgetBytes, kLargeBudgetBytes);
}

TEST_F(MpiQueryMemory, CoversChannelQueues) {
  const IndexedTrace index(GenerateMessages(/*latency=*/kOperationCount),
                           kChunkCapacity);
  CheckMessagesQuery(*index, kSmallBudgetBytes, kLargeBudgetBytes);
  CheckWaitsQuery(*index, kSmallBudgetBytes, kLargeBudgetBytes);
}

TEST_F(MpiQueryMemory, CoversIncompleteCollectives) {
  TestTrace trace = MakeTrace(2);
  for (Ticks time = 0; time < kOperationCount; ++time) {
    trace.Add(0, time, GetEventKind("collective_end"),
              {0, TestTrace::kWorld, 0, 0, 0});
  }
  CheckWaitsQuery(*IndexedTrace(trace, kChunkCapacity), kSmallBudgetBytes,
                  kLargeBudgetBytes);
}

TEST_F(MpiQueryMemory, CoversWaitRows) {
  constexpr RegionId kRegionCount = 1000;
  constexpr uint64_t kSenderCount = 16;
  TestTrace trace = MakeTrace(1 + kSenderCount);
  Ticks time = 0;
  for (RegionId region = 0; region < kRegionCount; ++region) {
    trace.DefineRegion(region, "MPI_Recv" + std::to_string(region));
    for (uint64_t sender = 1; sender <= kSenderCount; ++sender) {
      trace.AddEnter(0, time, region);
      AddMessageEvent(trace, sender, time + 1, kinds::kSend, 0);
      AddMessageEvent(trace, 0, time + 2, kinds::kRecv, sender);
      trace.AddLeave(0, time + 2, region);
      time += 3;
    }
  }
  CheckWaitsQuery(*IndexedTrace(trace, kChunkCapacity), kSmallBudgetBytes,
                  kLargeBudgetBytes);
}

TEST_F(MpiQueryMemory, CoversMatrixCells) {
  constexpr uint64_t kRankCount = 400;
  TestTrace trace = MakeTrace(kRankCount);
  for (uint64_t peer = 0; peer < kRankCount; ++peer)
    AddMessageEvent(trace, 0, peer, kinds::kSend, peer);
  const IndexedTrace index(trace);
  MemoryLimitChecker::Check(
      [&](QueryContext& context) {
        return QueryMatrix(*index, {}, MatrixView::kRanks, {}, context);
      },
      0, kSmallBudgetBytes);
  MemoryLimitChecker::Check(
      [&](QueryContext& context) {
        return QueryFoldedMatrix(*index, {.max_side = kRankCount}, {}, context);
      },
      kSmallBudgetBytes, kLargeBudgetBytes);
}

}  // namespace
}  // namespace traceq::testing
