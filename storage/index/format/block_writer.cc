#include "storage/index/format/block_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <new>

#include "absl/memory/memory.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/footer.h"

namespace traceq {
namespace {

namespace fs = std::filesystem;

// Writes are buffered up to this size, because small writes have a high
// overhead, especially on a parallel file system.
constexpr uint64_t kWriteBufferBytes = 256 << 10;
constexpr uint64_t kWritebackBytes = 4 << 20;

using Compressor = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

// Columns have either long repeated sequences or none, so a small hash table
// with a long minimum match compresses as well as the level's defaults, and
// faster. Level -1 does not entropy-code literals, which makes an index a third
// larger but faster to write and read.
Compressor MakeCompressor() {
  Compressor compressor(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (compressor == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_compressionLevel, -1);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_hashLog, 10);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_minMatch, 7);
  return compressor;
}

// The buffers and the Zstandard context that one thread reuses for every block.
// A method's result is valid until its next call.
class WriteScratch {
 public:
  std::span<const uint8_t> Encode(BlockWriter::Encoder encode) {
    contents_.Clear();
    encode(contents_);
    return contents_.bytes();
  }

  std::span<const uint8_t> Compress(std::span<const uint8_t> bytes) {
    compressed_.resize(ZSTD_compressBound(bytes.size()));
    const size_t size =
        ZSTD_compress2(compressor_.get(), compressed_.data(),
                       compressed_.size(), bytes.data(), bytes.size());
    // With a large enough output buffer, only an allocation can fail.
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    return std::span(compressed_).first(size);
  }

 private:
  const Compressor compressor_ = MakeCompressor();
  ByteWriter contents_;
  Bytes compressed_;
};

WriteScratch& GetWriteScratch() {
  thread_local WriteScratch scratch;
  return scratch;
}

absl::Status AttachUnwritableDetails(const absl::Status& status,
                                     const fs::path& index_path) {
  return AttachDetails(status, {.reason = error_reasons::kIndexUnwritable,
                                .path = index_path.parent_path()});
}

absl::Status MakeWriteError(const absl::Status& status,
                            const fs::path& index_path) {
  return AttachUnwritableDetails(AddRemedy(status, "free disk space"),
                                 index_path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<BlockWriter>> BlockWriter::Create(
    const std::string& path, uint64_t fingerprint, Shard shard,
    const Clock& clock) {
  const fs::path directory = fs::path(path).parent_path();
  std::error_code ignored_error;
  const bool is_new_directory =
      fs::create_directories(directory, ignored_error);
  if (is_new_directory) chmod(directory.c_str(), S_IRWXU);
  RemoveStaleTemporaryFiles(directory, clock);
  const std::string temporary_path = GetTemporaryPath(path);
  unlink(temporary_path.c_str());
  const int descriptor =
      open(temporary_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
           S_IRUSR | S_IWUSR);
  if (descriptor < 0) {
    const absl::Status error = MakeErrnoStatus(
        "cannot write to the index directory " + directory.string());
    return AttachUnwritableDetails(
        absl::FailedPreconditionError(error.message()), path);
  }
  return absl::WrapUnique(new BlockWriter(path, fingerprint, shard,
                                          File(descriptor, temporary_path)));
}

// If this fails, RemoveStaleTemporaryFiles() removes the file later.
BlockWriter::~BlockWriter() { unlink(file_.name().c_str()); }

BlockHandle BlockWriter::Write(Encoder encode) {
  WriteScratch& scratch = GetWriteScratch();
  return WriteBytes(scratch.Compress(scratch.Encode(encode)));
}

BlockHandle BlockWriter::WriteUncompressed(Encoder encode) {
  return WriteBytes(GetWriteScratch().Encode(encode));
}

BlockHandle BlockWriter::WriteBytes(std::span<const uint8_t> bytes) {
  BlockHandle block = MakeBlockHandle(
      GetFileIndex(shard_) << BlockHandle::kFileOffsetBits, bytes);
  pending_mutex_.Lock();
  block.offset += size_bytes_;
  size_bytes_ += bytes.size();
  std::ranges::copy(bytes, GrowBuffer(pending_buffer_, bytes.size()));
  if (pending_buffer_.size() < kWriteBufferBytes) {
    pending_mutex_.Unlock();
  } else {
    FlushAndUnlock();
  }
  return block;
}

void BlockWriter::Flush() {
  pending_mutex_.Lock();
  FlushAndUnlock();
}

void BlockWriter::FlushAndUnlock() {
  const MutexLock lock(write_mutex_);
  write_buffer_.swap(pending_buffer_);
  pending_buffer_.clear();
  const uint64_t end_offset = size_bytes_;
  pending_mutex_.Unlock();
  const uint64_t offset = end_offset - write_buffer_.size();
  const absl::Status status = file_.WriteAt(offset, write_buffer_);
  if (!status.ok()) RecordFailure(MakeWriteError(status, path_));
  // Starts writeback early, to shorten the final fdatasync().
  const uint64_t full_segment_count = end_offset / kWritebackBytes;
  if (full_segment_count != offset / kWritebackBytes) {
    sync_file_range(
        file_.descriptor(),
        static_cast<off_t>((full_segment_count - 1) * kWritebackBytes),
        kWritebackBytes, SYNC_FILE_RANGE_WRITE);
  }
}

BlockReader BlockWriter::CreateReader() {
  Flush();
  BlockReader reader(path_, shard_);
  reader.AddFile(std::make_unique<File>(
      fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0), file_.name()));
  return reader;
}

void BlockWriter::RecordFailure(const absl::Status& status) {
  if (status.ok()) return;
  const MutexLock lock(failure_mutex_);
  failure_.Update(status);
  failed_ = true;
}

absl::Status BlockWriter::Publish(BlockHandle root, uint64_t memory_bytes,
                                  uint64_t shard_count) {
  const Footer footer = Footer::Create({.root = root,
                                        .fingerprint = fingerprint_,
                                        .memory_bytes = memory_bytes,
                                        .shard_count = shard_count});
  WriteBytes(AsBytes(std::span(&footer, 1)));
  Flush();
  const MutexLock lock(failure_mutex_);
  RETURN_IF_ERROR(failure_);
  const std::string final_path = GetShardPath(path_, fingerprint_, shard_);
  if (!SyncAndRename(final_path)) {
    return MakeWriteError(MakeErrnoStatus("cannot write " + final_path), path_);
  }
  if (shard_.count == 0) RemoveOtherShards(path_, fingerprint_, shard_count);
  return absl::OkStatus();
}

bool BlockWriter::SyncAndRename(const std::string& final_path) const {
  // The directory is not synced: if a crash loses the new name, the index is
  // rebuilt.
  if (fdatasync(file_.descriptor()) != 0) return false;
  const char* temporary_path = file_.name().c_str();
  if (shard_.count == 0) return rename(temporary_path, final_path.c_str()) == 0;
  return link(temporary_path, final_path.c_str()) == 0 || errno == EEXIST;
}

}  // namespace traceq
