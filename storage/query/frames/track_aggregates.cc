#include "storage/query/frames/track_aggregates.h"

#include <concepts>
#include <utility>
#include <vector>

#include "storage/base/buffer.h"
#include "storage/base/status_macros.h"
#include "storage/index/aggregate/channels.h"
#include "storage/index/aggregate/counts.h"
#include "storage/query/frames/frame_cursor.h"
#include "storage/query/frames/frame_walker.h"

namespace traceq {
namespace {

// Adds the counts of the `records` in `range` to `table`. `entry` describes
// their chunk.
void AddCountsInRange(const ChunkEntry& entry, const RecordBatch& records,
                      TimeRange range, CountTable& table) {
  if (range.ContainsRange(entry.times)) {
    AddCounts(records, table);
    return;
  }
  static const KindSet kCountedKinds = GetCountedKinds();
  // Branch-free, because the kinds of adjacent records are unpredictable.
  Buffer<uint32_t> selected_indices(records.size());
  size_t selected_count = 0;
  for (uint32_t i = 0; i < records.size(); ++i) {
    selected_indices[selected_count] = i;
    selected_count += static_cast<size_t>(kCountedKinds[records.kinds()[i]]) &
                      static_cast<size_t>(range.Contains(records.times()[i]));
  }
  selected_indices.resize(selected_count);
  RecordBatch selected_records;
  selected_records.AppendFrom(records, selected_indices);
  AddCounts(selected_records, table);
}

// Adds the counts of the records of `chunks` in `range` to `table`.
absl::Status ScanCounts(const Index& index, const ChunkRange& chunks,
                        TimeRange range, QueryContext& context,
                        CountTable& table) {
  for (const ChunkEntry& entry : chunks) {
    if (entry.suffix_min_time > range.last) break;
    if (!range.Overlaps(entry.times)) continue;
    ASSIGN_OR_RETURN(const auto chunk, context.ReadChunk(index, entry));
    AddCountsInRange(entry, chunk->records, range, table);
  }
  return absl::OkStatus();
}

// Sets the aggregates of `table`, which has the slots of the track's summary,
// to the counts through tick `last`. Requires `last` < `track.times.last`.
absl::Status LoadCountsThrough(const Index& index, const TrackEntry& track,
                               Ticks last, QueryContext& context,
                               CountTable& table) {
  ChunkIterator entry = index.GetChunks(track).FindAfter(last);
  entry.RewindToSnapshot(Summary::kCounts);
  ASSIGN_OR_RETURN(const auto chunk, context.ReadChunk(index, *entry));
  table.SetAggregates(chunk->GetSnapshot<CountTable>());
  AddCountsInRange(*entry, chunk->records, {0, last}, table);
  entry.Next();
  return ScanCounts(index, entry.GetRemaining(), {0, last}, context, table);
}

absl::StatusOr<CountTable> AggregateCounts(const Index& index,
                                           const TrackEntry& track,
                                           TimeRange range,
                                           QueryContext& context) {
  CountTable table;
  if (!ShouldUseSummary(index, track, Summary::kCounts, range)) {
    RETURN_IF_ERROR(ScanCounts(index, index.GetChunks(track, range), range,
                               context, table));
    return table;
  }
  ASSIGN_OR_RETURN(table, index.ReadAggregateTable<CountTable>(track));
  if (range.last < track.times.last)
    RETURN_IF_ERROR(
        LoadCountsThrough(index, track, range.last, context, table));
  if (range.first <= track.times.first) return table;
  const std::vector end_counts(std::from_range, table.aggregates());
  RETURN_IF_ERROR(
      LoadCountsThrough(index, track, range.first - 1, context, table));
  const std::vector start_counts(std::from_range, table.aggregates());
  table.SetAggregates(end_counts);
  table.Subtract(start_counts);
  return table;
}

template <typename Table>
absl::StatusOr<Table> AggregateFrames(const Index& index,
                                      const TrackEntry& track, TimeRange range,
                                      QueryContext& context) {
  FrameCursor<Table> cursor(index, track, range, context);
  RETURN_IF_ERROR(cursor.Open());
  ASSIGN_OR_RETURN(const std::vector<FrameAggregate> start_aggregates,
                   cursor.GetAggregatesBefore(range.first));
  ASSIGN_OR_RETURN(const std::vector<FrameAggregate> end_aggregates,
                   cursor.GetAggregatesThrough(range.last));
  Table table = std::move(cursor.table());
  table.SetAggregates(end_aggregates);
  table.Subtract(start_aggregates);
  return table;
}

}  // namespace

template <typename Table>
absl::StatusOr<Table> AggregateTrack(const Index& index,
                                     const TrackEntry& track, TimeRange range,
                                     QueryContext& context) {
  if (!range.Overlaps(track.times)) return Table();
  if constexpr (std::same_as<Table, CountTable>) {
    return AggregateCounts(index, track, range, context);
  } else {
    return AggregateFrames<Table>(index, track, range, context);
  }
}

template absl::StatusOr<RegionTable> AggregateTrack(const Index&,
                                                    const TrackEntry&,
                                                    TimeRange, QueryContext&);
template absl::StatusOr<PathTable> AggregateTrack(const Index&,
                                                  const TrackEntry&, TimeRange,
                                                  QueryContext&);
template absl::StatusOr<CountTable> AggregateTrack(const Index&,
                                                   const TrackEntry&, TimeRange,
                                                   QueryContext&);

absl::StatusOr<ChannelTable> CountChannels(const Index& index,
                                           const TrackEntry& track, Ticks end,
                                           QueryContext& context) {
  ChannelTable table;
  if (end <= track.times.first) return table;
  const ChunkRange chunks = index.GetChunks(track);
  const ChunkIterator last_entry = chunks.FindAfterOrLast(end - 1);
  ChunkIterator entry = chunks.begin();
  if (track.HasSummary(Summary::kChannels)) {
    ASSIGN_OR_RETURN(table, index.ReadAggregateTable<ChannelTable>(track));
    entry = last_entry;
    entry.RewindToSnapshot(Summary::kChannels);
  }
  ASSIGN_OR_RETURN(auto chunk, context.ReadChunk(index, *entry));
  table.SetAggregates(chunk->GetSnapshot<ChannelTable>());
  while (entry.number() != last_entry.number()) {
    AddChannelCounts(chunk->records, table);
    entry.Next();
    ASSIGN_OR_RETURN(chunk, context.ReadChunk(index, *entry));
  }
  RecordBatch records_before_end;
  records_before_end.AppendRange(
      chunk->records, 0, CountRecordsBefore(*entry, chunk->records, end));
  AddChannelCounts(records_before_end, table);
  return table;
}

}  // namespace traceq
