// The manifest: the index data that is available without reading a chunk. It is
// internal to storage/index; other code uses the methods of Index.

#ifndef STORAGE_INDEX_FORMAT_MANIFEST_H_
#define STORAGE_INDEX_FORMAT_MANIFEST_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/format/checkpoints.h"
#include "storage/index/format/entries.h"
#include "storage/index/format/profile_stats.h"
#include "storage/index/format/series_page.h"
#include "storage/model/anomalies.h"
#include "storage/model/definitions.h"

namespace traceq {

struct Manifest {
  // Reads the root block of `file`.
  static absl::StatusOr<Manifest> Read(const BlockReader& file);

  void EncodeTo(ByteWriter& out) const;
  void DecodeFrom(ByteReader& in);

  // Appends the entries of `shard`, and merges its profile, counts and
  // anomalies.
  void MergeShard(const Manifest& shard);
  // Puts the tracks, chunks, series and profile rows in their stored order.
  void Sort();
  // Estimates the memory usage of an open index with this manifest and
  // `global_definitions`, excluding the block cache.
  size_t EstimateMemoryBytes(const Definitions& global_definitions) const;

  // These require the stored order.
  std::span<const TrackEntry> GetTracks(Stream stream) const;
  // Returns null if `location` has no records in `stream`.
  const TrackEntry* FindTrack(Stream stream, LocationId location) const;

  Properties properties;
  Anomalies anomalies;
  BlockHandle definitions;
  uint64_t chunk_capacity = 0;  // The maximum record count of a chunk.
  std::array<uint64_t, kStoredKindCount> kind_counts = {};
  std::vector<TrackEntry> tracks;   // By stream, then location.
  std::vector<ChunkEntry> chunks;   // By track, then position.
  std::vector<SeriesEntry> series;  // By member, then location.
  std::vector<SampleRun> series_pages;
  std::vector<CheckpointPage> checkpoint_pages;
  std::vector<RegionProfile> region_profiles;  // By region.
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_MANIFEST_H_
