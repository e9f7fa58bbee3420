#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "storage/base/status_macros.h"
#include "storage/query/records/sort_batch_source.h"

namespace traceq {
namespace {

// Keeps the last chunk read of each track.
class PerTrackChunkLoader {
 public:
  PerTrackChunkLoader(const Index& index, CachePolicy cache_policy,
                      size_t track_count)
      : index_(index), cache_policy_(cache_policy), track_count_(track_count) {}

  absl::StatusOr<const Chunk*> LoadChunk(size_t track_index,
                                         const ChunkIterator& entry) {
    // Allocated on first use, because a plan has many parts that wait.
    retained_chunks_.resize(track_count_);
    RetainedChunk& retained = retained_chunks_[track_index];
    if (retained.number != entry.number()) {
      ASSIGN_OR_RETURN(retained.chunk, index_.ReadChunk(*entry, cache_policy_));
      retained.number = entry.number();
    }
    return retained.chunk.get();
  }

 private:
  struct RetainedChunk {
    ChunkNumber number = kMaxChunkNumber;
    std::shared_ptr<const Chunk> chunk;
  };

  const Index& index_;
  const CachePolicy cache_policy_;
  const size_t track_count_;
  std::vector<RetainedChunk> retained_chunks_;
};

// Decodes every chunk into the same buffers.
class SingleChunkLoader {
 public:
  explicit SingleChunkLoader(const Index& index) : index_(index) {}

  absl::StatusOr<const Chunk*> LoadChunk(size_t /*track_index*/,
                                         const ChunkIterator& entry) {
    RETURN_IF_ERROR(index_.ReadChunkInto(*entry, chunk_));
    return &chunk_;
  }

 private:
  const Index& index_;
  Chunk chunk_;
};

// Updates `batch.next_times` with the chunk's records after `batch.range`.
void UpdateNextTimeFromRecords(const ChunkEntry& entry,
                               std::span<const Ticks> times, SortBatch& batch) {
  if (entry.times.last <= batch.range.last) return;
  if (entry.is_sorted) {
    // The search omits the last time, which is known to be after the range.
    batch.UpdateNextTime(*std::ranges::upper_bound(
        times.begin(), times.end() - 1, batch.range.last));
    return;
  }
  for (const Ticks time : times) {
    if (time > batch.range.last) batch.UpdateNextTime(time);
  }
}

// Updates the progress and `next_times` of `batch` with the chunks of a track
// that are outside `batch_chunks`.
void UpdateFromOtherChunks(const ChunkRange& track_chunks,
                           const ChunkRange& batch_chunks, SortBatch& batch) {
  batch.bytes_done += track_chunks.GetBytesBefore(batch_chunks.first_number());
  const ChunkIterator following =
      track_chunks.Slice(batch_chunks.end_number(), kMaxChunkNumber).begin();
  if (following.Valid()) batch.UpdateNextTime(following->suffix_min_time);
}

// Fills sort batches directly from the decoded chunks of each track.
template <typename ChunkLoader>
class ChunkSource final : public SortBatchSource {
 public:
  ChunkSource(const RecordScan& scan, RecordScan::TrackRanges track_ranges,
              size_t target_size, ChunkLoader loader)
      : filter_(scan.filter),
        track_ranges_(track_ranges),
        target_size_(target_size),
        loader_(std::move(loader)) {}

  size_t target_size() const override { return target_size_; }

  absl::StatusOr<bool> FillBatch(SortBatch& batch) override {
    const TimeRange range = batch.range;
    // Bounds the work for a batch in which few records match.
    const size_t max_scanned_count = 64 * target_size_;
    size_t scanned_count = 0;
    for (size_t i = 0; i < track_ranges_.size(); ++i) {
      const ChunkRange chunks = track_ranges_[i].chunks.SliceByTime(range);
      UpdateFromOtherChunks(track_ranges_[i].chunks, chunks, batch);
      for (ChunkIterator entry = chunks.begin(); entry.Valid(); entry.Next()) {
        if (!filter_.MayMatch(*entry, range)) {
          if (entry->times.last > range.last)
            batch.UpdateNextTime(std::max(entry->times.first, range.last + 1));
          continue;
        }
        RETURN_IF_ERROR(AppendFromChunk(i, entry, batch));
        if (batch.IsOverfull(target_size_)) return false;
        if (range.ContainsRange(entry->times))
          scanned_count += entry->record_count;
        if (scanned_count > max_scanned_count && range.first < range.last)
          return false;
      }
    }
    return true;
  }

 private:
  absl::Status AppendFromChunk(size_t track_index, const ChunkIterator& entry,
                               SortBatch& batch) {
    ASSIGN_OR_RETURN(const Chunk* chunk, loader_.LoadChunk(track_index, entry));
    const RecordBatch& records = chunk->records;
    filter_.SelectRecords(*entry, records, batch.range, selected_indices_);
    batch.records.AppendFrom(records, selected_indices_);
    batch.records.locations().resize(
        batch.records.size(), track_ranges_[track_index].track->location);
    UpdateNextTimeFromRecords(*entry, records.times(), batch);
    return absl::OkStatus();
  }

  const RecordFilter& filter_;
  const RecordScan::TrackRanges track_ranges_;
  const size_t target_size_;
  ChunkLoader loader_;
  Buffer<uint32_t> selected_indices_;
};

}  // namespace

std::unique_ptr<SortBatchSource> CreatePerTrackChunkSource(
    const RecordScan& scan) {
  const size_t track_count = scan.track_ranges.size();
  return std::make_unique<ChunkSource<PerTrackChunkLoader>>(
      scan, scan.track_ranges, ChooseSortBatchSize(track_count),
      PerTrackChunkLoader(scan.index, scan.cache_policy, track_count));
}

std::unique_ptr<SortBatchSource> CreateSingleChunkSource(
    const RecordScan& scan, RecordScan::TrackRanges track_ranges) {
  // A batch spans several chunks per track, because the chunks at its
  // boundaries are decoded twice.
  constexpr size_t kChunksPerTrack = 4;
  constexpr size_t kMaxTargetSize = size_t{1} << 17;
  const size_t target_size =
      std::min(kMaxTargetSize, kChunksPerTrack * track_ranges.size() *
                                   scan.index.chunk_capacity());
  return std::make_unique<ChunkSource<SingleChunkLoader>>(
      scan, track_ranges, target_size, SingleChunkLoader(scan.index));
}

}  // namespace traceq
