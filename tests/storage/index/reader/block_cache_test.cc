#include "storage/index/reader/block_cache.h"

#include "gtest/gtest.h"

namespace traceq {
namespace {

TEST(BlockCache, EvictsLeastRecentlyUsedAtCapacity) {
  BlockCache cache(300);
  for (const int offset : {1, 2, 3}) {
    cache.Insert({0, offset}, std::make_shared<int>(offset), 100);
  }
  const std::shared_ptr<const void> first = cache.Find({0, 1});
  cache.Insert({1, 1}, std::make_shared<int>(4), 100);
  EXPECT_EQ(cache.Find({0, 2}), nullptr);
  EXPECT_EQ(cache.Find({0, 1}), first);
  cache.Insert({0, 5}, std::make_shared<int>(5), 301);
  EXPECT_EQ(cache.Find({0, 5}), nullptr);
  EXPECT_EQ(first.use_count(), 1);
}

}  // namespace
}  // namespace traceq
