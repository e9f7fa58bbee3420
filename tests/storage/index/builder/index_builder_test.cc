#include "storage/index/builder/index_builder.h"

#include <string>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "storage/index/reader/index.h"
#include "tests/support/files.h"
#include "tests/support/test_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

class IndexBuilderTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kShardCount = 3;

  // Each of three locations visits one region, for 10, 11 and 12 ticks.
  Archive WriteArchive() const {
    TestTrace trace({0, 1, 2});
    trace.DefineRegion(5, "main");
    for (const LocationId location : {0, 1, 2}) {
      trace.AddCall(location, 0, 10 + location, 5);
    }
    trace.WriteOtf2(directory_ / "trace");
    return ValueOrThrow(Archive::Find(
        ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path())), "trace"));
  }
  void BuildShard(uint64_t shard_index) const {
    ValueOrThrow(
        BuildIndex(archive_, path_, {.shard = {shard_index, kShardCount}}));
  }

  const TempDirectory directory_;
  const Archive archive_ = WriteArchive();
  const std::string path_ = GetIndexPath(directory_ / "indexes", "trace");
};

TEST_F(IndexBuilderTest, ReportsUnwritableDirectory) {
  WriteFile(directory_ / "indexes", "a regular file");
  const absl::Status status = BuildIndex(archive_, path_);
  EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kIndexUnwritable);
  EXPECT_EQ(GetErrorDetails(status).path, (directory_ / "indexes").string());
}

TEST_F(IndexBuilderTest, JoinsShardsOnceAbsentAndCorruptOnesAreBuilt) {
  BuildShard(0);
  BuildShard(2);
  WriteFile(GetShardPath(path_, archive_.fingerprint(), {2, kShardCount}),
            "truncated");
  const absl::Status status = JoinShards(archive_, path_, kShardCount);
  EXPECT_THAT(std::string(status.message()),
              ::testing::EndsWith("missing 2 of 3 shards: 1,2"));
  EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kShardsMissing);
  EXPECT_EQ(GetErrorDetails(status).value, "3");

  BuildShard(1);
  BuildShard(2);
  ValueOrThrow(JoinShards(archive_, path_, kShardCount));
  BlockCache cache(1 << 20);
  const auto index = ValueOrThrow(Index::Open(
      ValueOrThrow(BlockReader::Open(path_, archive_.fingerprint())), cache));
  EXPECT_EQ(index->GetRecordCount(kinds::kEnter), 3U);
  ASSERT_EQ(index->GetStoredProfile().size(), 1U);
  const ProfileStats& stats = index->GetStoredProfile()[0].stats;
  EXPECT_EQ(stats.location_count, 3U);
  EXPECT_EQ(stats.exclusive.sum, 33U);
  EXPECT_EQ(stats.exclusive.max_location, 2U);
}

}  // namespace
}  // namespace traceq::testing
