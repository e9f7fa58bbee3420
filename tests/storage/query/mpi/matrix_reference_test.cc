#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "gtest/gtest.h"
#include "storage/query/mpi/matrix.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

// {message count, bytes} by the values of a view's key columns.
using TrafficByKey = std::map<Row, std::pair<uint64_t, uint64_t>>;

std::vector<RowFields> RunMatrixQuery(ReferenceChecker& checker,
                                      MatrixView view) {
  return checker.RunQuery([&](Position start, QueryContext& context) {
    return QueryMatrix(checker.index(), checker.selection(), view, start,
                       context);
  });
}

}  // namespace

void CheckMatrix(ReferenceChecker& checker) {
  const Selection& selection = checker.selection();
  TrafficByKey expected_by_ranks;
  TrafficByKey expected_by_size;
  for (const auto& [sender, receiver, send, receive] :
       checker.reference().messages()) {
    if (send.location == kUndefined) continue;
    if (!selection.range.Contains(send.time)) continue;
    if (!selection.ContainsLocation(send.location)) continue;
    for (auto* traffic : {&expected_by_ranks[{sender, receiver}],
                          &expected_by_size[{std::bit_floor(send.bytes)}]}) {
      ++traffic->first;
      traffic->second += send.bytes;
    }
  }

  TrafficByKey by_ranks;
  for (const RowFields& row : RunMatrixQuery(checker, MatrixView::kRanks))
    by_ranks[{row["sender"], row["receiver"]}] = {row["messages"],
                                                  row["bytes"]};
  EXPECT_EQ(by_ranks, expected_by_ranks);

  TrafficByKey by_size;
  for (const RowFields& row : RunMatrixQuery(checker, MatrixView::kSizes))
    by_size[{row["least_bytes"]}] = {row["messages"], row["bytes"]};
  EXPECT_EQ(by_size, expected_by_size);
}

namespace {

TEST(MatrixQuery, MatchesReferenceOnRandomTraces) {
  CheckRandomTraces(CheckMatrix);
}

TEST(MatrixQuery, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckMatrix);
}

TEST(MatrixQuery, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckMatrix);
}

}  // namespace
}  // namespace traceq::testing
