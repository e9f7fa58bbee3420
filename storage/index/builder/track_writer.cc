#include "storage/index/builder/track_writer.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

// The buffers that one thread reuses from track to track. Without them, a short
// track would spend much of its time on reallocation.
struct TrackScratch {
  RecordBatch recycled_batch;  // From the last track that finished.
  RecordBatch remainder;       // Empty except during Drain().
};

TrackScratch& GetTrackScratch() {
  thread_local TrackScratch scratch;
  return scratch;
}

// Returns the record count of the next chunk: at least half of `times`, ending
// at the most aligned tick in the second half.
size_t ChooseSplitIndex(std::span<const Ticks> times) {
  const size_t middle = times.size() / 2;
  if (times[middle] >= times.back()) return times.size();
  const Ticks boundary = FindMostAlignedTick(times[middle], times.back());
  const auto split =
      std::ranges::find_if(times.subspan(middle),
                           [boundary](Ticks time) { return time >= boundary; });
  return split - times.begin();
}

// Counts the timestamps that are smaller than their predecessor.
TRACEQ_VECTORIZED size_t CountTimeReversals(std::span<const Ticks> times) {
  size_t reversal_count = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    reversal_count += times[i] < times[i - 1] ? 1 : 0;
  }
  return reversal_count;
}

BlockHandle CompressAndWriteChunk(const Chunk& chunk, BlockWriter& file) {
  return file.Write([&](ByteWriter& out) { chunk.EncodeTo(out); });
}

}  // namespace

TrackWriter::TrackWriter(IndexBuildState& state, Stream stream,
                         LocationId location)
    : TrackSink(state.chunk_capacity),
      state_(state),
      track_{.stream = stream, .location = location},
      resolver_(state.definitions, state.ranks, location, anomalies_),
      series_writer_(state.definitions, location, state.chunk_capacity,
                     state.file, anomalies_) {
  std::swap(batch(), GetTrackScratch().recycled_batch);
}

TrackWriter::~TrackWriter() {
  if (is_finished_) return;
  compression_tasks_.Wait();  // The tasks refer to `chunks_`.
  state_.file.RecordFailure(absl::InternalError(absl::StrCat(
      "the importer did not finish the track of location ", track_.location)));
}

void TrackWriter::Finish() {
  if (!batch().empty()) WriteChunk(/*is_last=*/true);
  std::swap(batch(), GetTrackScratch().recycled_batch);
  compression_tasks_.Wait();
  is_finished_ = true;
  if (chunks_.empty()) return;
  CompleteChunkEntries();
  series_writer_.Finish();
  track_.chunk_count = chunks_.size();
  if (frame_tracker_) frame_tracker_->Finish(track_);
  AddToManifest();
}

void TrackWriter::Drain() {
  RecordBatch& remainder = GetTrackScratch().remainder;
  const size_t split_index = ChooseSplitIndex(batch().times());
  remainder.AppendRange(batch(), split_index, batch().size());
  batch().Truncate(split_index);
  WriteChunk(/*is_last=*/false);
  std::swap(batch(), remainder);
}

void TrackWriter::WriteChunk(bool is_last) {
  if (state_.file.failed()) {
    batch().Truncate(0);
    return;
  }
  ChunkEntry& entry = chunks_.emplace_back(CreateChunkEntry(batch()));
  Chunk chunk = {.records = std::move(batch())};
  if (track_.stream != Stream::kDefinitions) resolver_.Resolve(chunk.records);
  if (track_.stream == Stream::kEvents) {
    if (!frame_tracker_) {
      frame_tracker_.emplace(state_, track_.location,
                             /*is_single_chunk=*/is_last, anomalies_);
    }
    frame_tracker_->Add(chunk, entry);
    series_writer_.Add(chunk.records);
  }
  // Queue up to two chunks per idle thread, so that it never waits for work.
  if (state_.queued_chunk_count < 2 * GetIdleThreadCount()) {
    ++state_.queued_chunk_count;
    compression_tasks_.Run([&entry, &state = state_, chunk = std::move(chunk)] {
      entry.block = CompressAndWriteChunk(chunk, state.file);
      --state.queued_chunk_count;
    });
    batch() = RecordBatch();
    return;
  }
  entry.block = CompressAndWriteChunk(chunk, state_.file);
  batch() = std::move(chunk.records);
  batch().Truncate(0);
}

ChunkEntry TrackWriter::CreateChunkEntry(const RecordBatch& records) {
  const std::span<const Ticks> times = records.times();
  ChunkEntry entry = {.times = {times.front(), times.back()},
                      .record_count = times.size()};
  const size_t reversal_count = CountTimeReversals(times);
  entry.is_sorted = reversal_count == 0;
  if (reversal_count > 0) {
    for (const Ticks time : times) entry.times.ExtendTo({time, time});
  }
  if (track_.stream == Stream::kEvents) {
    if (times.front() < previous_time_) {
      anomalies_.RecordAnomalyAt(Anomaly::kTimeRunsBackwards, times.front());
    }
    if (reversal_count > 0) {
      anomalies_.RecordAnomalyAt(Anomaly::kTimeRunsBackwards,
                                 *std::ranges::is_sorted_until(times),
                                 reversal_count);
    }
  }
  previous_time_ = times.back();
  for (const Table& table : records.tables()) {
    if (table.row_count == 0) continue;
    entry.kind_bits |= ChunkEntry::GetKindBit(table.kind);
    kind_counts_[table.kind] += table.row_count;
  }
  track_.record_count += entry.record_count;
  track_.times.ExtendTo(entry.times);
  entry.prefix_max_time = track_.times.last;
  return entry;
}

void TrackWriter::CompleteChunkEntries() {
  Ticks earliest_time = ~Ticks{0};
  for (ChunkEntry& chunk : std::views::reverse(chunks_)) {
    earliest_time = std::min(earliest_time, chunk.times.first);
    chunk.suffix_min_time = earliest_time;
  }
  uint64_t total_bytes = 0;
  for (ChunkEntry& chunk : chunks_) {
    chunk.preceding_bytes = total_bytes;
    total_bytes += chunk.block.size_bytes;
  }
}

void TrackWriter::AddToManifest() {
  const MutexLock lock(state_.mutex);
  Manifest& manifest = state_.manifest;
  track_.first_chunk = manifest.chunks.size();
  manifest.tracks.push_back(track_);
  manifest.chunks.append_range(chunks_);
  series_writer_.AddToManifest(manifest);
  for (const auto& [kind, count] : kind_counts_) {
    manifest.kind_counts[kind] += count;
  }
  anomalies_.MergeInto(manifest.anomalies, track_.location);
}

}  // namespace traceq
