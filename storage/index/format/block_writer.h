#ifndef STORAGE_INDEX_FORMAT_BLOCK_WRITER_H_
#define STORAGE_INDEX_FORMAT_BLOCK_WRITER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/base/clock.h"
#include "storage/base/file.h"
#include "storage/base/mutex.h"
#include "storage/index/format/block_handle.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/format/byte_codec.h"
#include "storage/index/format/index_directory.h"

namespace traceq {

// Writes blocks to a temporary file, which is removed unless Publish()
// succeeds. I/O errors have the reason kIndexUnwritable. Thread-safe.
class BlockWriter {
 public:
  using Encoder = absl::FunctionRef<void(ByteWriter&)>;

  // Also removes the stale temporary files in the directory of `path`, whose
  // age `clock` determines.
  static absl::StatusOr<std::unique_ptr<BlockWriter>> Create(
      const std::string& path, uint64_t fingerprint, Shard shard = {},
      const Clock& clock = GetSystemClock());
  ~BlockWriter();

  // Compresses the output of `encode` and appends it as a block. `encode` must
  // not write another block, because each thread has one set of buffers.
  // Publish() returns the first write error.
  BlockHandle Write(Encoder encode);
  // Like Write(), for an uncompressed block.
  BlockHandle WriteUncompressed(Encoder encode);
  // Appends `bytes` as a block.
  BlockHandle WriteBytes(std::span<const uint8_t> bytes);
  // Returns a reader for the blocks written so far.
  BlockReader CreateReader();

  // Stores `status` for Publish() if it is the first error.
  void RecordFailure(const absl::Status& status);
  bool failed() const { return failed_; }

  // Appends the footer, syncs the file and gives it its final name. An existing
  // shard file is not replaced, since an index may refer to it.
  absl::Status Publish(BlockHandle root, uint64_t memory_bytes = 0,
                       uint64_t shard_count = 0);

 private:
  BlockWriter(std::string path, uint64_t fingerprint, Shard shard, File file)
      : path_(std::move(path)),
        fingerprint_(fingerprint),
        shard_(shard),
        file_(std::move(file)) {}

  // Writes all buffered blocks.
  void Flush();
  // Releases `pending_mutex_` before writing, so that other threads can append
  // blocks during the write.
  void FlushAndUnlock() ABSL_UNLOCK_FUNCTION(pending_mutex_);
  // Returns false, with errno set, on failure.
  bool SyncAndRename(const std::string& final_path) const;

  const std::string path_;
  const uint64_t fingerprint_;
  const Shard shard_;
  const File file_;
  Mutex pending_mutex_ ABSL_ACQUIRED_BEFORE(write_mutex_);
  uint64_t size_bytes_ ABSL_GUARDED_BY(pending_mutex_) = 0;
  Bytes pending_buffer_ ABSL_GUARDED_BY(pending_mutex_);  // Not yet written.
  Mutex write_mutex_;
  Bytes write_buffer_ ABSL_GUARDED_BY(write_mutex_);
  std::atomic<bool> failed_ = false;
  Mutex failure_mutex_;
  absl::Status failure_ ABSL_GUARDED_BY(failure_mutex_);
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_BLOCK_WRITER_H_
