#ifndef STORAGE_INDEX_READER_INDEX_H_
#define STORAGE_INDEX_READER_INDEX_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/format/checkpoints.h"
#include "storage/index/format/chunk.h"
#include "storage/index/format/entries.h"
#include "storage/index/format/profile_stats.h"
#include "storage/index/format/series_page.h"
#include "storage/index/reader/block_cache.h"
#include "storage/index/reader/chunk_iterator.h"
#include "storage/model/anomalies.h"
#include "storage/model/call_stack.h"
#include "storage/model/definitions.h"
#include "storage/model/ranks.h"
#include "storage/model/regions.h"

namespace traceq {

struct Manifest;

// Whether a block is inserted into the cache after a miss. Long scans use
// kNoInsert, so that they do not evict blocks that other queries reuse.
enum class CachePolicy : bool { kNoInsert, kInsert };

// An open index. Keeps the manifest and the definitions in memory, and reads
// other blocks on demand; BlockReader describes the errors. Whatever a method
// returns by pointer, reference, span or iterator needs the index to stay open.
// Thread-safe.
class Index {
 public:
  // `cache` must outlive the index.
  static absl::StatusOr<std::shared_ptr<const Index>> Open(BlockReader file,
                                                           BlockCache& cache);
  ~Index();

  // The index file.

  const std::string& path() const { return file_.path(); }
  uint64_t fingerprint() const { return file_.metadata().fingerprint; }
  // The total size of the index file and its shard files.
  uint64_t file_bytes() const { return file_.file_bytes(); }
  // The stored size of the global definitions.
  uint64_t definitions_bytes() const;
  // The estimated memory usage of this object, excluding the block cache.
  uint64_t memory_bytes() const { return file_.metadata().memory_bytes; }
  // Returns whether `path` still refers to the open index file.
  bool IsSameFile(const std::string& path) const {
    return file_.IsSameFile(path);
  }

  // The whole trace.

  const Definitions& definitions() const { return definitions_; }
  const Ranks& ranks() const { return ranks_; }
  const Regions& regions() const { return regions_; }
  const Properties& properties() const;
  const Anomalies& anomalies() const;
  // The time range from the first event to the last; empty if there are no
  // events.
  TimeRange extent() const { return extent_; }
  uint64_t ticks_per_second() const;
  // The sorted ids of the locations that are defined or have records.
  std::span<const LocationId> locations() const { return locations_; }
  uint64_t CountEvents() const;
  // Returns the number of records of `kind` in all tracks.
  uint64_t GetRecordCount(Kind kind) const;
  // Returns the profile of all event tracks, sorted by region. Its sample
  // counts are 0.
  std::span<const RegionProfile> GetStoredProfile() const;

  // Tracks and their summaries.

  // Sorted by location.
  std::span<const TrackEntry> GetTracks(Stream stream) const;
  // Returns null if `location` has no records in `stream`.
  const TrackEntry* FindTrack(Stream stream, LocationId location) const;
  // Returns the aggregates at the end of `track`, which must have the summary
  // `SummaryTable::kSummary`.
  template <typename SummaryTable>
  absl::StatusOr<SummaryTable> ReadAggregateTable(
      const TrackEntry& track) const {
    SummaryTable table;
    RETURN_IF_ERROR(
        file_.ReadUncompressed(track.summaries[SummaryTable::kSummary],
                               [&](ByteReader& in) { table.DecodeFrom(in); }));
    return table;
  }
  CheckpointReader CreateCheckpointReader(const TrackEntry& track) const;

  // Chunks.

  // The maximum record count of a chunk.
  uint64_t chunk_capacity() const;
  // Never empty.
  ChunkRange GetChunks(const TrackEntry& track) const;
  // Returns the chunks of `track` from the first to the last that may overlap
  // `range`.
  ChunkRange GetChunks(const TrackEntry& track, TimeRange range) const;
  // Returns kInsert if `record_count` decoded records fit in a quarter of the
  // cache.
  CachePolicy ChooseCachePolicy(uint64_t record_count) const;
  absl::StatusOr<std::shared_ptr<const Chunk>> ReadChunk(
      const ChunkEntry& entry, CachePolicy cache_policy) const;
  // Bypasses the cache, and reuses the buffers of `chunk`.
  absl::Status ReadChunkInto(const ChunkEntry& entry, Chunk& chunk) const;
  // Returns the call stack at the start of `chunk`, which is the chunk at
  // `position`. Reads earlier chunks for inherited frames.
  absl::StatusOr<CallStack> ReadInitialStack(const ChunkIterator& position,
                                             const Chunk& chunk) const;

  // Series.

  // Sorted by metric member, then location.
  std::span<const SeriesEntry> GetAllSeries() const;
  // Sorted by location.
  std::span<const SeriesEntry> GetSeries(uint64_t member) const;
  SampleRunIterator GetSampleRuns(const SeriesEntry& series) const;

 private:
  Index(BlockReader file, BlockCache& cache, Manifest manifest,
        Definitions definitions);

  const BlockReader file_;
  BlockCache& cache_;
  const uint64_t cache_id_;
  const std::unique_ptr<const Manifest> manifest_;
  const Definitions definitions_;
  const Ranks ranks_;
  const Regions regions_;
  TimeRange extent_;
  std::vector<LocationId> locations_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_READER_INDEX_H_
