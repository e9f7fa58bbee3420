#ifndef STORAGE_INDEX_FORMAT_FOOTER_H_
#define STORAGE_INDEX_FORMAT_FOOTER_H_

#include <cstdint>

#include "storage/index/format/block_handle.h"

namespace traceq {

// Increment this on any change to the encoding or to the data derived from an
// archive. GetFormatHash() detects changes to the tables of stored kinds and
// anomalies automatically.
inline constexpr uint64_t kFormatVersion = 8;

// Returns a hash of kFormatVersion, the stored record kinds and the anomalies.
// It does not depend on any query or result schema.
uint64_t GetFormatHash();

// The properties of an index that are available before any block is read.
struct IndexMetadata {
  BlockHandle root = {};
  uint64_t fingerprint = 0;
  uint64_t memory_bytes = 0;  // Memory usage of the open index.
  uint64_t shard_count = 0;   // Shard files that hold its other blocks.
};

// The last bytes of an index file or shard file. `version` and `magic` must be
// last in every format version, so that an older file is recognized as out of
// date and not as corrupt.
struct Footer {
  enum class State { kValid, kOutOfDate, kCorrupt };

  static Footer Create(const IndexMetadata& metadata);

  // `fingerprint` is the current one of the indexed archive.
  State Verify(uint64_t fingerprint) const;

  IndexMetadata metadata = {};
  uint64_t metadata_checksum = 0;
  uint64_t format_hash = 0;
  uint64_t version = 0;
  uint64_t magic = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_FOOTER_H_
