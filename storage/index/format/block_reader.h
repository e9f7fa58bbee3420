#ifndef STORAGE_INDEX_FORMAT_BLOCK_READER_H_
#define STORAGE_INDEX_FORMAT_BLOCK_READER_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/base/random_access_file.h"
#include "storage/index/format/block_handle.h"
#include "storage/index/format/byte_codec.h"
#include "storage/index/format/footer.h"
#include "storage/index/format/index_directory.h"

namespace traceq {

// Receives an opened file of an index, and returns the file to read instead.
// Tests use it to inject faults.
using FileWrapper = std::function<std::unique_ptr<RandomAccessFile>(
    std::unique_ptr<RandomAccessFile>)>;

// Reads the blocks of an index. Thread-safe.
//
// A bad checksum, a truncated file or a stale file handle is reported as
// DATA_LOSS, with the reason kIndexCorrupt and path() as details. Any other
// read error may be transient, and is reported as UNAVAILABLE.
class BlockReader {
 public:
  using Decoder = absl::FunctionRef<void(ByteReader&)>;

  // Opens the index at `path` with its shard files, or only `shard` if that is
  // set. Returns NOT_FOUND unless the files exist, belong to this user or to
  // root, and have the current format and `fingerprint`.
  static absl::StatusOr<BlockReader> Open(
      const std::string& path, uint64_t fingerprint, Shard shard = {},
      const FileWrapper& wrap_file = nullptr);

  // The path of the index, even if only a shard of it is open.
  const std::string& path() const { return path_; }
  const IndexMetadata& metadata() const { return metadata_; }
  // The total size of the open files.
  uint64_t file_bytes() const { return file_bytes_; }
  // Returns whether `path` still refers to the open index file.
  bool IsSameFile(const std::string& path) const;

  // Verifies and decompresses `block`, then calls `decode`. `decode` must not
  // read another block, because each thread has one set of buffers.
  absl::Status Read(BlockHandle block, Decoder decode) const;
  // Like Read(), for an uncompressed block.
  absl::Status ReadUncompressed(BlockHandle block, Decoder decode) const;
  // Reads the stored bytes of `block` into `bytes` and verifies the checksum.
  absl::Status ReadInto(BlockHandle block, std::span<uint8_t> bytes) const;

 private:
  friend class BlockWriter;

  BlockReader(std::string path, Shard shard)
      : path_(std::move(path)), first_file_index_(GetFileIndex(shard)) {}

  // Opens the file of `shard`, adds it, and returns the metadata in its footer.
  absl::StatusOr<IndexMetadata> OpenFile(uint64_t fingerprint, Shard shard,
                                         const FileWrapper& wrap_file);
  void AddFile(std::unique_ptr<RandomAccessFile> file);
  // Returns null if `block` is in none of the open files.
  const RandomAccessFile* FindFile(BlockHandle block) const;

  // Fills all of `bytes` from `offset`, without verifying a checksum.
  absl::Status ReadExactly(const RandomAccessFile& file, uint64_t offset,
                           std::span<uint8_t> bytes) const;
  // Like ReadInto(), but sizes `bytes` to the block.
  absl::Status ReadStoredBytes(BlockHandle block, Bytes& bytes) const;

  absl::Status MakeCorruptionError(absl::string_view cause) const;
  // `defect` completes a sentence whose subject is the block.
  absl::Status MakeBlockError(BlockHandle block,
                              absl::string_view defect) const;

  std::string path_;
  uint64_t first_file_index_;  // The BlockHandle::file_index() of files_[0].
  std::vector<std::unique_ptr<RandomAccessFile>> files_;
  uint64_t file_bytes_ = 0;
  // The identity of files_[0].
  dev_t device_ = 0;
  ino_t inode_ = 0;
  IndexMetadata metadata_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_BLOCK_READER_H_
