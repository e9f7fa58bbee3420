#include "server/store/open_indexes.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "storage/base/error.h"
#include "storage/import/archive.h"
#include "storage/index/builder/index_builder.h"
#include "storage/index/format/index_directory.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_file.h"
#include "tests/support/files.h"
#include "tests/support/test_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::testing::HasSubstr;
using ::traceq::testing::FakeFile;
using ::traceq::testing::ValueOrThrow;

// Traces are identified by number. All have copies of the same index.
class OpenIndexesTest : public ::testing::Test {
 protected:
  OpenIndexesTest() {
    traceq::testing::TestTrace trace;
    trace.DefineRegion(0, "main");
    trace.AddCall(0, 1, 2, 0);
    trace.WriteOtf2(directory_ / "run");
    const Archive archive = ValueOrThrow(Archive::Find(
        ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path())), "run"));
    ValueOrThrow(BuildIndex(archive, original_path_));
    fingerprint_ = archive.fingerprint();
    file_bytes_ = std::filesystem::file_size(original_path_);
    memory_bytes_ =
        ValueOrThrow(BlockReader::Open(original_path_, fingerprint_))
            .metadata()
            .memory_bytes;
    std::filesystem::create_directory(settings_.index_directory);
  }

  ResolvedTrace GetTrace(size_t id) const {
    const std::string name = "trace" + std::to_string(id);
    return {.name = name,
            .index_path = GetIndexPath(settings_.index_directory, name),
            .fingerprint = fingerprint_};
  }
  // Creates the index files of the traces 0 to `count` - 1. Their use times are
  // in the past, and increase with the id.
  void CreateIndexFiles(size_t count) const {
    for (size_t id = 0; id < count; ++id) {
      const std::string path = GetTrace(id).index_path;
      std::filesystem::copy_file(original_path_, path);
      SetLastUseTime(path, clock_.GetWallTime() - absl::Hours(count - id));
    }
  }
  // Returns the ids, of those below 10, whose index file exists.
  std::string ListStoredIds() const {
    std::string ids;
    for (size_t id = 0; id < 10; ++id) {
      if (std::filesystem::exists(GetTrace(id).index_path)) {
        ids += std::to_string(id);
      }
    }
    return ids;
  }

  // Each use is one second after the previous one.
  std::shared_ptr<const Index> Use(size_t id) {
    clock_.Advance(absl::Seconds(1));
    return ValueOrThrow(indexes_.Find(GetTrace(id)));
  }
  // Unlike Use(), leaves the index idle. The result expires when it is closed.
  std::weak_ptr<const Index> UseAndRelease(size_t id) {
    std::shared_ptr<const Index> index = Use(id);
    EXPECT_NE(index, nullptr);
    return index;
  }
  uint64_t GetMetric(const std::string& name) const {
    for (const MetricSample& sample : indexes_.CollectMetrics()) {
      if (sample.name == name) return sample.value;
    }
    throw std::invalid_argument("no metric is named " + name);
  }
  void LimitMemoryToIndexCount(uint64_t count) {
    settings_.memory_bytes = 4 * count * memory_bytes_;
  }

  std::unique_ptr<RandomAccessFile> WrapFile(
      std::unique_ptr<RandomAccessFile> file) {
    ++open_count_;
    auto fake_file = std::make_unique<FakeFile>(std::move(file));
    if (inject_fault_ != nullptr) inject_fault_(*fake_file);
    return fake_file;
  }

  const traceq::testing::TempDirectory directory_;
  const std::string original_path_ = directory_ / "original";
  uint64_t fingerprint_ = 0;
  uint64_t file_bytes_ = 0;
  uint64_t memory_bytes_ = 0;
  int open_count_ = 0;
  std::function<void(FakeFile&)> inject_fault_;
  Settings settings_ = {.index_directory = directory_ / "indexes",
                        .memory_bytes = 1 << 30};
  traceq::testing::FakeClock clock_;
  OpenIndexes indexes_{settings_, clock_,
                       std::bind_front(&OpenIndexesTest::WrapFile, this)};
};

TEST_F(OpenIndexesTest, OpensEachIndexOnce) {
  CreateIndexFiles(1);
  const std::weak_ptr<const Index> index = UseAndRelease(0);
  EXPECT_EQ(Use(0), index.lock());
  EXPECT_EQ(open_count_, 1);
  EXPECT_EQ(GetMetric("traceq_open_index_bytes"), memory_bytes_);
}

TEST_F(OpenIndexesTest, ReturnsNullForAbsentOrOutdatedIndex) {
  CreateIndexFiles(1);
  EXPECT_EQ(Use(1), nullptr);
  UseAndRelease(0);
  ++fingerprint_;
  EXPECT_EQ(Use(0), nullptr);
}

TEST_F(OpenIndexesTest, ClosesLeastRecentlyUsedIdleIndexForMemory) {
  CreateIndexFiles(4);
  LimitMemoryToIndexCount(3);
  const std::shared_ptr<const Index> in_use = Use(0);
  const auto first = UseAndRelease(1);
  const auto second = UseAndRelease(2);
  UseAndRelease(1);
  UseAndRelease(3);
  EXPECT_FALSE(first.expired());
  EXPECT_TRUE(second.expired());
  EXPECT_EQ(GetMetric("traceq_open_indexes"), 3U);
}

TEST_F(OpenIndexesTest, RejectsIndexWhileOthersUseTheMemory) {
  CreateIndexFiles(2);
  LimitMemoryToIndexCount(1);
  std::shared_ptr<const Index> in_use = Use(0);
  const absl::Status status = indexes_.Find(GetTrace(1)).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.ToString(), HasSubstr("retry"));
  in_use.reset();
  EXPECT_NE(Use(1), nullptr);
}

TEST_F(OpenIndexesTest, RejectsIndexAboveQuarterOfMemory) {
  CreateIndexFiles(1);
  settings_.memory_bytes = 4 * (memory_bytes_ - 1);
  const absl::Status status = indexes_.Find(GetTrace(0)).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.ToString(), HasSubstr("a quarter"));
  EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kMemoryLimit);
}

TEST_F(OpenIndexesTest, LimitsNumberOfIdleIndexes) {
  constexpr size_t kLimit = OpenIndexes::kMaxIdleIndexes;
  CreateIndexFiles(kLimit + 1);
  const auto oldest = UseAndRelease(0);
  for (size_t id = 1; id < kLimit; ++id) UseAndRelease(id);
  EXPECT_FALSE(oldest.expired());
  UseAndRelease(kLimit);
  EXPECT_TRUE(oldest.expired());
  EXPECT_EQ(GetMetric("traceq_open_indexes"), kLimit);
}

TEST_F(OpenIndexesTest, IndexesInUseDoNotCountAsIdle) {
  constexpr size_t kLimit = OpenIndexes::kMaxIdleIndexes;
  CreateIndexFiles(kLimit + 2);
  const auto idle_index = UseAndRelease(0);
  std::vector<std::shared_ptr<const Index>> in_use;
  for (size_t id = 1; id < kLimit + 2; ++id) in_use.push_back(Use(id));
  indexes_.EvictIndexes();
  EXPECT_FALSE(idle_index.expired());

  in_use.clear();
  indexes_.EvictIndexes();
  EXPECT_TRUE(idle_index.expired());
  EXPECT_EQ(GetMetric("traceq_open_indexes"), kLimit);
}

TEST_F(OpenIndexesTest, ClosesIndexAfterIdleTimeout) {
  CreateIndexFiles(2);
  const std::shared_ptr<const Index> in_use = Use(0);
  const auto idle_index = UseAndRelease(1);
  clock_.Advance(OpenIndexes::kIdleTimeout);
  indexes_.EvictIndexes();
  EXPECT_FALSE(idle_index.expired());
  clock_.Advance(absl::Seconds(1));
  indexes_.EvictIndexes();
  EXPECT_TRUE(idle_index.expired());
  EXPECT_EQ(Use(0), in_use);
  EXPECT_EQ(ListStoredIds(), "01");
}

TEST_F(OpenIndexesTest, DeletesLeastRecentlyUsedFilesAboveSizeLimit) {
  CreateIndexFiles(5);
  settings_.max_index_bytes = 3 * file_bytes_;
  UseAndRelease(0);
  indexes_.EvictIndexes();
  EXPECT_EQ(ListStoredIds(), "034");
  EXPECT_EQ(GetMetric("traceq_index_folder_bytes"), 3 * file_bytes_);
}

TEST_F(OpenIndexesTest, RemembersUseOfIndexClosedForMemory) {
  CreateIndexFiles(3);
  LimitMemoryToIndexCount(1);
  settings_.max_index_bytes = 2 * file_bytes_;
  UseAndRelease(0);
  UseAndRelease(1);
  indexes_.EvictIndexes();
  EXPECT_EQ(ListStoredIds(), "01");
}

TEST_F(OpenIndexesTest, SparesNewestFileAndFilesInUse) {
  CreateIndexFiles(4);
  settings_.max_index_bytes = 0;
  std::shared_ptr<const Index> in_use = Use(0);
  const auto idle_index = UseAndRelease(1);
  UseAndRelease(2);
  indexes_.EvictIndexes();
  EXPECT_EQ(ListStoredIds(), "02");
  EXPECT_TRUE(idle_index.expired());

  in_use.reset();
  indexes_.EvictIndexes();
  EXPECT_EQ(ListStoredIds(), "2");
}

TEST_F(OpenIndexesTest, SparesFileThatAnotherDaemonHasOpen) {
  CreateIndexFiles(3);
  settings_.max_index_bytes = 0;
  OpenIndexes other_daemon(settings_, clock_);
  ASSERT_NE(ValueOrThrow(other_daemon.Find(GetTrace(0))), nullptr);
  indexes_.EvictIndexes();
  EXPECT_EQ(ListStoredIds(), "02");
}

TEST_F(OpenIndexesTest, ReturnsNullForCorruptIndex) {
  CreateIndexFiles(1);
  const uint64_t root_offset =
      ValueOrThrow(BlockReader::Open(original_path_, fingerprint_))
          .metadata()
          .root.offset;
  for (const uint64_t offset : {root_offset, file_bytes_ - 1}) {
    inject_fault_ = [offset](FakeFile& file) { file.CorruptByte(offset); };
    EXPECT_EQ(Use(0), nullptr) << offset;
  }
  inject_fault_ = [](FakeFile& file) { file.Truncate(file.GetSize() / 2); };
  EXPECT_EQ(Use(0), nullptr);
  EXPECT_EQ(GetMetric("traceq_open_indexes"), 0U);
}

TEST_F(OpenIndexesTest, KeepsFileAfterTransientReadError) {
  CreateIndexFiles(1);
  // The first read is of the footer, and the second of the manifest.
  for (const uint64_t skip_count : {0, 1}) {
    inject_fault_ = [skip_count](FakeFile& file) {
      file.FailReads({.skip_count = skip_count});
    };
    EXPECT_EQ(Use(0), nullptr) << skip_count;
  }
  inject_fault_ = nullptr;
  EXPECT_NE(Use(0), nullptr);
}

TEST_F(OpenIndexesTest, DiscardClosesAndDeletesIndex) {
  CreateIndexFiles(2);
  indexes_.Discard(GetTrace(0).index_path, *Use(0));
  EXPECT_EQ(ListStoredIds(), "1");
  EXPECT_EQ(Use(0), nullptr);
}

TEST_F(OpenIndexesTest, DiscardSparesRebuiltIndex) {
  CreateIndexFiles(1);
  const std::shared_ptr<const Index> corrupt_index = Use(0);
  indexes_.Discard(GetTrace(0).index_path, *corrupt_index);
  CreateIndexFiles(1);
  const auto rebuilt_index = UseAndRelease(0);
  indexes_.Discard(GetTrace(0).index_path, *corrupt_index);
  EXPECT_EQ(ListStoredIds(), "0");
  EXPECT_FALSE(rebuilt_index.expired());
}

}  // namespace
}  // namespace traceq::server
