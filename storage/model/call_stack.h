// Implements the stack rule (docs/architecture.md) for all formats and queries.

#ifndef STORAGE_MODEL_CALL_STACK_H_
#define STORAGE_MODEL_CALL_STACK_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/model/record_batch.h"

namespace traceq {

struct Frame {
  RegionId region;
  Ticks enter_time;
};

// The open frames of one location.
class CallStack {
 public:
  // The effect of a leave event.
  enum class Outcome {
    kClosedInnermost,
    kClosedUnnamed,  // No region given; closed the innermost frame.
    kClosedOuter,    // Closed a frame that was not the innermost.
    kNotOpen,        // Region not open; closed the innermost frame.
    kEmptyStack,
  };
  struct LeaveResult {
    Outcome outcome;
    Frame frame;       // The closed frame.
    size_t depth = 0;  // Its index in the stack; 0 is the outermost.
  };

  CallStack() = default;
  // `frames` are ordered outermost first. `now` is the maximum event time so
  // far.
  CallStack(std::vector<Frame> frames, Ticks now)
      : frames_(std::move(frames)), now_(now) {}

  const std::vector<Frame>& frames() const { return frames_; }
  Ticks now() const { return now_; }

  void Enter(RegionId region, Ticks time) { frames_.push_back({region, time}); }

  // Closes the innermost open frame of `region`. If there is none, or `region`
  // is kUndefined, closes the innermost frame.
  LeaveResult Leave(RegionId region) {
    if (frames_.size() > counted_depth_ && frames_.back().region == region)
        [[likely]] {
      const Frame frame = frames_.back();
      frames_.pop_back();
      unchanged_depth_ = std::min(unchanged_depth_, frames_.size());
      return {Outcome::kClosedInnermost, frame, frames_.size()};
    }
    return LeaveSlowPath(region);
  }

  // Applies the enter and leave events of `records` in [begin, end). After each
  // one, calls `on_enter(index, time)` or `on_leave(index, time, LeaveResult)`.
  // `time` is clamped so that it never decreases.
  //
  // If `on_leaf_call(region, enter_time, leave_time)` is provided, it replaces
  // both callbacks for a frame with no nested frame, which is the common case.
  template <typename OnEnter, typename OnLeave,
            typename OnLeafCall = std::nullptr_t>
  void Replay(const RecordBatch& records, size_t begin, size_t end,
              OnEnter on_enter, OnLeave on_leave,
              OnLeafCall on_leaf_call = nullptr) {
    const uint64_t* enter_regions = GetRegionColumn(records, kinds::kEnter);
    const uint64_t* leave_regions = GetRegionColumn(records, kinds::kLeave);
    const uint64_t* context_enter_regions =
        GetRegionColumn(records, kinds::kContextEnter);
    const uint64_t* context_leave_regions =
        GetRegionColumn(records, kinds::kContextLeave);
    const Kind* kinds = records.kinds().data();
    const uint32_t* rows = records.rows().data();
    const Ticks* times = records.times().data();
    Ticks now = now_;
    for (size_t i = begin; i < end; ++i) {
      const Kind kind = kinds[i];
      now = std::max(now, times[i]);
      if (kind == kinds::kEnter || kind == kinds::kContextEnter) {
        const uint64_t* regions =
            kind == kinds::kEnter ? enter_regions : context_enter_regions;
        const RegionId region = regions[rows[i]];
        if constexpr (!std::is_null_pointer_v<OnLeafCall>) {
          size_t next = i + 1;
          Ticks max_time = now;
          while (next < end && !ChangesStack(kinds[next])) {
            max_time = std::max(max_time, times[next]);
            ++next;
          }
          if (next < end && kinds[next] == kinds::kLeave &&
              leave_regions[rows[next]] == region) {
            max_time = std::max(max_time, times[next]);
            on_leaf_call(region, now, max_time);
            now = max_time;
            i = next;
            continue;
          }
        }
        Enter(region, now);
        on_enter(i, now);
      } else if (kind == kinds::kLeave || kind == kinds::kContextLeave) {
        const uint64_t* regions =
            kind == kinds::kLeave ? leave_regions : context_leave_regions;
        on_leave(i, now, Leave(regions[rows[i]]));
      }
    }
    now_ = now;
  }

  // Returns the number of outermost frames that have stayed open since the
  // previous call, and resets that number to the current depth.
  size_t TakeUnchangedDepth() {
    const size_t unchanged_depth = unchanged_depth_;
    unchanged_depth_ = frames_.size();
    return unchanged_depth;
  }

 private:
  static bool ChangesStack(Kind kind) {
    return kind == kinds::kEnter || kind == kinds::kLeave ||
           kind == kinds::kContextEnter || kind == kinds::kContextLeave;
  }
  static const uint64_t* GetRegionColumn(const RecordBatch& records, Kind kind);
  LeaveResult LeaveSlowPath(RegionId region);

  std::vector<Frame> frames_;
  Ticks now_ = 0;
  size_t unchanged_depth_ = 0;
  // The number of frames of each region among the outermost `counted_depth_`
  // frames. Only mismatched leaves extend it, to avoid searching a deep stack
  // for a region that is not open.
  absl::flat_hash_map<RegionId, size_t> open_counts_;
  size_t counted_depth_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_CALL_STACK_H_
