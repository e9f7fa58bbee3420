// An index is one file of checksummed blocks, and optionally shard files of the
// same layout. See docs/index-format.md.

#ifndef STORAGE_INDEX_FORMAT_BLOCK_HANDLE_H_
#define STORAGE_INDEX_FORMAT_BLOCK_HANDLE_H_

#include <cstdint>
#include <span>

#include "storage/index/format/index_directory.h"

namespace traceq {

struct BlockHandle {
  // The bits of `offset` above these hold file_index().
  static constexpr int kFileOffsetBits = 48;

  // The file that holds the block; see GetFileIndex().
  uint64_t file_index() const { return offset >> kFileOffsetBits; }
  // The block's byte offset in that file.
  uint64_t file_offset() const {
    return offset & ((uint64_t{1} << kFileOffsetBits) - 1);
  }

  uint64_t offset = 0;  // Unique among all files of the index.
  uint64_t size_bytes = 0;
  uint64_t checksum = 0;
};

// Returns 0 for the main index file, and otherwise the shard's index plus 1.
inline uint64_t GetFileIndex(Shard shard) {
  return shard.count == 0 ? 0 : shard.index + 1;
}

uint64_t ComputeChecksum(std::span<const uint8_t> bytes);

// Returns the handle, including the checksum, of `bytes` stored at `offset`.
inline BlockHandle MakeBlockHandle(uint64_t offset,
                                   std::span<const uint8_t> bytes) {
  return {offset, bytes.size(), ComputeChecksum(bytes)};
}

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_BLOCK_HANDLE_H_
