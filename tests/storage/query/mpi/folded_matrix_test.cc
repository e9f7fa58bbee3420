// Compares the folded matrices with a folding of the generated messages.

#include "storage/query/mpi/folded_matrix.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "storage/query/mpi/matrix.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

struct SentMessage {
  Ticks time;
  uint64_t sender;
  uint64_t receiver;
  uint64_t bytes;
};

TestTrace MakeTraceWithRanks(size_t rank_count) {
  std::vector<LocationId> locations(rank_count);
  std::ranges::iota(locations, 0);
  return TestTrace(locations);
}

// Returns rows of {first sender, last sender, first receiver, last receiver,
// message count, bytes}.
std::vector<Row> FoldMessages(std::vector<SentMessage> messages,
                              const FoldedMatrixQuery& query) {
  std::erase_if(messages, [&](const SentMessage& message) {
    return !query.selection.range.Contains(message.time);
  });
  std::set<uint64_t> id_set;
  for (SentMessage& message : messages) {
    if (query.by_node) {
      // A TestTrace has two ranks on each node, starting at node 1.
      message.sender = message.sender / 2 + 1;
      message.receiver = message.receiver / 2 + 1;
    }
    id_set.insert({message.sender, message.receiver});
  }
  const std::vector<uint64_t> ids(id_set.begin(), id_set.end());
  size_t block_size = 1;
  while (block_size * query.max_side < ids.size()) ++block_size;
  const auto append_block = [&](uint64_t id, Row& row) {
    const size_t position = std::ranges::find(ids, id) - ids.begin();
    const size_t first = position - position % block_size;
    row.push_back(ids[first]);
    row.push_back(ids[std::min(first + block_size, ids.size()) - 1]);
  };
  std::map<Row, std::pair<uint64_t, uint64_t>> totals;
  for (const SentMessage& message : messages) {
    Row blocks;
    append_block(message.sender, blocks);
    append_block(message.receiver, blocks);
    totals[blocks].first += 1;
    totals[blocks].second += message.bytes;
  }
  std::vector<Row> rows;
  for (const auto& [blocks, total] : totals) {
    Row& row = rows.emplace_back(blocks);
    row.insert(row.end(), {total.first, total.second});
  }
  return rows;
}

TEST(FoldedMatrix, MatchesReferenceWithOneAndTwoPasses) {
  constexpr uint64_t kRankCount = 200;
  Random random(1);
  TestTrace trace = MakeTraceWithRanks(kRankCount);
  std::vector<SentMessage> messages;
  for (Ticks time = 0; time < 1000; ++time) {
    // Some ranks only receive, and some have no messages.
    const SentMessage message = {time, 3 * random.NextBelow(kRankCount / 3),
                                 2 * random.NextBelow(kRankCount / 2),
                                 random.NextLogUniform(20)};
    messages.push_back(message);
    trace.Add(message.sender, time, kinds::kSend,
              {message.receiver, TestTrace::kWorld, 0, message.bytes,
               message.receiver});
  }
  const IndexedTrace index(trace);
  for (const size_t max_side : {1, 2, 7, 64, 1024}) {
    for (const bool by_node : {false, true}) {
      for (const TimeRange range :
           {TimeRange::All(), TimeRange{300, 340}, TimeRange{5000, 6000}}) {
        for (const size_t max_buffered_cells : {10, 10'000}) {
          const FoldedMatrixQuery query = {
              {range}, by_node, max_side, max_buffered_cells};
          QueryContext context;
          std::vector<Row> rows;
          for (const TestEvent& record : ReadAll(
                   ValueOrThrow(QueryFoldedMatrix(*index, query, {}, context))))
            rows.push_back(record.row);
          ASSERT_EQ(rows, FoldMessages(messages, query))
              << max_side << " " << by_node << " " << range.first << " "
              << max_buffered_cells;
        }
      }
    }
  }
}

TEST(FoldedMatrix, ResumesInLaterBatch) {
  constexpr uint64_t kRankCount = 130;  // More cells than one batch has.
  TestTrace trace = MakeTraceWithRanks(kRankCount);
  for (uint64_t rank = 0; rank < kRankCount; ++rank)
    trace.Add(rank, 1, kinds::kSend, {rank, TestTrace::kWorld, 0, 8, rank});
  const IndexedTrace index(trace);
  QueryContext context;
  const FoldedMatrixQuery query = {.max_side = kRankCount};
  const std::vector<TestEvent> records = ReadAll(ValueOrThrow(QueryFoldedMatrix(
      *index, query, {.resume_key = 1, .skip_count = 1}, context)));
  ASSERT_EQ(records.size(), 3);
  EXPECT_EQ(records.front().row, (Row{127, 127, 127, 127, 1, 8}));
}

TEST(FoldedMatrix, RejectsMaxSideOutOfRange) {
  const IndexedTrace index(GenerateRandomTrace(1));
  QueryContext context;
  for (const size_t max_side : {size_t{0}, kMaxMatrixSide + 1}) {
    const absl::Status status =
        QueryFoldedMatrix(*index, {.max_side = max_side}, {}, context).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status));
    EXPECT_EQ(GetErrorDetails(status).field, "max_side");
  }
}

TEST(FoldedMatrix, SumsCollectivesOverRanksInOrderOfFirstCaller) {
  constexpr uint64_t kBarrier = 0;
  constexpr uint64_t kBroadcast = 1;
  constexpr uint64_t kAllReduce = 11;
  TestTrace trace = MakeTraceWithRanks(40);
  const auto add_call = [&](uint64_t rank, uint64_t operation,
                            uint64_t bytes_sent, uint64_t bytes_received) {
    trace.Add(rank, 1, GetEventKind("collective_end"),
              {operation, TestTrace::kWorld, 0, bytes_sent, bytes_received});
  };
  for (uint64_t rank = 0; rank < 40; ++rank) {
    add_call(rank, kBroadcast, rank, 5);
    add_call(rank, kBarrier, 0, 0);
    if (rank >= 38) add_call(rank, kAllReduce, 8, 16);
  }
  const IndexedTrace index(trace);
  QueryContext context;
  std::vector<Row> rows;
  for (const TestEvent& record : ReadAll(
           QueryMatrix(*index, {}, MatrixView::kCollectiveTotals, {}, context)))
    rows.push_back(record.row);
  const auto make_row = [](absl::string_view operation, const Row& totals) {
    Row row = {kUndefined};
    AppendText(operation, row);
    row.append_range(totals);
    return row;
  };
  EXPECT_THAT(rows, ::testing::ElementsAre(make_row("barrier", {40, 0, 0}),
                                           make_row("bcast", {40, 780, 200}),
                                           make_row("allreduce", {2, 16, 32})));
}

}  // namespace
}  // namespace traceq::testing
