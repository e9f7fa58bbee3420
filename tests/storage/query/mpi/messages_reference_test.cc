#include <cstddef>
#include <set>

#include "gtest/gtest.h"
#include "storage/query/mpi/messages.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

std::multiset<Row> ListExpectedMessages(const ReferenceChecker& checker) {
  const Selection& selection = checker.selection();
  const auto is_selected = [&](const ReferenceEndpoint& endpoint) {
    return endpoint.location != kUndefined &&
           selection.ContainsLocation(endpoint.location);
  };
  std::multiset<Row> rows;
  for (const auto& [sender, receiver, send, receive] :
       checker.reference().messages()) {
    const Ticks time = send.location == kUndefined ? receive.time : send.time;
    if (!selection.range.Contains(time)) continue;
    if (!is_selected(send) && !is_selected(receive)) continue;
    rows.insert({send.time, receive.time, sender, receiver, send.location,
                 receive.location});
  }
  return rows;
}

}  // namespace

size_t CheckMessages(ReferenceChecker& checker) {
  const auto query = [&](Position start, QueryContext& context) {
    return QueryMessages(checker.index(), checker.selection(),
                         /*only_unmatched=*/false, start, context);
  };
  std::multiset<Row> actual;
  for (const RowFields& row : checker.RunQuery(query)) {
    actual.insert({row["send_time"], row["receive_time"], row["sender"],
                   row["receiver"], row["send_location"],
                   row["receive_location"]});
  }
  const std::multiset<Row> expected = ListExpectedMessages(checker);
  EXPECT_EQ(actual, expected);
  return expected.size();
}

namespace {

TEST(MessagesQuery, MatchesReferenceOnRandomTraces) {
  EXPECT_GE(CountRandomTracesCompared(CheckMessages),
            kRandomTraceCount * 3 / 4);
}

TEST(MessagesQuery, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckMessages);
}

TEST(MessagesQuery, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckMessages);
}

}  // namespace
}  // namespace traceq::testing
