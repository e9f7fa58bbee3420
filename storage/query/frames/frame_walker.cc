#include "storage/query/frames/frame_walker.h"

#include <algorithm>
#include <span>

#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// Returns the chunks of `track` that have the events whose effective time is in
// `range`.
ChunkRange FindWindowChunks(const Index& index, const TrackEntry& track,
                            TimeRange range) {
  if (!range.Overlaps(track.times)) return {};
  const ChunkRange chunks = index.GetChunks(track, {range.first, ~Ticks{0}});
  const ChunkNumber last_chunk = chunks.FindAfterOrLast(range.last).number();
  return chunks.Slice(chunks.first_number(), last_chunk + 1);
}

// Returns the region of the innermost of the first `depth` frames.
RegionId GetInnermostRegion(const std::vector<Frame>& frames, size_t depth) {
  return depth == 0 ? kUndefined : frames[depth - 1].region;
}

}  // namespace

size_t CountRecordsBefore(const ChunkEntry& entry, const RecordBatch& records,
                          Ticks time) {
  const std::span<const Ticks> times = records.times();
  if (entry.is_sorted)
    return std::ranges::lower_bound(times, time) - times.begin();
  const auto first_excluded = std::ranges::find_if(
      times, [time](Ticks record_time) { return record_time >= time; });
  return first_excluded - times.begin();
}

size_t CountRecordsThrough(const ChunkEntry& entry, const RecordBatch& records,
                           Ticks last) {
  if (last >= entry.prefix_max_time) return records.size();
  return CountRecordsBefore(entry, records, last + 1);
}

absl::StatusOr<CallStack> ComputeStackAfter(const Index& index,
                                            const ChunkIterator& entry,
                                            const Chunk& chunk,
                                            size_t record_count) {
  ASSIGN_OR_RETURN(CallStack stack, index.ReadInitialStack(entry, chunk));
  stack.Replay(chunk.records, 0, record_count, [](auto...) {}, [](auto...) {});
  return stack;
}

FrameWalker::FrameWalker(const Index& index, const TrackEntry& track,
                         TimeRange range, QueryContext& context)
    : index_(index),
      track_(track),
      range_(range),
      context_(context),
      next_chunk_(FindWindowChunks(index, track, range).begin()) {}

absl::StatusOr<bool> FrameWalker::Next(std::vector<Transition>& transitions) {
  transitions.clear();
  if (!next_chunk_.Valid()) return false;
  ASSIGN_OR_RETURN(const auto chunk, context_.ReadChunk(index_, *next_chunk_));
  const RecordBatch& records = chunk->records;
  size_t begin = 0;
  if (!has_started_) {
    has_started_ = true;
    begin = CountRecordsBefore(*next_chunk_, records, range_.first);
    ASSIGN_OR_RETURN(stack_,
                     ComputeStackAfter(index_, next_chunk_, *chunk, begin));
    AppendInitialEnters(transitions);
  }
  const size_t end = CountRecordsThrough(*next_chunk_, records, range_.last);
  ReplayRecords(records, begin, end, transitions);
  max_read_time_ = next_chunk_->prefix_max_time;
  next_chunk_.Next();
  if (!next_chunk_.Valid()) AppendFinalLeaves(transitions);
  return true;
}

void FrameWalker::AppendInitialEnters(
    std::vector<Transition>& transitions) const {
  for (const Frame& frame : stack_.frames()) {
    transitions.push_back({.time = range_.first,
                           .frame = frame,
                           .is_enter = true,
                           .is_clipped = true,
                           .innermost_region = frame.region});
  }
}

void FrameWalker::ReplayRecords(const RecordBatch& records, size_t begin,
                                size_t end,
                                std::vector<Transition>& transitions) {
  const std::vector<Frame>& frames = stack_.frames();
  const auto on_enter = [&](size_t /*record_index*/, Ticks time) {
    transitions.push_back({.time = time,
                           .frame = frames.back(),
                           .is_enter = true,
                           .is_clipped = false,
                           .innermost_region = frames.back().region});
  };
  const auto on_leave = [&](size_t /*record_index*/, Ticks time,
                            const CallStack::LeaveResult& leave_result) {
    if (leave_result.outcome == CallStack::Outcome::kEmptyStack) return;
    transitions.push_back(
        {.time = time,
         .frame = leave_result.frame,
         .is_enter = false,
         .is_clipped = false,
         .innermost_region = GetInnermostRegion(frames, frames.size())});
  };
  stack_.Replay(records, begin, end, on_enter, on_leave);
}

void FrameWalker::AppendFinalLeaves(
    std::vector<Transition>& transitions) const {
  const std::vector<Frame>& frames = stack_.frames();
  const Ticks time = std::min(range_.end(), track_.times.last);
  for (size_t depth = frames.size(); depth > 0; --depth) {
    transitions.push_back(
        {.time = time,
         .frame = frames[depth - 1],
         .is_enter = false,
         .is_clipped = true,
         .innermost_region = GetInnermostRegion(frames, depth - 1)});
  }
}

}  // namespace traceq
