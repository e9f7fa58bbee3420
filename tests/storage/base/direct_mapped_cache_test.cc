#include "storage/base/direct_mapped_cache.h"

#include <cstdint>

#include "gmock/gmock.h"

namespace traceq::testing {
namespace {

// Key 0 marks the empty slots, except for one that key 1 marks.
TEST(DirectMappedCache, EmptyCacheMissesForEveryKey) {
  for (const uint64_t key :
       {uint64_t{0}, uint64_t{1}, uint64_t{2}, UINT64_MAX}) {
    DirectMappedCache<int, 1, 1> single_key_cache;
    EXPECT_EQ(single_key_cache.Get(key, [] { return 7; }), 7) << key;
    for (const uint64_t secondary_key : {0, 1}) {
      DirectMappedCache<int, 1> cache;
      EXPECT_EQ(cache.Get(key, secondary_key, [] { return 7; }), 7) << key;
    }
  }
}

TEST(DirectMappedCache, HitDoesNotRecompute) {
  DirectMappedCache<int> cache;
  EXPECT_EQ(cache.Get(5, [] { return 1; }), 1);
  EXPECT_EQ(cache.Get(5, [] { return 2; }), 1);
  EXPECT_EQ(cache.Get(5, /*secondary_key=*/9, [] { return 3; }), 3);
  EXPECT_EQ(cache.Get(5, /*secondary_key=*/9, [] { return 4; }), 3);
}

TEST(DirectMappedCache, CollidingKeysNeverShareAValue) {
  DirectMappedCache<uint64_t, 1> cache;
  DirectMappedCache<uint64_t, 1, 1> single_key_cache;
  for (uint64_t key = 0; key < 20; ++key) {
    EXPECT_EQ(single_key_cache.Get(key, [key] { return key; }), key);
    for (uint64_t secondary_key = 0; secondary_key < 20; ++secondary_key) {
      const uint64_t expected = 100 * key + secondary_key;
      EXPECT_EQ(cache.Get(key, secondary_key, [expected] { return expected; }),
                expected);
    }
  }
}

}  // namespace
}  // namespace traceq::testing
