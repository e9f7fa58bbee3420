#ifndef STORAGE_INDEX_BUILDER_INDEX_BUILDER_H_
#define STORAGE_INDEX_BUILDER_INDEX_BUILDER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "storage/base/clock.h"
#include "storage/import/archive.h"
#include "storage/index/format/index_directory.h"

namespace traceq {

struct BuildOptions {
  // Receives the number of archive bytes processed and the total. Calls are
  // serialized.
  std::function<void(uint64_t done_bytes, uint64_t total_bytes)> on_progress =
      nullptr;
  // Maximum records per chunk. 0 derives it from the location count.
  size_t chunk_capacity = 0;
  // If set, indexes only this shard's parts of the archive, into a separate
  // shard file.
  Shard shard = {};
  // Determines the age of stale temporary files in the index directory.
  const Clock* clock = &GetSystemClock();
};

// Indexes `archive` on all pool threads, and publishes the result at `path`
// atomically. Returns ABORTED if the archive changed during the build.
absl::Status BuildIndex(const Archive& archive, const std::string& path,
                        const BuildOptions& options = {});

// Publishes an index at `path` that merges the manifests of `shard_count`
// shards. The chunks remain in the shard files. If any shard is absent or
// corrupt, returns FAILED_PRECONDITION with the reason kShardsMissing.
absl::Status JoinShards(const Archive& archive, const std::string& path,
                        uint64_t shard_count,
                        const Clock& clock = GetSystemClock());

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_INDEX_BUILDER_H_
