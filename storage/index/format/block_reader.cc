#include "storage/index/format/block_reader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <format>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// Only the manifest of a very long trace is larger when decompressed.
constexpr uint64_t kMaxBlockBytes = uint64_t{1} << 32;

// The buffers and the Zstandard context that one thread reuses for every block.
struct ReadScratch {
  // Decompresses `stored_bytes` into `contents`. Returns false if they are not
  // a valid frame of at most `max_bytes`.
  bool Decompress(uint64_t max_bytes) {
    if (decompressor == nullptr) decompressor.reset(ZSTD_createDCtx());
    if (decompressor == nullptr) throw std::bad_alloc();
    const uint64_t size =
        ZSTD_getFrameContentSize(stored_bytes.data(), stored_bytes.size());
    if (size > max_bytes) return false;
    contents.resize(size);
    return ZSTD_decompressDCtx(decompressor.get(), contents.data(),
                               contents.size(), stored_bytes.data(),
                               stored_bytes.size()) == size;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor = {
      nullptr, ZSTD_freeDCtx};
  Bytes stored_bytes;
  Bytes contents;
  Column column;
};

ReadScratch& GetReadScratch() {
  thread_local ReadScratch scratch;
  return scratch;
}

}  // namespace

absl::StatusOr<BlockReader> BlockReader::Open(const std::string& path,
                                              uint64_t fingerprint, Shard shard,
                                              const FileWrapper& wrap_file) {
  BlockReader reader(path, shard);
  ASSIGN_OR_RETURN(reader.metadata_,
                   reader.OpenFile(fingerprint, shard, wrap_file));
  const uint64_t shard_count = reader.metadata_.shard_count;
  for (uint64_t shard_index = 0; shard_index < shard_count; ++shard_index) {
    RETURN_IF_ERROR(
        reader.OpenFile(fingerprint, {shard_index, shard_count}, wrap_file)
            .status());
  }
  return reader;
}

absl::StatusOr<IndexMetadata> BlockReader::OpenFile(
    uint64_t fingerprint, Shard shard, const FileWrapper& wrap_file) {
  const std::string file_path = GetShardPath(path_, fingerprint, shard);
  const int descriptor =
      open(file_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return MakeErrnoStatus(file_path);
  std::unique_ptr<RandomAccessFile> file =
      std::make_unique<File>(descriptor, file_path);
  struct stat file_stat = {};
  if (fstat(descriptor, &file_stat) != 0) return MakeErrnoStatus(file_path);
  // In a directory that other users can write to, their files are untrusted.
  if (file_stat.st_uid != geteuid() && file_stat.st_uid != 0) {
    return absl::NotFoundError(std::format(
        "{} is owned by another user (uid {})", file_path, file_stat.st_uid));
  }
  if (files_.empty()) {
    device_ = file_stat.st_dev;
    inode_ = file_stat.st_ino;
    // Where flock() is supported, the shared lock prevents eviction.
    flock(descriptor, LOCK_SH | LOCK_NB);
  }
  if (wrap_file != nullptr) file = wrap_file(std::move(file));

  Footer footer;
  const uint64_t footer_offset =
      std::max<uint64_t>(file->GetSize(), sizeof(footer)) - sizeof(footer);
  RETURN_IF_ERROR(ReadExactly(*file, footer_offset,
                              AsWritableBytes(std::span(&footer, 1))));
  const Footer::State state = footer.Verify(fingerprint);
  if (state == Footer::State::kOutOfDate) {
    return absl::NotFoundError(file_path + " is out of date");
  }
  if (state == Footer::State::kCorrupt) {
    return MakeCorruptionError(std::format(
        "the footer at byte {} of {} is invalid", footer_offset, file_path));
  }
  AddFile(std::move(file));
  return footer.metadata;
}

void BlockReader::AddFile(std::unique_ptr<RandomAccessFile> file) {
  file_bytes_ += file->GetSize();
  files_.push_back(std::move(file));
}

const RandomAccessFile* BlockReader::FindFile(BlockHandle block) const {
  // Wraps around for a file before the first.
  const uint64_t position = block.file_index() - first_file_index_;
  return position < files_.size() ? files_[position].get() : nullptr;
}

bool BlockReader::IsSameFile(const std::string& path) const {
  struct stat file_stat = {};
  return stat(path.c_str(), &file_stat) == 0 && file_stat.st_dev == device_ &&
         file_stat.st_ino == inode_;
}

absl::Status BlockReader::ReadExactly(const RandomAccessFile& file,
                                      uint64_t offset,
                                      std::span<uint8_t> bytes) const {
  const absl::StatusOr<size_t> size = file.ReadAt(offset, bytes);
  if (size.ok()) {
    if (*size == bytes.size()) return absl::OkStatus();
    return MakeCorruptionError(std::format("{} is truncated before byte {}",
                                           file.name(), offset + bytes.size()));
  }
  // ESTALE: another host deleted the file, so a retry cannot succeed.
  if (absl::IsAborted(size.status())) {
    return MakeCorruptionError(size.status().message());
  }
  return absl::UnavailableError(
      absl::StrCat(size.status().message(),
                   "; retry, or delete the file to rebuild the index"));
}

absl::Status BlockReader::ReadInto(BlockHandle block,
                                   std::span<uint8_t> bytes) const {
  const RandomAccessFile* file = FindFile(block);
  if (file == nullptr || bytes.size() != block.size_bytes) {
    return MakeBlockError(block, "has an invalid handle");
  }
  RETURN_IF_ERROR(ReadExactly(*file, block.file_offset(), bytes));
  if (ComputeChecksum(bytes) != block.checksum) {
    return MakeBlockError(block, "has a bad checksum");
  }
  return absl::OkStatus();
}

absl::Status BlockReader::ReadStoredBytes(BlockHandle block,
                                          Bytes& bytes) const {
  // An invalid handle must not cause a huge allocation.
  bytes.resize(std::min(block.size_bytes, file_bytes_));
  return ReadInto(block, bytes);
}

absl::Status BlockReader::ReadUncompressed(BlockHandle block,
                                           Decoder decode) const {
  ReadScratch& scratch = GetReadScratch();
  RETURN_IF_ERROR(ReadStoredBytes(block, scratch.stored_bytes));
  ByteReader in(scratch.stored_bytes, ByteReader::kDefaultMaxValues,
                &scratch.column);
  decode(in);
  if (!in.ok()) return MakeBlockError(block, "cannot be decoded");
  return absl::OkStatus();
}

absl::Status BlockReader::Read(BlockHandle block, Decoder decode) const {
  ReadScratch& scratch = GetReadScratch();
  RETURN_IF_ERROR(ReadStoredBytes(block, scratch.stored_bytes));
  if (!scratch.Decompress(std::max(kMaxBlockBytes, metadata_.memory_bytes))) {
    return MakeBlockError(block, "cannot be decompressed");
  }
  const uint64_t max_values =
      ByteReader::kDefaultMaxValues + metadata_.memory_bytes / sizeof(uint64_t);
  ByteReader in(scratch.contents, max_values, &scratch.column);
  decode(in);
  if (!in.ok()) return MakeBlockError(block, "cannot be decoded");
  return absl::OkStatus();
}

absl::Status BlockReader::MakeCorruptionError(absl::string_view cause) const {
  return AttachDetails(absl::DataLossError(absl::StrCat(
                           "the index ", path_, " is corrupt: ", cause)),
                       {.reason = error_reasons::kIndexCorrupt, .path = path_});
}

absl::Status BlockReader::MakeBlockError(BlockHandle block,
                                         absl::string_view defect) const {
  std::string position = absl::StrCat("byte ", block.file_offset());
  if (block.file_index() > 0) {
    absl::StrAppend(&position, " of shard ", block.file_index() - 1);
  }
  return MakeCorruptionError(
      absl::StrCat("the block at ", position, " ", defect));
}

}  // namespace traceq
