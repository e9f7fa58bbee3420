#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "storage/base/status_macros.h"
#include "storage/query/records/record_scan.h"

namespace traceq {
namespace {

// Returns the track ranges of `scan` that have a chunk numbered `first_chunk`
// or higher.
RecordScan::TrackRanges GetTrackRangesFrom(const RecordScan& scan,
                                           ChunkNumber first_chunk) {
  const auto first = std::ranges::partition_point(
      scan.track_ranges, [&](const RecordScan::TrackRange& track_range) {
        return track_range.chunks.end_number() <= first_chunk;
      });
  return {first, scan.track_ranges.end()};
}

class ChunkOrderReader final : public RecordReader {
 public:
  ChunkOrderReader(std::shared_ptr<const RecordScan> scan, TimeRange range,
                   ChunkNumber first_chunk, ChunkNumber end_chunk,
                   uint64_t skip_count)
      : scan_(std::move(scan)),
        range_(range),
        track_ranges_(GetTrackRangesFrom(*scan_, first_chunk)),
        next_chunk_(first_chunk),
        end_chunk_(end_chunk),
        skip_count_(skip_count) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    constexpr size_t kMaxScannedRecords = size_t{1} << 20;
    page.records.Truncate(0);
    if (!SeekToCandidateChunk()) return false;
    // Several small chunks may share one page.
    size_t scanned_count = 0;
    do {
      scanned_count += entry_->record_count;
      RETURN_IF_ERROR(AppendFromChunk(limits, page.records));
      const bool is_page_full = chunk_ != nullptr;
      if (is_page_full || scanned_count >= kMaxScannedRecords) break;
    } while (SeekToCandidateChunk());
    page.next = {RecordScan::kRecordsPhase, std::to_underlying(next_chunk_),
                 skip_count_};
    page.progress = GetProgress();
    return true;
  }

 private:
  // Advances `next_chunk_` and `entry_` to a chunk that may have matching
  // records. Returns false if there is none.
  bool SeekToCandidateChunk() {
    while (!track_ranges_.empty() && next_chunk_ < end_chunk_) {
      const ChunkRange chunks =
          track_ranges_.front().chunks.Slice(next_chunk_, end_chunk_);
      for (entry_ = chunks.begin(); entry_.Valid(); entry_.Next()) {
        if (!scan_->filter.MayMatch(*entry_, range_)) continue;
        next_chunk_ = entry_.number();
        return true;
      }
      next_chunk_ = std::max(next_chunk_, chunks.end_number());
      if (next_chunk_ < end_chunk_) track_ranges_ = track_ranges_.subspan(1);
    }
    return false;
  }

  // Appends matching records to `out`, and subtracts them from
  // `remaining_capacity`. Retains `chunk_` if it still has undelivered records.
  absl::Status AppendFromChunk(PageLimits& remaining_capacity,
                               RecordBatch& out) {
    if (chunk_ == nullptr) {
      ASSIGN_OR_RETURN(chunk_,
                       scan_->index.ReadChunk(*entry_, scan_->cache_policy));
      scan_->filter.SelectRecords(*entry_, chunk_->records, range_,
                                  selected_indices_);
    }
    const std::span<const uint32_t> remaining_indices =
        std::span(selected_indices_)
            .subspan(std::min<uint64_t>(skip_count_, selected_indices_.size()));
    skip_count_ += AppendWithinLimits(chunk_->records, remaining_indices,
                                      remaining_capacity, out);
    out.locations().resize(out.size(), track_ranges_.front().track->location);
    if (skip_count_ >= selected_indices_.size()) {
      skip_count_ -= selected_indices_.size();
      chunk_ = nullptr;
      next_chunk_ = next_chunk_ + 1;
    }
    return absl::OkStatus();
  }

  Progress GetProgress() const {
    const uint64_t total_bytes = scan_->initial_progress.bytes.maximum;
    uint64_t bytes_done = total_bytes;
    if (!track_ranges_.empty()) {
      const RecordScan::TrackRange& track_range = track_ranges_.front();
      bytes_done = track_range.bytes_before +
                   track_range.chunks.GetBytesBefore(next_chunk_);
    }
    return ComputeProgress(scan_->range, bytes_done, total_bytes);
  }

  const std::shared_ptr<const RecordScan> scan_;
  const TimeRange range_;
  RecordScan::TrackRanges track_ranges_;  // From the current one on.
  ChunkNumber next_chunk_;
  const ChunkNumber end_chunk_;
  // Number of matching records to skip, starting at chunk `next_chunk_`.
  uint64_t skip_count_;
  ChunkIterator entry_;
  std::shared_ptr<const Chunk> chunk_;
  Buffer<uint32_t> selected_indices_;
};

}  // namespace

std::unique_ptr<RecordReader> CreateChunkOrderReader(
    std::shared_ptr<const RecordScan> scan, TimeRange range,
    ChunkNumber first_chunk, ChunkNumber end_chunk, uint64_t skip_count) {
  return std::make_unique<ChunkOrderReader>(std::move(scan), range, first_chunk,
                                            end_chunk, skip_count);
}

}  // namespace traceq
