// The sources of the batches that a time-ordered reader sorts.

#ifndef STORAGE_QUERY_RECORDS_SORT_BATCH_SOURCE_H_
#define STORAGE_QUERY_RECORDS_SORT_BATCH_SOURCE_H_

#include <algorithm>
#include <memory>

#include "storage/query/records/record_scan.h"

namespace traceq {

// The matching records of one time range, before they are sorted by time.
struct SortBatch {
  // Returns whether the batch has more than four times `target_size` records,
  // counting 16 list values as one record.
  bool IsOverfull(size_t target_size) const {
    return records.size() + records.list_value_count() / 16 > 4 * target_size;
  }
  void UpdateNextTime(Ticks time) { next_times.ExtendTo({time, time}); }

  TimeRange range;
  // Records with equal timestamps are ordered by (location, position).
  RecordBatch records;
  // No record lies between `range.last` and `next_times.first`. Empty if no
  // record follows `range`.
  TimeRange next_times;
  uint64_t bytes_done = 0;  // Bytes of the scan that precede `range`.
};

// Returns a record count that fits in the CPU cache, unless `run_count` is so
// large that per-run overhead would dominate.
inline size_t ChooseSortBatchSize(size_t run_count) {
  return std::max<size_t>(size_t{1} << 14, 64 * run_count);
}

class SortBatchSource {
 public:
  virtual ~SortBatchSource() = default;

  // The target number of records per batch.
  virtual size_t target_size() const = 0;

  // Fills the empty `batch` with the records in `batch.range`, whose end it may
  // reduce. Returns false if the range has too many records.
  // `batch.range.first` must not decrease between calls.
  virtual absl::StatusOr<bool> FillBatch(SortBatch& batch) = 0;
};

// Returns a source for all tracks of `scan` that keeps one decoded chunk per
// track in memory. `scan` must outlive it.
std::unique_ptr<SortBatchSource> CreatePerTrackChunkSource(
    const RecordScan& scan);

// Returns a source for the subset `track_ranges` of `scan` that keeps only one
// decoded chunk in memory. `scan` must outlive it.
std::unique_ptr<SortBatchSource> CreateSingleChunkSource(
    const RecordScan& scan, RecordScan::TrackRanges track_ranges);

// Returns the two-level source for a scan with `uses_merge_groups`. It reads no
// records after `last_tick`.
std::unique_ptr<SortBatchSource> CreateMergeGroupSource(
    std::shared_ptr<const RecordScan> scan, Ticks last_tick);
// Returns the approximate memory use of that source.
uint64_t EstimateMergeGroupBytes(const RecordScan& scan);

// Like CreateTimeOrderReader, for the subset `track_ranges` of the scan, read
// through `source`.
std::unique_ptr<RecordReader> CreateSortBatchReader(
    std::shared_ptr<const RecordScan> scan,
    RecordScan::TrackRanges track_ranges,
    std::unique_ptr<SortBatchSource> source, TimeRange part_range,
    uint64_t skip_count);

}  // namespace traceq

#endif  // STORAGE_QUERY_RECORDS_SORT_BATCH_SOURCE_H_
