#ifndef STORAGE_INDEX_BUILDER_INDEX_BUILD_STATE_H_
#define STORAGE_INDEX_BUILDER_INDEX_BUILD_STATE_H_

#include <atomic>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/base/mutex.h"
#include "storage/index/aggregate/profile_accumulator.h"
#include "storage/index/format/block_writer.h"
#include "storage/index/format/manifest.h"
#include "storage/model/ranks.h"

namespace traceq {

// State shared by all track writers of one index build.
struct IndexBuildState {
  const Definitions& definitions;
  const Ranks& ranks;
  const Regions& regions;
  BlockWriter& file;
  const size_t chunk_capacity;
  // Chunks submitted to the thread pool for compression and not yet written.
  std::atomic<int> queued_chunk_count = 0;

  Mutex mutex = {};
  // Tracks are appended in completion order, and sorted at the end of the
  // build.
  Manifest manifest ABSL_GUARDED_BY(mutex) = {};
  absl::flat_hash_map<RegionId, ProfileStats> profile
      ABSL_GUARDED_BY(mutex) = {};
  // Accumulators released by single-chunk tracks, for reuse.
  std::vector<std::unique_ptr<ProfileAccumulator>> accumulator_pool
      ABSL_GUARDED_BY(mutex) = {};
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_INDEX_BUILD_STATE_H_
