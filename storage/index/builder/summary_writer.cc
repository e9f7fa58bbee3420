#include "storage/index/builder/summary_writer.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include "absl/numeric/int128.h"
#include "storage/index/aggregate/counts.h"

namespace traceq {
namespace {

// Minimum event counts per aggregate slot. In order: between two chunks that
// store a snapshot, in a track for its summary to be written at all, and
// between two checkpoints.
constexpr SummaryArray<uint64_t> kMinEventsPerSnapshotSlot = {
    {64, 256, 64, 64}};
constexpr uint64_t kMinEventsPerSlot = 32;
constexpr uint64_t kMinEventsPerCheckpointValue = 12;

}  // namespace

template <typename Visitor>
void SummaryWriter::ForEachCompleteTable(Visitor visit) {
  visit(accumulator_.table<RegionTable>());
  if (accumulator_.has_paths()) visit(accumulator_.table<PathTable>());
  visit(count_table_);
  if (has_channels()) visit(channel_table_);
}

template <typename SummaryTable>
std::vector<typename SummaryTable::Value> SummaryWriter::GetCurrentAggregates(
    const SummaryTable& table) {
  if constexpr (FrameTable<SummaryTable>) {
    return accumulator_.GetAggregatesAt<SummaryTable>(latest_time_);
  } else {
    return std::ranges::to<std::vector>(table.aggregates());
  }
}

void SummaryWriter::Add(Chunk& chunk, ChunkEntry& entry,
                        OnMismatchedLeave on_mismatched_leave) {
  StoreSnapshots(chunk, entry);
  const RecordBatch& records = chunk.records;
  entry.checkpoint_level = ChooseCheckpointLevel(entry);
  size_t replayed_count = 0;
  if (entry.checkpoint_level != ChunkEntry::kNoCheckpoints) {
    replayed_count =
        AddCheckpoints(records, entry.checkpoint_level, on_mismatched_leave);
  }
  accumulator_.Replay(records, replayed_count, records.size(),
                      on_mismatched_leave);
  AddCounts(records, count_table_);
  if (has_channels()) AddChannelCounts(records, channel_table_);
  entry.receives_complete_time =
      pending_receives_.Add(records, entry.prefix_max_time);
  event_count_ += records.size();
  latest_time_ = entry.prefix_max_time;
}

void SummaryWriter::StoreSnapshots(Chunk& chunk, ChunkEntry& entry) {
  ForEachCompleteTable([&]<typename SummaryTable>(const SummaryTable& table) {
    constexpr Summary kSummary = SummaryTable::kSummary;
    const uint64_t new_event_count =
        event_count_ - event_count_at_snapshot_[kSummary];
    if (new_event_count < kMinEventsPerSnapshotSlot[kSummary] * table.size()) {
      return;
    }
    chunk.SetSnapshot<SummaryTable>(GetCurrentAggregates(table));
    entry.summary_bits |= ChunkEntry::GetSummaryBit(kSummary);
    event_count_at_snapshot_[kSummary] = event_count_;
  });
}

size_t SummaryWriter::AddCheckpoints(const RecordBatch& records, uint64_t level,
                                     OnMismatchedLeave on_mismatched_leave) {
  const std::span<const Ticks> times = records.times();
  const Ticks interval_mask = (Ticks{1} << level) - 1;
  size_t replayed_count = 0;
  // The tick before the next aligned tick.
  Ticks interval_last_tick = latest_time_ | interval_mask;
  while (interval_last_tick < times.back()) {
    const size_t next_index =
        std::ranges::upper_bound(times.subspan(replayed_count),
                                 interval_last_tick) -
        times.begin();
    accumulator_.Replay(records, replayed_count, next_index,
                        on_mismatched_leave);
    replayed_count = next_index;
    Ticks previous_time = latest_time_;
    if (next_index > 0) {
      previous_time = std::max(previous_time, times[next_index - 1]);
    }
    const Ticks next_time = times[next_index];
    accumulator_.AccumulateExclusiveTime(previous_time);
    checkpoint_writer_.Add(previous_time, next_time,
                           accumulator_.innermost_slot(),
                           accumulator_.table<RegionTable>());
    interval_last_tick = next_time | interval_mask;
  }
  return replayed_count;
}

// Returns log2 of the tick interval between the checkpoints in the chunk, or
// ChunkEntry::kNoCheckpoints.
uint64_t SummaryWriter::ChooseCheckpointLevel(const ChunkEntry& entry) {
  const size_t slot_count = accumulator_.table<RegionTable>().size();
  const bool has_frames = slot_count > 1;
  const bool has_enough_events =
      event_count_ >=
      std::max(2 * chunk_capacity_, kMinEventsPerSlot * slot_count);
  const bool is_within_budget =
      checkpoint_writer_.values_written() * kMinEventsPerCheckpointValue <=
      2 * event_count_;
  if (!entry.is_sorted || !has_frames || !has_enough_events ||
      !is_within_budget) {
    return ChunkEntry::kNoCheckpoints;
  }
  const uint64_t events_per_checkpoint =
      std::max(chunk_capacity_ / 64, kMinEventsPerCheckpointValue * slot_count);
  const absl::uint128 chunk_ticks = entry.prefix_max_time - latest_time_;
  const absl::uint128 interval_ticks =
      chunk_ticks * events_per_checkpoint / entry.record_count;
  return std::bit_width(
      static_cast<Ticks>(std::min<absl::uint128>(interval_ticks, ~Ticks{0})));
}

std::vector<CheckpointPage> SummaryWriter::Finish(TrackEntry& track) {
  ForEachCompleteTable([&]<typename SummaryTable>(const SummaryTable& table) {
    if (track.chunk_count <= 2 ||
        event_count_ < kMinEventsPerSlot * table.size()) {
      return;
    }
    track.summaries[SummaryTable::kSummary] =
        file_.WriteUncompressed([&](ByteWriter& out) {
          table.EncodeTo(GetCurrentAggregates(table), out);
        });
  });
  return checkpoint_writer_.Finish();
}

}  // namespace traceq
