#include "storage/index/builder/frame_tracker.h"

#include <algorithm>
#include <format>
#include <span>
#include <utility>

#include "storage/base/error.h"

namespace traceq {
namespace {

// A chunk stores this many of the innermost open frames even if the previous
// chunk has them too. Unchanged frames below those are inherited; otherwise an
// ever-growing stack would make the index size quadratic.
constexpr size_t kAlwaysStoredFrameCount = 256;

// Closing a frame that is not innermost moves the frames above it. These limits
// keep time and memory linear in the event count.
constexpr size_t kMaxDepth = 2'000'000;
constexpr uint64_t kBaseMoveLimit = 10 * kMaxDepth;
constexpr uint64_t kMaxMovesPerEvent = 100;

std::unique_ptr<ProfileAccumulator> AcquirePooledAccumulator(
    IndexBuildState& state) {
  const MutexLock lock(state.mutex);
  if (state.accumulator_pool.empty()) {
    return std::make_unique<ProfileAccumulator>(state.regions, 0);
  }
  std::unique_ptr<ProfileAccumulator> accumulator =
      std::move(state.accumulator_pool.back());
  state.accumulator_pool.pop_back();
  accumulator->Clear();
  return accumulator;
}

}  // namespace

FrameTracker::FrameTracker(IndexBuildState& state, LocationId location,
                           bool is_single_chunk, TrackAnomalies& anomalies)
    : state_(state), location_(location), anomalies_(anomalies) {
  if (is_single_chunk) {
    accumulator_ = AcquirePooledAccumulator(state);
    return;
  }
  const size_t max_paths = kMaxKeysPerChunkRecord * state.chunk_capacity;
  accumulator_ = std::make_unique<ProfileAccumulator>(state.regions, max_paths);
  summary_writer_.emplace(*accumulator_, state.chunk_capacity, state.file);
}

void FrameTracker::Add(Chunk& chunk, ChunkEntry& entry) {
  StoreOpenFrames(chunk, entry);
  event_count_ += entry.record_count;
  const auto on_mismatched_leave =
      [&](size_t i, const CallStack::LeaveResult& leave_result) {
        RecordMismatchedLeave(chunk.records, i, leave_result);
      };
  if (summary_writer_) {
    summary_writer_->Add(chunk, entry, on_mismatched_leave);
  } else {
    accumulator_->Replay(chunk.records, 0, entry.record_count,
                         on_mismatched_leave);
  }
  if (accumulator_->stack().frames().size() > kMaxDepth) {
    FailWithLimitError(std::format("nests more than {} frames", kMaxDepth),
                       kMaxDepth);
  }
}

void FrameTracker::StoreOpenFrames(Chunk& chunk, ChunkEntry& entry) {
  const std::span<const Frame> open_frames = accumulator_->stack().frames();
  const size_t unchanged_count = accumulator_->TakeUnchangedFrameCount();
  const size_t inheritable_count =
      open_frames.size() -
      std::min(open_frames.size(), kAlwaysStoredFrameCount);
  entry.inherited_frame_count = std::min(unchanged_count, inheritable_count);
  chunk.frames.assign_range(open_frames.subspan(entry.inherited_frame_count));
}

void FrameTracker::RecordMismatchedLeave(
    RecordBatch& records, size_t record_index,
    const CallStack::LeaveResult& leave_result) {
  const Ticks time = records.times()[record_index];
  switch (leave_result.outcome) {
    case CallStack::Outcome::kClosedInnermost:
      break;
    case CallStack::Outcome::kClosedUnnamed:
      // The stored event gets the region of the frame that it closed.
      if (records.kinds()[record_index] == kinds::kLeave) {
        Column& regions = records.FindTable(kinds::kLeave)
                              ->columns[GetFieldIndex(kinds::kLeave, "region")];
        regions[records.rows()[record_index]] = leave_result.frame.region;
      }
      break;
    case CallStack::Outcome::kClosedOuter:
      moved_frame_count_ +=
          accumulator_->stack().frames().size() - leave_result.depth;
      if (moved_frame_count_ >
          kBaseMoveLimit + kMaxMovesPerEvent * event_count_) {
        FailWithLimitError(
            std::format(
                "closes frames beneath more than {} open frames per event",
                kMaxMovesPerEvent),
            kMaxMovesPerEvent);
      }
      anomalies_.RecordAnomalyAt(Anomaly::kOverlappingFrames, time);
      break;
    case CallStack::Outcome::kNotOpen:
      anomalies_.RecordAnomalyAt(Anomaly::kLeaveOfClosedRegion, time);
      break;
    case CallStack::Outcome::kEmptyStack:
      anomalies_.RecordAnomalyAt(Anomaly::kLeaveOnEmptyStack, time);
      break;
  }
}

void FrameTracker::FailWithLimitError(const std::string& cause,
                                      uint64_t limit) {
  const std::string message = std::format(
      "location {} {}, which exceeds the limit; record the trace again with "
      "the missing leave events",
      location_, cause);
  state_.file.RecordFailure(
      AttachDetails(absl::ResourceExhaustedError(message),
                    {.reason = error_reasons::kLimitExceeded,
                     .value = std::to_string(limit)}));
  accumulator_->Clear();
}

void FrameTracker::Finish(TrackEntry& track) {
  const std::vector<Frame>& open_frames = accumulator_->stack().frames();
  if (!open_frames.empty()) {
    anomalies_.RecordAnomalyAt(Anomaly::kFrameNeverLeft,
                               open_frames.front().enter_time,
                               open_frames.size());
  }
  std::vector<CheckpointPage> checkpoint_pages;
  if (summary_writer_) checkpoint_pages = summary_writer_->Finish(track);
  const std::vector<FrameAggregate> aggregates =
      accumulator_->GetAggregatesAt<RegionTable>(track.times.last);
  const RegionTable& regions = accumulator_->table<RegionTable>();

  const MutexLock lock(state_.mutex);
  track.first_checkpoint_page = state_.manifest.checkpoint_pages.size();
  track.checkpoint_page_count = checkpoint_pages.size();
  state_.manifest.checkpoint_pages.append_range(checkpoint_pages);
  for (const RegionSlot slot : regions.slots()) {
    const RegionKey& key = regions.key(slot);
    const FrameAggregate& aggregate = aggregates[std::to_underlying(slot)];
    if (!key.is_region() || aggregate.visit_count == 0) continue;
    track.frame_count += aggregate.visit_count;
    state_.profile[key.region()].Add(aggregate, location_);
  }
  // Every slot adds overhead for the next track that reuses the accumulator, so
  // pool it only if the slot count is at most the event count.
  if (!summary_writer_ && aggregates.size() <= event_count_) {
    state_.accumulator_pool.push_back(std::move(accumulator_));
  }
}

}  // namespace traceq
