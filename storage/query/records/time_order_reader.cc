// Merges locations one time range at a time: collects the range's records
// location by location, stable-sorts them by time, and splits them into pages.
// This costs a few nanoseconds per record, whereas a heap merge costs tens.

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "absl/numeric/int128.h"
#include "storage/base/status_macros.h"
#include "storage/query/records/sort_batch_source.h"

namespace traceq {
namespace {

// A sort key has the record's time offset within the batch in the high bits,
// and its index in the batch in the low kIndexBits.
constexpr int kIndexBits = 24;
constexpr Ticks kMaxBatchTicks = Ticks{1} << (64 - kIndexBits);

struct SortScratch {
  Column keys;
  Column sorted_keys;
};

// Shared by the readers that a thread runs, because most readers sort only a
// few batches, and new buffers would be page-faulted in for each.
SortScratch& GetThreadSortScratch() {
  thread_local SortScratch scratch;
  return scratch;
}

// Sets `order` to the indices of `times` in stable time order, using a
// least-significant-digit radix sort. All `times` must be in `range`.
void SortByTime(std::span<const Ticks> times, TimeRange range,
                Buffer<uint32_t>& order) {
  constexpr int kMaxDigitBits = 11;
  auto& [keys, sorted_keys] = GetThreadSortScratch();
  keys.resize(times.size());
  sorted_keys.resize(times.size());
  for (size_t i = 0; i < times.size(); ++i)
    keys[i] = (times[i] - range.first) << kIndexBits | i;
  const int time_bits =
      static_cast<int>(std::bit_width(range.last - range.first));
  const int pass_count = (time_bits + kMaxDigitBits - 1) / kMaxDigitBits;
  for (int pass = 0; pass < pass_count; ++pass) {
    const int digit_bits = (time_bits + pass_count - 1) / pass_count;
    const int shift = kIndexBits + pass * digit_bits;
    const uint64_t mask = (uint64_t{1} << digit_bits) - 1;
    std::array<uint32_t, 1 << kMaxDigitBits> bucket_offsets;
    std::ranges::fill_n(bucket_offsets.begin(), mask + 1, 0);
    for (const uint64_t key : keys) ++bucket_offsets[key >> shift & mask];
    std::exclusive_scan(bucket_offsets.begin(),
                        bucket_offsets.begin() + mask + 1,
                        bucket_offsets.begin(), uint32_t{0});
    uint64_t* __restrict sorted = sorted_keys.data();
    for (const uint64_t key : keys)
      sorted[bucket_offsets[key >> shift & mask]++] = key;
    keys.swap(sorted_keys);
  }
  order.resize(keys.size());
  for (size_t i = 0; i < keys.size(); ++i)
    order[i] = keys[i] & ((1 << kIndexBits) - 1);
}

class TimeOrderReader final : public RecordReader {
 public:
  TimeOrderReader(std::shared_ptr<const RecordScan> scan,
                  RecordScan::TrackRanges track_ranges,
                  std::unique_ptr<SortBatchSource> source, TimeRange part_range,
                  uint64_t skip_count)
      : scan_(std::move(scan)),
        track_ranges_(track_ranges),
        source_(std::move(source)),
        remaining_range_(part_range),
        target_size_(source_->target_size()),
        position_{RecordScan::kRecordsPhase, part_range.first, skip_count},
        progress_(scan_->initial_progress) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    if (IsBatchDelivered()) {
      if (remaining_range_.empty()) return false;
      RETURN_IF_ERROR(LoadBatch());
    }
    page.records.Truncate(0);
    if (single_tick_reader_ == nullptr) {
      delivered_count_ += AppendWithinLimits(
          batch_.records,
          std::span<const uint32_t>(order_).subspan(delivered_count_), limits,
          page.records);
    } else {
      ASSIGN_OR_RETURN(const bool has_more,
                       single_tick_reader_->Next(limits, page));
      if (!has_more) single_tick_reader_ = nullptr;
    }
    AdvancePosition(page.records.times());
    if (IsBatchDelivered() && !remaining_range_.empty())
      position_ = {position_.phase, remaining_range_.first, 0};
    page.next = position_;
    page.progress = progress_;
    page.progress.time.current = position_.resume_key;
    return true;
  }

 private:
  bool IsBatchDelivered() const {
    return delivered_count_ == order_.size() && single_tick_reader_ == nullptr;
  }

  void AdvancePosition(std::span<const Ticks> times) {
    if (times.empty()) return;
    if (times.back() != position_.resume_key)
      position_ = {position_.phase, times.back(), 0};
    position_.skip_count +=
        times.end() - std::ranges::lower_bound(times, times.back());
  }

  // Estimates the first batch's duration from the average record density.
  // LoadBatch() adapts it afterwards.
  Ticks EstimateBatchTicks() const {
    const absl::uint128 ticks =
        absl::uint128(scan_->chunk_extent.last - scan_->chunk_extent.first) *
        target_size_ * scan_->track_ranges.size() / track_ranges_.size() /
        scan_->record_count;
    return static_cast<Ticks>(
        std::clamp<absl::uint128>(ticks, 1, kMaxBatchTicks));
  }

  absl::Status LoadBatch() {
    // Only the first batch can contain records that a previous reader
    // delivered.
    const uint64_t skip_count = remaining_range_.first == position_.resume_key
                                    ? position_.skip_count
                                    : 0;
    RETURN_IF_ERROR(FillNextBatch(skip_count));
    SortByTime(batch_.records.times(), batch_.range, order_);
    delivered_count_ = std::min<uint64_t>(skip_count, order_.size());
    if (batch_.next_times.empty()) {
      remaining_range_ = {};
    } else {
      remaining_range_.first =
          std::max(remaining_range_.first, batch_.next_times.first);
    }
    progress_.bytes.current =
        std::max(progress_.bytes.current, batch_.bytes_done);
    AdaptBatchTicks();
    return absl::OkStatus();
  }

  // Fills `batch_` from the start of `remaining_range_`, reducing
  // `batch_ticks_` until the records fit.
  absl::Status FillNextBatch(uint64_t skip_count) {
    const auto [first, last] = remaining_range_;
    while (true) {
      batch_.range = {first, first + std::min(batch_ticks_ - 1, last - first)};
      ClearBatch();
      ASSIGN_OR_RETURN(const bool fits, source_->FillBatch(batch_));
      if (fits) return absl::OkStatus();
      if (batch_.range.last == first) break;
      batch_ticks_ = std::max<Ticks>(1, (batch_.range.last - first) / 8);
    }
    StartSingleTickReader(skip_count);
    return absl::OkStatus();
  }

  // Scales `batch_ticks_`, by at most 4, so that the next batch has about
  // `target_size_` records.
  void AdaptBatchTicks() {
    constexpr size_t kFull = 64;  // The fixed-point fill ratio 1.
    const size_t fill_ratio =
        std::max(kFull / 4, kFull * order_.size() / target_size_);
    Ticks ticks = batch_ticks_ * kFull / fill_ratio;
    if (order_.size() < target_size_ / 2) ++ticks;
    batch_ticks_ = std::clamp<Ticks>(ticks, 1, kMaxBatchTicks);
  }

  void ClearBatch() {
    batch_.records.Truncate(0);
    batch_.next_times = {};
    batch_.bytes_done = 0;
  }

  // Handles a single tick with too many records for a batch. Within one tick,
  // time order equals chunk order, so no sort is needed.
  void StartSingleTickReader(uint64_t skip_count) {
    single_tick_reader_ = CreateChunkOrderReader(
        scan_, batch_.range, track_ranges_.front().chunks.first_number(),
        track_ranges_.back().chunks.end_number(), skip_count);
    ClearBatch();
    if (batch_.range.last < remaining_range_.last)
      batch_.UpdateNextTime(batch_.range.last + 1);
  }

  const std::shared_ptr<const RecordScan> scan_;
  const RecordScan::TrackRanges track_ranges_;
  const std::unique_ptr<SortBatchSource> source_;
  TimeRange remaining_range_;  // The time range not yet loaded.
  const size_t target_size_;   // Records per batch.
  Ticks batch_ticks_ = EstimateBatchTicks();
  SortBatch batch_;
  Buffer<uint32_t> order_;
  size_t delivered_count_ = 0;  // Index into `order_`.
  std::unique_ptr<RecordReader> single_tick_reader_;
  Position position_;
  Progress progress_;
};

}  // namespace

std::unique_ptr<RecordReader> CreateSortBatchReader(
    std::shared_ptr<const RecordScan> scan,
    RecordScan::TrackRanges track_ranges,
    std::unique_ptr<SortBatchSource> source, TimeRange part_range,
    uint64_t skip_count) {
  return std::make_unique<TimeOrderReader>(
      std::move(scan), track_ranges, std::move(source), part_range, skip_count);
}

uint64_t EstimateTimeOrderBytes(const RecordScan& scan) {
  constexpr uint64_t kBytesPerRecord = 40;
  if (scan.uses_merge_groups) return EstimateMergeGroupBytes(scan);
  return kBytesPerRecord *
         std::min(scan.GetChunkSetCapacity(), scan.record_count);
}

std::unique_ptr<RecordReader> CreateTimeOrderReader(
    const std::shared_ptr<const RecordScan>& scan, TimeRange part_range,
    uint64_t skip_count) {
  std::unique_ptr<SortBatchSource> source =
      scan->uses_merge_groups ? CreateMergeGroupSource(scan, part_range.last)
                              : CreatePerTrackChunkSource(*scan);
  return CreateSortBatchReader(scan, scan->track_ranges, std::move(source),
                               part_range, skip_count);
}

}  // namespace traceq
