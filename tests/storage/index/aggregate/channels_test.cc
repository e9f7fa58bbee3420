#include "storage/index/aggregate/channels.h"

#include <map>
#include <utility>

#include "gtest/gtest.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

TEST(ChannelCounts, DistinguishesTagsAndPeersOfAnyWidth) {
  constexpr uint64_t kWideValue = uint64_t{1} << 32;
  const std::map<std::pair<uint64_t, uint64_t>, uint64_t> expected_counts = {
      {{0, 0}, 1}, {{1, 0}, 2}, {{0, kWideValue}, 3}, {{kWideValue, 0}, 4}};
  RecordBatch records;
  const auto append_send = [&](uint64_t tag, uint64_t peer) {
    records.Append(kinds::kSend, 0, Row{0, TestTrace::kWorld, tag, 8, peer});
  };
  for (const auto& [tag_and_peer, count] : expected_counts) {
    for (uint64_t i = 0; i < count; ++i) {
      append_send(tag_and_peer.first, tag_and_peer.second);
    }
  }
  append_send(0, kUndefined);

  ChannelTable channels;
  AddChannelCounts(records, channels);
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> counts;
  for (const auto& [key, aggregate] : channels.entries()) {
    EXPECT_EQ(key.action.get(), MpiAction::kSend);
    counts[{key.tag, key.peer}] = aggregate.count;
  }
  EXPECT_EQ(counts, expected_counts);
}

}  // namespace
}  // namespace traceq::testing
