#include "storage/query/records/events.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "storage/query/frames/open_frames.h"
#include "storage/query/records/record_scan.h"

namespace traceq {
namespace {

using SharedScan = std::shared_ptr<const RecordScan>;

// Returns the kinds of `query` that occur in its stream.
KindSet SelectPresentKinds(const Index& index, const EventQuery& query) {
  KindSet kinds;
  for (size_t kind = 0; kind < kStoredKindCount; ++kind) {
    kinds[kind] = query.kinds[kind] && kKinds[kind].stream == query.stream &&
                  index.GetRecordCount(kind) > 0;
  }
  return kinds;
}

SharedScan PlanScan(const Index& index, const EventQuery& query,
                    std::span<const TrackEntry* const> tracks) {
  RecordScan scan = {
      .index = index,
      .filter = RecordFilter(SelectPresentKinds(index, query), query.regions),
      .records_per_part = query.records_per_part};
  uint64_t total_bytes = 0;
  for (const TrackEntry* track : tracks) {
    const ChunkRange chunks = index.GetChunks(*track, query.selection.range);
    if (chunks.empty()) continue;
    scan.track_ranges.push_back({track, chunks, total_bytes});
    total_bytes += chunks.GetStoredBytes();
    for (const ChunkEntry& chunk : chunks) {
      scan.chunk_extent.ExtendTo(chunk.times);
      scan.record_count += chunk.record_count;
    }
  }
  scan.range = scan.chunk_extent.Intersect(query.selection.range);
  scan.initial_progress = ComputeProgress(scan.range, 0, total_bytes);
  scan.cache_policy = index.ChooseCachePolicy(scan.record_count);
  scan.uses_merge_groups = scan.track_ranges.size() > query.max_merge_width;
  return std::make_shared<const RecordScan>(std::move(scan));
}

// Each time-ordered part may decode one chunk per track again, and keeps those
// chunks in memory while it is read, so a scan of many tracks is not split.
bool ShouldSplitByTime(const RecordScan& scan) {
  const size_t chunk_set_capacity = scan.GetChunkSetCapacity();
  const size_t max_chunk_set_capacity =
      std::max<size_t>(8 * scan.records_per_part, 1 << 10);
  return !scan.may_stop_early() && scan.record_count > 2 * chunk_set_capacity &&
         chunk_set_capacity <= max_chunk_set_capacity;
}

// Returns the sorted (first time, record count) of the chunks that start in
// `range`, after its first tick.
std::vector<std::pair<Ticks, uint64_t>> ListChunkStarts(const RecordScan& scan,
                                                        TimeRange range) {
  std::vector<std::pair<Ticks, uint64_t>> chunk_starts;
  for (const RecordScan::TrackRange& track_range : scan.track_ranges) {
    for (const ChunkEntry& chunk : track_range.chunks) {
      if (chunk.times.first > range.first && chunk.times.first <= range.last)
        chunk_starts.emplace_back(chunk.times.first, chunk.record_count);
    }
  }
  std::ranges::sort(chunk_starts);
  return chunk_starts;
}

// Returns the first tick of each part of `range` except the first. These ticks
// are aligned, as the starts of most chunks are, so that those chunks are read
// only once.
std::vector<Ticks> ChooseSplitTimes(const RecordScan& scan, TimeRange range) {
  std::vector<Ticks> split_times;
  if (!ShouldSplitByTime(scan)) return split_times;
  const uint64_t min_part_records =
      std::max(scan.records_per_part, 2 * scan.GetChunkSetCapacity());
  uint64_t record_count = 0;
  Ticks min_split_time = range.first;
  for (const auto& [time, chunk_record_count] : ListChunkStarts(scan, range)) {
    if (record_count < min_part_records) min_split_time = time;
    record_count += chunk_record_count;
    if (record_count < 2 * min_part_records || time == min_split_time) continue;
    split_times.push_back(FindMostAlignedTick(min_split_time, time));
    record_count = 0;
  }
  return split_times;
}

void AddTimeOrderParts(const SharedScan& scan, Position start,
                       QueryResult& result) {
  TimeRange remaining_range =
      scan->range.Intersect({start.resume_key, ~Ticks{0}});
  uint64_t skip_count =
      remaining_range.first == start.resume_key ? start.skip_count : 0;
  for (const Ticks split_time : ChooseSplitTimes(*scan, remaining_range)) {
    result.parts.push_back(CreateTimeOrderReader(
        scan, {remaining_range.first, split_time - 1}, skip_count));
    remaining_range.first = split_time;
    skip_count = 0;
  }
  result.parts.push_back(
      CreateTimeOrderReader(scan, remaining_range, skip_count));
}

// Returns the first chunk of each part except the first, which starts at
// `first_chunk`.
std::vector<ChunkNumber> ChooseSplitChunks(const RecordScan& scan,
                                           ChunkNumber first_chunk) {
  std::vector<ChunkNumber> split_chunks;
  if (scan.may_stop_early()) return split_chunks;
  uint64_t record_count = 0;
  for (const RecordScan::TrackRange& track_range : scan.track_ranges) {
    const ChunkRange chunks =
        track_range.chunks.Slice(first_chunk, kMaxChunkNumber);
    for (ChunkIterator entry = chunks.begin(); entry.Valid(); entry.Next()) {
      record_count += entry->record_count;
      if (record_count < scan.records_per_part) continue;
      split_chunks.push_back(entry.number() + 1);
      record_count = 0;
    }
  }
  return split_chunks;
}

void AddChunkOrderParts(const SharedScan& scan, Position start,
                        QueryResult& result) {
  ChunkNumber first_chunk{start.resume_key};
  uint64_t skip_count = start.skip_count;
  for (const ChunkNumber split_chunk : ChooseSplitChunks(*scan, first_chunk)) {
    result.parts.push_back(CreateChunkOrderReader(
        scan, scan->range, first_chunk, split_chunk, skip_count));
    first_chunk = split_chunk;
    skip_count = 0;
  }
  result.parts.push_back(CreateChunkOrderReader(scan, scan->range, first_chunk,
                                                kMaxChunkNumber, skip_count));
}

}  // namespace

QueryResult QueryEvents(const Index& index, const EventQuery& query,
                        Position start) {
  const std::vector<const TrackEntry*> tracks =
      query.selection.GetTracks(index, query.stream);
  const SharedScan scan = PlanScan(index, query, tracks);
  QueryResult result;
  result.kinds = scan->filter.kinds();
  result.kinds[kinds::kOpenFrame] = query.open_frames;
  result.initial_progress = scan->initial_progress;
  result.has_times = query.stream != Stream::kDefinitions;
  result.has_locations = true;
  if (start.phase != RecordScan::kRecordsPhase) {
    if (query.open_frames) {
      result.parts.push_back(
          CreateOpenFrameReader(index, tracks, query.selection.range.first,
                                start, scan->initial_progress));
    }
    start = {.phase = RecordScan::kRecordsPhase};
  }
  if (scan->range.empty() || scan->filter.kinds().none()) return result;
  if (query.unsorted) {
    AddChunkOrderParts(scan, start, result);
    result.EstimateScanMemory();
  } else {
    AddTimeOrderParts(scan, start, result);
    result.EstimateScanMemory(EstimateTimeOrderBytes(*scan));
  }
  return result;
}

}  // namespace traceq
