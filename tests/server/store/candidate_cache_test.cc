#include "server/store/candidate_cache.h"

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::traceq::testing::ValueOrThrow;
using ::traceq::testing::WriteFile;

class CandidateCacheTest : public ::testing::Test {
 protected:
  static constexpr size_t kLargeCount = CandidateCache::kMinEntriesToCache;

  // Creates a directory of `entry_count` files, of which one is a candidate.
  ConfinedDirectory CreateDirectory(const std::string& name,
                                    size_t entry_count) const {
    const std::filesystem::path path = directory_ / name;
    WriteFile(path / "a.csv", "");
    for (size_t i = 1; i < entry_count; ++i) {
      std::filesystem::create_hard_link(path / "a.csv",
                                        path / std::to_string(i));
    }
    // Makes the next change visible even with coarse timestamps.
    std::filesystem::last_write_time(
        path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
    return ValueOrThrow(root_.OpenSubdirectory(name));
  }
  // Lists `directory`, and returns whether that was a cache hit.
  static bool ListFromCache(CandidateCache& cache,
                            const ConfinedDirectory& directory) {
    return cache.List(directory, /*allow_stale=*/false).read_entry_count == 0;
  }

  const traceq::testing::TempDirectory directory_;
  const ConfinedDirectory root_ =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
  traceq::testing::FakeClock clock_;
  CandidateCache cache_{1 << 20, clock_};
};

TEST_F(CandidateCacheTest, CachesOnlyLargeDirectories) {
  const ConfinedDirectory small = CreateDirectory("small", kLargeCount - 1);
  const ConfinedDirectory large = CreateDirectory("large", kLargeCount);
  EXPECT_EQ(cache_.List(small, false).read_entry_count, kLargeCount - 1);
  EXPECT_EQ(cache_.List(large, false).read_entry_count, kLargeCount);
  EXPECT_FALSE(ListFromCache(cache_, small));
  EXPECT_TRUE(ListFromCache(cache_, large));
}

TEST_F(CandidateCacheTest, RereadsChangedDirectoryUnlessStaleIsAllowed) {
  const ConfinedDirectory large = CreateDirectory("large", kLargeCount);
  cache_.List(large, false);
  WriteFile(directory_ / "large/b.csv", "");
  EXPECT_EQ(cache_.List(large, /*allow_stale=*/true).candidates->size(), 1U);
  EXPECT_EQ(cache_.List(large, /*allow_stale=*/false).candidates->size(), 2U);
}

TEST_F(CandidateCacheTest, ExpiresListingAfterTimeToLive) {
  const ConfinedDirectory large = CreateDirectory("large", kLargeCount);
  cache_.List(large, false);
  clock_.Advance(CandidateCache::kTimeToLive);
  EXPECT_TRUE(ListFromCache(cache_, large));
  clock_.Advance(absl::Seconds(1));
  EXPECT_EQ(cache_.List(large, /*allow_stale=*/true).read_entry_count,
            kLargeCount);
}

TEST_F(CandidateCacheTest, KeepsOnlyNewestListingAboveSizeLimit) {
  const ConfinedDirectory first = CreateDirectory("first", kLargeCount);
  const ConfinedDirectory second = CreateDirectory("second", kLargeCount);
  CandidateCache tiny_cache(1, clock_);
  for (CandidateCache* cache : {&cache_, &tiny_cache}) {
    cache->List(first, false);
    cache->List(second, false);
    EXPECT_TRUE(ListFromCache(*cache, second));
  }
  EXPECT_TRUE(ListFromCache(cache_, first));
  EXPECT_FALSE(ListFromCache(tiny_cache, first));
}

TEST_F(CandidateCacheTest, DoesNotShareListingAcrossConfinements) {
  const ConfinedDirectory large = CreateDirectory("large", kLargeCount);
  cache_.List(large, false);
  EXPECT_FALSE(ListFromCache(cache_, large.ConfineTo(large.real_path())));
}

}  // namespace
}  // namespace traceq::server
