#include "storage/index/format/summaries.h"

#include "gtest/gtest.h"

namespace traceq {
namespace {

// Returns whether the encoding of `source` is valid for `target`.
bool DecodeFromTable(const auto& source, auto& target) {
  ByteWriter out;
  source.EncodeTo(source.aggregates(), out);
  ByteReader in(out.bytes());
  target.DecodeFrom(in);
  return in.ok();
}

TEST(AggregateTable, KeepsSlotsAndAggregatesWhenDecoded) {
  RegionTable table;
  const RegionSlot region_slot = table.FindOrAddSlot(RegionKey::ForRegion(4));
  const RegionSlot paradigm_slot =
      table.FindOrAddSlot(RegionKey::ForParadigm(4));
  ASSERT_NE(region_slot, paradigm_slot);
  table[region_slot] = {
      .visit_count = 1, .exclusive_ticks = 2, .inclusive_ticks = 3};
  RegionTable decoded;
  ASSERT_TRUE(DecodeFromTable(table, decoded));
  EXPECT_EQ(decoded.FindOrAddSlot(RegionKey::ForParadigm(4)), paradigm_slot);
  EXPECT_EQ(decoded.size(), table.size());
  EXPECT_EQ(decoded[region_slot], table[region_slot]);
}

TEST(AggregateTable, RejectsTableOfOtherSummary) {
  CountTable decoded;
  EXPECT_FALSE(DecodeFromTable(RegionTable(), decoded));
}

TEST(AggregateTable, RejectsPathThatDoesNotFollowItsParent) {
  PathTable table;
  table.FindOrAddSlot({.parent = PathSlot::kRoot, .region = 1});
  PathTable decoded;
  EXPECT_TRUE(DecodeFromTable(table, decoded));
  table.FindOrAddSlot({.parent = PathSlot{2}, .region = 1});
  EXPECT_FALSE(DecodeFromTable(table, decoded));
}

}  // namespace
}  // namespace traceq
