#include "storage/query/frames/region_sweep.h"

#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"

namespace traceq {

RegionSweep::RegionSweep(const Index& index,
                         std::span<const TrackEntry* const> tracks,
                         TimeRange range,
                         const absl::flat_hash_set<RegionId>* region_filter,
                         bool is_exclusive, QueryContext& context)
    : regions_(index.regions()),
      region_filter_(region_filter),
      is_exclusive_(is_exclusive) {
  cursors_.reserve(tracks.size());
  for (const TrackEntry* track : tracks) {
    // The entry at tick 0 has no transition; it reads the track's first chunk.
    queue_.emplace(0, cursors_.size());
    cursors_.push_back({FrameWalker(index, *track, range, context),
                        context.CreateReservation()});
  }
}

absl::Status RegionSweep::ApplyNextTransition() {
  const size_t cursor_index = queue_.top().second;
  queue_.pop();
  TrackCursor& cursor = cursors_[cursor_index];
  if (cursor.has_transition()) {
    ApplyTransition(cursor.transitions[cursor.next_index], cursor);
    ++cursor.next_index;
  }
  if (!cursor.has_transition()) RETURN_IF_ERROR(ReadTransitions(cursor));
  if (cursor.has_transition())
    queue_.emplace(cursor.transitions[cursor.next_index].time, cursor_index);
  return absl::OkStatus();
}

absl::Status RegionSweep::ReadTransitions(TrackCursor& cursor) {
  cursor.next_index = 0;
  bool has_more = true;
  do {
    ASSIGN_OR_RETURN(has_more, cursor.walker.Next(cursor.transitions));
  } while (has_more && cursor.transitions.empty());
  return cursor.reservation.Resize(cursor.walker.GetMemoryBytes() +
                                   GetContainerBytes(cursor.transitions));
}

void RegionSweep::ApplyTransition(const Transition& transition,
                                  TrackCursor& cursor) {
  if (!is_exclusive_) {
    UpdateOpenCount(transition.frame.region, transition.is_enter);
    return;
  }
  UpdateOpenCount(cursor.innermost_region, /*is_enter=*/false);
  cursor.innermost_region = transition.innermost_region;
  UpdateOpenCount(cursor.innermost_region, /*is_enter=*/true);
}

void RegionSweep::UpdateOpenCount(RegionId region, bool is_enter) {
  if (region == kUndefined) return;
  if (region_filter_ != nullptr && !region_filter_->contains(region)) return;
  const RegionId canonical_region = regions_.GetCanonicalId(region);
  size_t& open_count = open_counts_[canonical_region];
  open_count += is_enter ? 1 : -1;
  if (open_count == 0) open_counts_.erase(canonical_region);
}

}  // namespace traceq
