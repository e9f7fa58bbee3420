#include "storage/index/format/block_reader.h"

#include <array>
#include <cerrno>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "storage/index/format/block_writer.h"
#include "tests/support/fake_file.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

class BlockReaderTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kFingerprint = 1;

  // Publishes a file whose root block holds `values`, and returns that block.
  BlockHandle PublishColumn(const Column& values, Shard shard = {},
                            IndexMetadata metadata = {}) {
    const auto writer =
        ValueOrThrow(BlockWriter::Create(path_, kFingerprint, shard));
    const BlockHandle block =
        writer->Write([&](ByteWriter& out) { out.WriteColumn(values); });
    ValueOrThrow(
        writer->Publish(block, metadata.memory_bytes, metadata.shard_count));
    return block;
  }

  // Opens the index, and appends its files to `files_`.
  BlockReader OpenWithFakeFiles() {
    const auto wrap_file = [this](std::unique_ptr<RandomAccessFile> file) {
      auto fake_file = std::make_unique<FakeFile>(std::move(file));
      files_.push_back(fake_file.get());
      return fake_file;
    };
    return ValueOrThrow(BlockReader::Open(path_, kFingerprint, {}, wrap_file));
  }

  static absl::StatusOr<Column> ReadColumn(const BlockReader& reader,
                                           BlockHandle block) {
    Column values;
    absl::Status status =
        reader.Read(block, [&](ByteReader& in) { in.ReadColumn(values); });
    if (!status.ok()) return status;
    return values;
  }

  void ExpectCorrupt(const absl::Status& status, const std::string& cause) {
    EXPECT_EQ(status.code(), absl::StatusCode::kDataLoss);
    EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr(cause));
    EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kIndexCorrupt);
    EXPECT_EQ(GetErrorDetails(status).path, path_);
  }

  const TempDirectory directory_;
  const std::string path_ = GetIndexPath(directory_.path(), "archive");
  const Column values_ = {3, 1, 4};
  std::vector<FakeFile*> files_;
};

TEST_F(BlockReaderTest, ReportsBadChecksumAndTruncationAsCorruption) {
  const BlockHandle block = PublishColumn(values_);
  const BlockReader reader = OpenWithFakeFiles();
  EXPECT_EQ(ValueOrThrow(ReadColumn(reader, block)), values_);
  files_[0]->CorruptByte(block.size_bytes - 1);
  ExpectCorrupt(ReadColumn(reader, block).status(), "bad checksum");
  files_[0]->ClearFaults();
  files_[0]->Truncate(block.size_bytes - 1);
  ExpectCorrupt(ReadColumn(reader, block).status(), "truncated");
}

TEST_F(BlockReaderTest, ReportsCorruptShardWithPathOfIndex) {
  const BlockHandle first_block = PublishColumn({7}, {.index = 0, .count = 2});
  const BlockHandle second_block =
      PublishColumn(values_, {.index = 1, .count = 2});
  PublishColumn({}, {}, {.shard_count = 2});
  const BlockReader reader = OpenWithFakeFiles();
  ASSERT_EQ(files_.size(), 3U);
  EXPECT_EQ(ValueOrThrow(ReadColumn(reader, second_block)), values_);
  files_[2]->CorruptByte(0);
  ExpectCorrupt(ReadColumn(reader, second_block).status(), "of shard 1");
  EXPECT_EQ(ValueOrThrow(ReadColumn(reader, first_block)), Column{7});
}

TEST_F(BlockReaderTest, ReportsIoErrorAsTransientUnlessFileHandleIsStale) {
  const BlockHandle block = PublishColumn(values_);
  const BlockReader reader = OpenWithFakeFiles();
  files_[0]->FailReads({.max_count = 1}, absl::ErrnoToStatus(EIO, "pread"));
  const absl::Status status = ReadColumn(reader, block).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kUnavailable);
  EXPECT_EQ(GetErrorDetails(status).reason, "");
  EXPECT_EQ(ValueOrThrow(ReadColumn(reader, block)), values_);
  files_[0]->FailReads({}, absl::ErrnoToStatus(ESTALE, "pread"));
  ExpectCorrupt(ReadColumn(reader, block).status(), "pread");
}

TEST_F(BlockReaderTest, RejectsHandleOutsideOpenFiles) {
  BlockHandle block = PublishColumn(values_);
  block.offset += uint64_t{1} << BlockHandle::kFileOffsetBits;
  ExpectCorrupt(ReadColumn(OpenWithFakeFiles(), block).status(),
                "invalid handle");
}

TEST_F(BlockReaderTest, TreatsVersion7AsOutOfDate) {
  // The layout of version 7: six words of metadata, their checksum, the format
  // hash, the version and the magic number.
  std::array<uint64_t, 10> words = {0, 0,      0, kFingerprint,         0, 0,
                                    0, 0x1234, 7, 0x0A71'6563'6172'7489};
  words[6] = ComputeChecksum(AsBytes<uint64_t>(std::span(words).first(6)));
  const auto open_with_footer = [&] {
    WriteFile(path_,
              {reinterpret_cast<const char*>(words.data()), sizeof(words)});
    return BlockReader::Open(path_, kFingerprint).status();
  };
  EXPECT_EQ(open_with_footer(), absl::NotFoundError(path_ + " is out of date"));
  words.back() = 0;
  ExpectCorrupt(open_with_footer(), "footer");
}

TEST_F(BlockReaderTest, DetectsReplacedFile) {
  PublishColumn(values_);
  const BlockReader reader = OpenWithFakeFiles();
  EXPECT_TRUE(reader.IsSameFile(path_));
  PublishColumn(values_);
  EXPECT_FALSE(reader.IsSameFile(path_));
}

// The manifest of a very long trace exceeds the default value limit.
TEST_F(BlockReaderTest, ExceedsDefaultValueLimitOnlyIfDeclaredInFooter) {
  const Column values(ByteReader::kDefaultMaxValues + 1, 7);
  const BlockHandle block = PublishColumn(values);
  ExpectCorrupt(ReadColumn(OpenWithFakeFiles(), block).status(),
                "cannot be decoded");
  PublishColumn(values, {}, {.memory_bytes = sizeof(uint64_t) * values.size()});
  EXPECT_TRUE(ValueOrThrow(ReadColumn(OpenWithFakeFiles(), block)) == values);
}

}  // namespace
}  // namespace traceq::testing
