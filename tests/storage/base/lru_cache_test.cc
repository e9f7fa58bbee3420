#include "storage/base/lru_cache.h"

#include <gmock/gmock.h>

#include <vector>

namespace traceq {
namespace {

using ::testing::ElementsAre;
using IntCache = LruCache<int, int>;

IntCache MakeCacheOfFourEntries() {
  IntCache cache;
  for (int key = 1; key <= 4; ++key) cache.Insert(key, 100 * key, 10);
  return cache;
}

std::vector<int> ListKeys(const IntCache& cache) {
  std::vector<int> keys;
  for (const IntCache::Entry& entry : cache.entries()) {
    keys.push_back(entry.key);
  }
  return keys;
}

TEST(LruCache, EvictsLeastRecentlyUsedFirst) {
  IntCache cache = MakeCacheOfFourEntries();
  EXPECT_EQ(*cache.Find(1), 100);
  cache.EvictTo(25);
  EXPECT_THAT(ListKeys(cache), ElementsAre(4, 1));
  EXPECT_EQ(cache.total_bytes(), 20);
  EXPECT_EQ(cache.Find(2), nullptr);
}

TEST(LruCache, SkipsPinnedEntries) {
  IntCache cache = MakeCacheOfFourEntries();
  const auto is_even = [](const auto& entry) { return entry.key % 2 == 0; };
  EXPECT_TRUE(cache.EvictTo(30, is_even));
  EXPECT_THAT(ListKeys(cache), ElementsAre(1, 3, 4));
  EXPECT_FALSE(cache.EvictTo(10, is_even));
  EXPECT_THAT(ListKeys(cache), ElementsAre(1, 3));
}

TEST(LruCache, ReplacesEntryWithSameKey) {
  IntCache cache = MakeCacheOfFourEntries();
  cache.Insert(2, 7, 5);
  EXPECT_THAT(ListKeys(cache), ElementsAre(1, 3, 4, 2));
  EXPECT_EQ(cache.total_bytes(), 35);
  EXPECT_EQ(*cache.Find(2), 7);
}

TEST(LruCache, ErasesByPredicate) {
  IntCache cache = MakeCacheOfFourEntries();
  cache.EraseIf([](const auto& entry) { return entry.value < 300; });
  EXPECT_THAT(ListKeys(cache), ElementsAre(3, 4));
  EXPECT_EQ(cache.total_bytes(), 20);
}

}  // namespace
}  // namespace traceq
