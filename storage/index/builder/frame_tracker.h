#ifndef STORAGE_INDEX_BUILDER_FRAME_TRACKER_H_
#define STORAGE_INDEX_BUILDER_FRAME_TRACKER_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/index/builder/index_build_state.h"
#include "storage/index/builder/summary_writer.h"
#include "storage/index/builder/track_anomalies.h"
#include "storage/index/format/chunk.h"

namespace traceq {

// Replays one location's frames during indexing, to produce each chunk's open
// frames, the track's summaries, the stack anomalies and the whole-trace
// profile.
class FrameTracker {
 public:
  // With `is_single_chunk`, no summaries are written and the accumulator comes
  // from a pool, because resolving region slots would dominate the cost of such
  // a track.
  FrameTracker(IndexBuildState& state, LocationId location,
               bool is_single_chunk, TrackAnomalies& anomalies);

  // Processes the track's next chunk, and fills in the frame and summary fields
  // of `chunk` and `entry`.
  void Add(Chunk& chunk, ChunkEntry& entry);
  // Fills in `track`, and adds its checkpoint pages and profile to the build
  // state.
  void Finish(TrackEntry& track) ABSL_LOCKS_EXCLUDED(state_.mutex);

 private:
  // Sets the frames that are open at the start of `chunk`.
  void StoreOpenFrames(Chunk& chunk, ChunkEntry& entry);
  void RecordMismatchedLeave(RecordBatch& records, size_t record_index,
                             const CallStack::LeaveResult& leave_result);
  // Fails the index build with RESOURCE_EXHAUSTED. `cause` completes a sentence
  // whose subject is the location.
  void FailWithLimitError(const std::string& cause, uint64_t limit);

  IndexBuildState& state_;
  const LocationId location_;
  TrackAnomalies& anomalies_;
  std::unique_ptr<ProfileAccumulator> accumulator_;
  std::optional<SummaryWriter> summary_writer_;
  uint64_t event_count_ = 0;
  uint64_t moved_frame_count_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_FRAME_TRACKER_H_
