// The manifest's descriptions of chunks, tracks and series. Members that are
// marked as internal depend on the file layout; code outside storage/index uses
// the methods of Index and ChunkRange instead.

#ifndef STORAGE_INDEX_FORMAT_ENTRIES_H_
#define STORAGE_INDEX_FORMAT_ENTRIES_H_

#include <cstdint>
#include <utility>

#include "storage/index/format/aggregate_table.h"
#include "storage/index/format/block_handle.h"
#include "storage/index/format/word.h"
#include "storage/model/kinds.h"
#include "storage/model/types.h"

namespace traceq {

// Describes a chunk: consecutive records of one track, covering one time
// bucket.
struct ChunkEntry {
  static constexpr uint64_t kNoCheckpoints = 64;

  // Several kinds map to each bit of `kind_bits`, so a set bit can be a false
  // positive.
  static uint64_t GetKindBit(Kind kind) { return uint64_t{1} << kind % 64; }
  static uint64_t GetSummaryBit(Summary summary) {
    return uint64_t{1} << std::to_underlying(summary);
  }

  uint64_t stored_bytes() const { return block.size_bytes; }
  bool MayContain(Kind kind) const {
    return (kind_bits & GetKindBit(kind)) != 0;
  }
  // Whether Chunk::GetSnapshot() has the aggregates of `summary`.
  bool HasSnapshot(Summary summary) const {
    return (summary_bits & GetSummaryBit(summary)) != 0;
  }

  BlockHandle block = {};  // Internal.
  TimeRange times = {};
  uint64_t record_count = 0;
  uint64_t kind_bits = 0;
  Word<bool> is_sorted = {};  // False if a timestamp decreases in the chunk.
  // Internal. The number of frames open at the chunk's start that are stored in
  // an earlier chunk.
  uint64_t inherited_frame_count = 0;
  // The maximum time up to and including this chunk, and the minimum time from
  // this chunk on. Both are non-decreasing along a track, so they support
  // binary search even if timestamps are out of order.
  Ticks prefix_max_time = 0;
  Ticks suffix_min_time = 0;
  // Internal. The total size of the track's earlier chunks.
  uint64_t preceding_bytes = 0;
  uint64_t summary_bits = 0;  // Internal.
  // Checkpoints cover each tick in the chunk that has at least this many
  // trailing zero bits.
  uint64_t checkpoint_level = kNoCheckpoints;
  // A tick at most `prefix_max_time`, and usually equal to it, before which all
  // receives that the track had posted have completed.
  Ticks receives_complete_time = 0;
};

// One stream of one location. Only tracks with records are listed.
struct TrackEntry {
  // Tracks are sorted by this key, which is unique.
  std::pair<Stream, LocationId> GetKey() const { return {stream, location}; }
  // If false, the snapshots of `summary` in the track's chunks are invalid.
  bool HasSummary(Summary summary) const {
    return summaries[summary].size_bytes > 0;
  }

  Word<Stream> stream = {};
  LocationId location = 0;
  uint64_t chunk_count = 0;
  uint64_t record_count = 0;
  uint64_t frame_count = 0;  // The number of frames entered.
  TimeRange times = {};

  // The remaining members are internal.
  uint64_t first_chunk = 0;
  SummaryArray<BlockHandle> summaries = {};  // The final aggregate tables.
  uint64_t first_checkpoint_page = 0;
  uint64_t checkpoint_page_count = 0;
};

// The values that one location recorded for one member position of one metric.
struct SeriesEntry {
  uint64_t member = 0;
  LocationId location = 0;
  uint64_t metric = 0;
  uint64_t position = 0;  // The index among the metric's members.
  Word<Type> value_type = {};

  // The remaining members are internal.
  uint64_t first_page = 0;
  uint64_t page_count = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_ENTRIES_H_
