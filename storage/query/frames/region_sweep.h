#ifndef STORAGE_QUERY_FRAMES_REGION_SWEEP_H_
#define STORAGE_QUERY_FRAMES_REGION_SWEEP_H_

#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/frames/frame_walker.h"

namespace traceq {

// Merges the frame transitions of several locations in time order, and
// maintains the set of open regions.
class RegionSweep {
 public:
  // If `region_filter` is not null, other regions are ignored. With
  // `is_exclusive`, only the innermost frame of each location is counted.
  RegionSweep(const Index& index, std::span<const TrackEntry* const> tracks,
              TimeRange range,
              const absl::flat_hash_set<RegionId>* region_filter,
              bool is_exclusive, QueryContext& context);

  // The number of open frames per canonical region.
  const absl::btree_map<RegionId, size_t>& open_counts() const {
    return open_counts_;
  }
  bool done() const { return queue_.empty(); }
  Ticks next_time() const { return queue_.top().first; }

  // Applies the transition at next_time(). Requires !done().
  absl::Status ApplyNextTransition();

 private:
  struct TrackCursor {
    bool has_transition() const { return next_index < transitions.size(); }

    FrameWalker walker;
    MemoryReservation reservation;
    std::vector<Transition> transitions = {};  // Those of one chunk.
    size_t next_index = 0;
    RegionId innermost_region = kUndefined;
  };
  // (next transition time, cursor index).
  using QueueEntry = std::pair<Ticks, size_t>;

  // Reads chunks until `cursor` has a transition or its track ends.
  static absl::Status ReadTransitions(TrackCursor& cursor);
  void ApplyTransition(const Transition& transition, TrackCursor& cursor);
  void UpdateOpenCount(RegionId region, bool is_enter);

  const Regions& regions_;
  const absl::flat_hash_set<RegionId>* const region_filter_;
  const bool is_exclusive_;
  std::vector<TrackCursor> cursors_;
  std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>>
      queue_;
  absl::btree_map<RegionId, size_t> open_counts_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_FRAMES_REGION_SWEEP_H_
