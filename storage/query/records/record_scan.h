#ifndef STORAGE_QUERY_RECORDS_RECORD_SCAN_H_
#define STORAGE_QUERY_RECORDS_RECORD_SCAN_H_

#include <memory>
#include <span>
#include <vector>

#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"
#include "storage/query/records/record_filter.h"

namespace traceq {

// The chunks that a record query reads. Shared by all readers of the query.
struct RecordScan {
  // Position::phase after the open frames have been delivered.
  static constexpr uint64_t kRecordsPhase = 1;

  struct TrackRange {
    const TrackEntry* track;
    ChunkRange chunks;      // Never empty.
    uint64_t bytes_before;  // Stored bytes of the preceding track ranges.
  };

  using TrackRanges = std::span<const TrackRange>;

  // Returns the maximum number of records in a set of one chunk per track.
  uint64_t GetChunkSetCapacity() const {
    return track_ranges.size() * index.chunk_capacity();
  }
  bool may_stop_early() const { return records_per_part == 0; }

  const Index& index;
  RecordFilter filter;
  size_t records_per_part;                    // As in EventQuery.
  std::vector<TrackRange> track_ranges = {};  // Sorted by location.
  TimeRange range = {};         // The query window, clipped to `chunk_extent`.
  TimeRange chunk_extent = {};  // Time range of the selected chunks.
  uint64_t record_count = 0;    // Records in the selected chunks.
  Progress initial_progress = {};
  CachePolicy cache_policy = CachePolicy::kInsert;
  // Whether time ordering merges groups of tracks first.
  bool uses_merge_groups = false;
};

// Returns a reader of the records in `part_range`, ordered by (time, location,
// position), that skips the first `skip_count`. In its positions, `resume_key`
// is a time.
std::unique_ptr<RecordReader> CreateTimeOrderReader(
    const std::shared_ptr<const RecordScan>& scan, TimeRange part_range,
    uint64_t skip_count);

// Returns the approximate memory use of such a reader.
uint64_t EstimateTimeOrderBytes(const RecordScan& scan);

// Returns a reader of the records in `range` of the chunks [first_chunk,
// end_chunk), ordered by (location, position), that skips the first
// `skip_count`. In its positions, `resume_key` is a ChunkNumber.
std::unique_ptr<RecordReader> CreateChunkOrderReader(
    std::shared_ptr<const RecordScan> scan, TimeRange range,
    ChunkNumber first_chunk, ChunkNumber end_chunk, uint64_t skip_count);

}  // namespace traceq

#endif  // STORAGE_QUERY_RECORDS_RECORD_SCAN_H_
