#ifndef STORAGE_INDEX_AGGREGATE_PROFILE_ACCUMULATOR_H_
#define STORAGE_INDEX_AGGREGATE_PROFILE_ACCUMULATOR_H_

#include <concepts>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/index/format/summaries.h"
#include "storage/model/call_stack.h"
#include "storage/model/regions.h"

namespace traceq {

template <typename T>
concept FrameTable = std::same_as<T, RegionTable> || std::same_as<T, PathTable>;

// Replays one track's frames, and accumulates visit counts and times by region,
// paradigm and call path. Exclusive time is not stored for paradigms, nor
// inclusive time for paths; both can be derived from the other aggregates.
class ProfileAccumulator {
 public:
  // Call paths are no longer tracked once their count exceeds `max_paths`; 0
  // disables them.
  ProfileAccumulator(const Regions& regions, size_t max_paths)
      : regions_(regions), max_paths_(max_paths) {}

  bool has_paths() const { return max_paths_ > 0; }
  const CallStack& stack() const { return stack_; }
  size_t TakeUnchangedFrameCount() { return stack_.TakeUnchangedDepth(); }
  RegionSlot innermost_slot() const { return top_slots_.region; }
  // The table's inclusive times are incomplete while frames are open (see
  // GetAggregatesAt()). Its aggregates may be set only before Restart().
  template <FrameTable SummaryTable>
  SummaryTable& table() {
    if constexpr (std::same_as<SummaryTable, RegionTable>) {
      return region_table_;
    } else {
      return path_table_;
    }
  }

  // Resets the stack and the aggregates, but keeps the slot assignments.
  void Clear();
  // Resumes from `stack` at time `now`, keeping the tables' current aggregates.
  void Restart(CallStack stack, Ticks now);
  // Returns the aggregates at `now`, including the time of open frames. `now`
  // must not precede any replayed event.
  template <FrameTable SummaryTable>
  std::vector<FrameAggregate> GetAggregatesAt(Ticks now) {
    AccumulateExclusiveTime(now);
    std::vector<FrameAggregate> aggregates(std::from_range,
                                           table<SummaryTable>().aggregates());
    if constexpr (std::same_as<SummaryTable, RegionTable>) {
      CompleteInclusiveTimes(now, aggregates);
    }
    return aggregates;
  }
  // Adds the exclusive time up to `now` to the tables. Inclusive times are
  // unchanged.
  void AccumulateExclusiveTime(Ticks now) {
    const Ticks elapsed = now - now_;
    now_ = now;
    region_table_[top_slots_.region].exclusive_ticks += elapsed;
    path_table_[top_slots_.path].exclusive_ticks += elapsed;
  }

  // Replays the records in [begin, end), like CallStack::Replay. Calls
  // `on_mismatched_leave(record_index, leave_result)` for each leave whose
  // outcome is not kClosedInnermost.
  template <typename OnMismatchedLeave>
  void Replay(const RecordBatch& records, size_t begin, size_t end,
              OnMismatchedLeave on_mismatched_leave) {
    stack_.Replay(
        records, begin, end,
        [&](size_t /*record*/, Ticks time) {
          AccumulateExclusiveTime(time);
          PushFrame(stack_.frames().back().region, time, 1);
        },
        [&](size_t record_index, Ticks time,
            const CallStack::LeaveResult& leave_result) {
          AccumulateExclusiveTime(time);
          if (leave_result.outcome == CallStack::Outcome::kClosedInnermost)
              [[likely]] {
            PopFrame(time);
            return;
          }
          if (leave_result.outcome != CallStack::Outcome::kEmptyStack)
            RebuildSlotStack(leave_result.depth);
          on_mismatched_leave(record_index, leave_result);
        },
        [&](RegionId region, Ticks enter_time, Ticks leave_time) {
          AddLeafCall(region, leave_time - enter_time);
        });
  }

 private:
  // The aggregate table slots that a frame updates.
  struct FrameSlots {
    RegionSlot region = RegionSlot::kNoFrame;
    RegionSlot paradigm = RegionSlot::kNoFrame;
    PathSlot path = PathSlot::kRoot;
    // The default matches no path, so that an unused cache entry misses.
    PathSlot parent_path = PathSlot{~uint32_t{0}};
  };
  // Padded to a power-of-two size, which makes indexing the cache cheaper.
  struct alignas(32) SlotCacheEntry {
    RegionId region = 0;
    FrameSlots slots = {};
  };

  SlotCacheEntry& GetCacheEntry(RegionId region) {
    return slot_cache_[(region + 37 * std::to_underlying(top_slots_.path)) &
                       (slot_cache_.size() - 1)];
  }
  // Returns the slots for a frame of `region` called from the innermost frame.
  FrameSlots LookUpSlots(RegionId region) {
    const SlotCacheEntry& entry = GetCacheEntry(region);
    if (entry.region != region || entry.slots.parent_path != top_slots_.path)
        [[unlikely]] {
      return HandleCacheMiss(region);
    }
    return entry.slots;
  }
  uint32_t& GetOpenFrameCount(RegionSlot slot) {
    return open_frame_counts_[std::to_underlying(slot)];
  }

  // Adds a frame that has no callees, without pushing it.
  [[gnu::always_inline]] void AddLeafCall(RegionId region, Ticks duration) {
    const FrameSlots slots = LookUpSlots(region);
    now_ += duration;  // Excludes the call from its caller's exclusive time.
    // The inclusive time of an enclosing frame of the same slot covers the
    // call.
    const auto get_inclusive_ticks = [&](RegionSlot slot) {
      return GetOpenFrameCount(slot) == 0 ? duration : 0;
    };
    region_table_[slots.region] +=
        {.visit_count = 1,
         .exclusive_ticks = duration,
         .inclusive_ticks = get_inclusive_ticks(slots.region)};
    region_table_[slots.paradigm] +=
        {.visit_count = 1,
         .inclusive_ticks = get_inclusive_ticks(slots.paradigm)};
    path_table_[slots.path] += {.visit_count = 1, .exclusive_ticks = duration};
  }
  // The outermost open frame of a slot subtracts its enter time from the
  // inclusive time, and PopFrame() adds the leave time.
  void PushFrame(RegionId region, Ticks time, uint64_t visit_count) {
    const FrameSlots slots = LookUpSlots(region);
    outer_slots_.push_back(top_slots_);
    top_slots_ = slots;
    path_table_[slots.path].visit_count += visit_count;
    for (const RegionSlot slot : {slots.region, slots.paradigm}) {
      uint32_t& open_count = GetOpenFrameCount(slot);
      region_table_[slot].visit_count += visit_count;
      region_table_[slot].inclusive_ticks -= open_count == 0 ? time : 0;
      ++open_count;
    }
  }
  void PopFrame(Ticks time) {
    for (const RegionSlot slot : {top_slots_.region, top_slots_.paradigm}) {
      uint32_t& open_count = GetOpenFrameCount(slot);
      --open_count;
      region_table_[slot].inclusive_ticks += open_count == 0 ? time : 0;
    }
    top_slots_ = outer_slots_.back();
    outer_slots_.pop_back();
  }
  // Adjusts a copy of the region aggregates as if all frames ended at `now`.
  void CompleteInclusiveTimes(Ticks now,
                              std::span<FrameAggregate> aggregates) const;
  FrameSlots HandleCacheMiss(RegionId region);
  FrameSlots ResolveSlots(RegionId region);
  // Recomputes the slots of the frames from `depth` upward from `stack_`.
  void RebuildSlotStack(size_t depth);

  const Regions& regions_;
  size_t max_paths_;
  CallStack stack_;
  Ticks now_ = 0;

  FrameSlots top_slots_;
  std::vector<FrameSlots> outer_slots_;
  RegionTable region_table_;
  PathTable path_table_;
  std::vector<uint32_t> open_frame_counts_;  // Indexed by RegionSlot.

  // Direct-mapped cache keyed by (region, parent path). Unlike a
  // DirectMappedCache, it grows when collisions cause many misses.
  std::vector<SlotCacheEntry> slot_cache_ = std::vector<SlotCacheEntry>(128);
  size_t cache_miss_count_ = 0;
  absl::flat_hash_map<RegionId, FrameSlots> slots_by_region_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_AGGREGATE_PROFILE_ACCUMULATOR_H_
