// A two-level merge, for so many tracks that one decoded chunk per track would
// exceed the CPU cache and eventually memory. For one time range, the merge
// window, it merges each group of adjacent tracks and stores the output packed,
// at about a fifth of the decoded size. Sort batches then read only from the
// groups.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/byte_codec.h"
#include "storage/query/records/sort_batch_source.h"

namespace traceq {
namespace {

constexpr size_t kRecordsPerSegment = 1024;
// A merge window's memory budget per record. Simple events pack to about 6
// bytes.
constexpr uint64_t kPackedRecordBytes = 8;

// Each merge window may decode one chunk per track again, so it spans several
// chunks per track.
uint64_t GetMaxWindowRecords(const RecordScan& scan) {
  return std::min(4 * scan.GetChunkSetCapacity(), uint64_t{1} << 24);
}

// Assumes that each chunk's records are uniformly distributed over its time
// range.
double EstimateRecordCount(const RecordScan& scan, TimeRange range) {
  const auto count_ticks = [](TimeRange interval) {
    return static_cast<double>(interval.last - interval.first) + 1;
  };
  double record_count = 0;
  for (const RecordScan::TrackRange& track_range : scan.track_ranges) {
    for (const ChunkEntry& chunk : track_range.chunks.SliceByTime(range)) {
      if (!chunk.times.Overlaps(range)) continue;
      record_count += static_cast<double>(chunk.record_count) *
                      count_ticks(chunk.times.Intersect(range)) /
                      count_ticks(chunk.times);
    }
  }
  return record_count;
}

// Returns a prefix of `range` whose estimated record count is between half of
// `target_count` and `target_count`, if possible.
TimeRange ChooseMergeWindow(const RecordScan& scan, TimeRange range,
                            double target_count) {
  if (EstimateRecordCount(scan, range) <= target_count) return range;
  TimeRange search_range = range;
  while (search_range.last - search_range.first > 1) {
    const Ticks middle = std::midpoint(search_range.first, search_range.last);
    const double estimate = EstimateRecordCount(scan, {range.first, middle});
    if (estimate > target_count) {
      search_range.last = middle;
      continue;
    }
    search_range.first = middle;
    if (2 * estimate >= target_count) break;
  }
  return {range.first, search_range.first};
}

// The records of adjacent tracks in one merge window, packed in time order.
class MergeGroup {
 public:
  // Merges and packs the records, subtracting their packed size from
  // `remaining_bytes`. Stops when `remaining_bytes` becomes negative.
  absl::Status Load(const std::shared_ptr<const RecordScan>& scan,
                    RecordScan::TrackRanges track_ranges,
                    TimeRange merge_window,
                    std::atomic<int64_t>& remaining_bytes) {
    const auto reader = CreateSortBatchReader(
        scan, track_ranges, CreateSingleChunkSource(*scan, track_ranges),
        merge_window, 0);
    Page page;
    ByteWriter packed;
    while (remaining_bytes >= 0) {
      ASSIGN_OR_RETURN(const bool has_more,
                       reader->Next({.max_records = kRecordsPerSegment}, page));
      if (!has_more) break;
      if (page.records.empty()) continue;
      packed.Clear();
      packed.WriteRecords(page.records);
      packed.WriteColumn(page.records.locations());
      segments_.push_back(
          {{page.records.times().front(), page.records.times().back()},
           packed.bytes()});
      remaining_bytes -= std::ssize(packed.bytes());
    }
    return absl::OkStatus();
  }

  // Appends the group's records in `batch.range` to `batch`. Returns false if
  // `batch` becomes overfull.
  bool FillBatch(size_t target_size, SortBatch& batch) {
    FreeSegmentsBefore(batch.range.first);
    for (size_t i = next_segment_; i < segments_.size(); ++i) {
      if (segments_[i].times.first > batch.range.last) {
        batch.UpdateNextTime(segments_[i].times.first);
        break;
      }
      UnpackSegment(i);
      const std::span<const Ticks> times = unpacked_records_.times();
      const auto begin = std::ranges::lower_bound(times, batch.range.first);
      const auto end =
          std::ranges::upper_bound(begin, times.end(), batch.range.last);
      batch.records.AppendRange(unpacked_records_, begin - times.begin(),
                                end - times.begin());
      if (batch.IsOverfull(target_size)) return false;
      if (end == times.end()) continue;
      batch.UpdateNextTime(*end);
      break;
    }
    return true;
  }

 private:
  struct Segment {
    TimeRange times;
    Bytes packed;
  };

  void FreeSegmentsBefore(Ticks time) {
    while (next_segment_ < segments_.size() &&
           segments_[next_segment_].times.last < time) {
      segments_[next_segment_].packed = Bytes();
      ++next_segment_;
    }
  }

  void UnpackSegment(size_t segment_index) {
    if (unpacked_segment_ == segment_index) return;
    unpacked_segment_ = segment_index;
    ByteReader in(segments_[segment_index].packed);
    in.ReadRecords(unpacked_records_);
    in.ReadColumn(unpacked_records_.locations());
  }

  std::vector<Segment> segments_;
  size_t next_segment_ = 0;  // Earlier segments have been consumed and freed.
  size_t unpacked_segment_ = SIZE_MAX;
  RecordBatch unpacked_records_;
};

class MergeGroupSource final : public SortBatchSource {
 public:
  MergeGroupSource(std::shared_ptr<const RecordScan> scan, Ticks last_tick)
      : scan_(std::move(scan)),
        last_tick_(last_tick),
        tracks_per_group_(static_cast<size_t>(
            std::ceil(std::sqrt(scan_->track_ranges.size())))),
        target_window_records_(GetMaxWindowRecords(*scan_) /
                               (scan_->may_stop_early() ? 64 : 1)) {}

  size_t target_size() const override {
    return ChooseSortBatchSize(CountGroups());
  }

  absl::StatusOr<bool> FillBatch(SortBatch& batch) override {
    while (!merge_window_.Contains(batch.range.first)) {
      const TimeRange merge_window =
          ChooseMergeWindow(*scan_, {batch.range.first, last_tick_},
                            static_cast<double>(target_window_records_));
      RETURN_IF_ERROR(LoadWindow(merge_window));
      // A single tick that exceeds the budget cannot be subdivided.
      if (merge_window_.empty() && merge_window.first == merge_window.last) {
        batch.range = merge_window;
        return false;
      }
    }
    batch.range = batch.range.Intersect(merge_window_);
    if (merge_window_.last < last_tick_)
      batch.UpdateNextTime(merge_window_.last + 1);
    batch.bytes_done =
        EstimateBytesDone(scan_->initial_progress, batch.range.first);
    for (MergeGroup& group : groups_) {
      if (!group.FillBatch(target_size(), batch)) return false;
    }
    return true;
  }

 private:
  size_t CountGroups() const {
    return (scan_->track_ranges.size() + tracks_per_group_ - 1) /
           tracks_per_group_;
  }

  RecordScan::TrackRanges GetGroupTracks(size_t group_index) const {
    const RecordScan::TrackRanges remaining_tracks =
        std::span(scan_->track_ranges).subspan(group_index * tracks_per_group_);
    return remaining_tracks.first(
        std::min(remaining_tracks.size(), tracks_per_group_));
  }

  // Leaves `merge_window_` empty if the packed records exceed the memory
  // budget.
  absl::Status LoadWindow(TimeRange merge_window) {
    const uint64_t max_records = GetMaxWindowRecords(*scan_);
    const auto budget_bytes =
        static_cast<int64_t>(max_records * kPackedRecordBytes);
    std::atomic<int64_t> remaining_bytes = budget_bytes;
    groups_.clear();
    groups_.resize(CountGroups());
    std::vector<absl::Status> statuses(groups_.size());
    ParallelFor(groups_.size(), [&](size_t i) {
      statuses[i] = groups_[i].Load(scan_, GetGroupTracks(i), merge_window,
                                    remaining_bytes);
    });
    for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
    if (remaining_bytes < 0) {
      merge_window_ = {};
      target_window_records_ /= 4;
      return absl::OkStatus();
    }
    merge_window_ = merge_window;
    if (remaining_bytes > budget_bytes / 4 * 3) {
      target_window_records_ =
          std::min(max_records, 4 * target_window_records_ + 1);
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<const RecordScan> scan_;
  const Ticks last_tick_;
  const size_t tracks_per_group_;
  // Target record count of the next merge window.
  uint64_t target_window_records_;
  TimeRange merge_window_;
  std::vector<MergeGroup> groups_;
};

}  // namespace

std::unique_ptr<SortBatchSource> CreateMergeGroupSource(
    std::shared_ptr<const RecordScan> scan, Ticks last_tick) {
  return std::make_unique<MergeGroupSource>(std::move(scan), last_tick);
}

uint64_t EstimateMergeGroupBytes(const RecordScan& scan) {
  return kPackedRecordBytes *
         std::min(scan.record_count, GetMaxWindowRecords(scan));
}

}  // namespace traceq
