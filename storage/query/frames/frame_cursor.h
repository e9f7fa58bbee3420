#ifndef STORAGE_QUERY_FRAMES_FRAME_CURSOR_H_
#define STORAGE_QUERY_FRAMES_FRAME_CURSOR_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/aggregate/profile_accumulator.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/query_context.h"

namespace traceq {

// Maximum number of call paths in a result.
inline constexpr size_t kMaxPaths = 500'000;

// Returns whether `track` has `summary`, and using it for `range` saves work.
bool ShouldUseSummary(const Index& index, const TrackEntry& track,
                      Summary summary, TimeRange range);

// Computes a track's frame aggregates at increasing times. It seeks to a stored
// snapshot when one is closer to the target, and otherwise replays events. Only
// differences between the returned aggregates are meaningful. `Table` is
// RegionTable or PathTable.
template <typename Table>
class FrameCursor {
 public:
  // Indexed by slot.
  using Aggregates = std::vector<FrameAggregate>;

  // Requested times must be in `range`, or one tick before it.
  FrameCursor(const Index& index, const TrackEntry& track, TimeRange range,
              QueryContext& context);

  // Must be called before the aggregates are requested.
  absl::Status Open();
  // If true, the aggregates are cumulative from the track's start, and use the
  // same slots as the track's checkpoints.
  bool uses_summary() const { return uses_summary_; }
  // Maps the slots of the returned aggregates to their keys.
  Table& table() { return accumulator_.table<Table>(); }

  // Returns the aggregates up to and including tick `last`.
  absl::StatusOr<Aggregates> GetAggregatesThrough(Ticks last);
  // Returns the aggregates up to but excluding tick `time`.
  absl::StatusOr<Aggregates> GetAggregatesBefore(Ticks time);

 private:
  bool has_started() const { return chunk_ != nullptr; }

  // Moves to the latest chunk at or before `target` from which a replay can
  // start, unless the current chunk is as close.
  absl::Status SkipTowards(const ChunkIterator& target);
  absl::Status RestartAt(const ChunkIterator& entry);
  // Replays the records of the current chunk before the index `end`.
  void ReplayUntil(size_t end);

  const Index& index_;
  const TrackEntry& track_;
  QueryContext& context_;
  const ChunkRange chunks_;
  const bool uses_summary_;
  Aggregates final_aggregates_;
  ProfileAccumulator accumulator_;
  // The chunk being replayed.
  ChunkIterator entry_;
  std::shared_ptr<const Chunk> chunk_;
  size_t replayed_count_ = 0;
};

extern template class FrameCursor<RegionTable>;
extern template class FrameCursor<PathTable>;

}  // namespace traceq

#endif  // STORAGE_QUERY_FRAMES_FRAME_CURSOR_H_
