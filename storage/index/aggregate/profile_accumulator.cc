#include "storage/index/aggregate/profile_accumulator.h"

#include <utility>

namespace traceq {

void ProfileAccumulator::Clear() {
  region_table_.SetAggregates({});
  path_table_.SetAggregates({});
  Restart({}, 0);
}

void ProfileAccumulator::Restart(CallStack stack, Ticks now) {
  stack_ = std::move(stack);
  now_ = now;
  top_slots_ = {};
  outer_slots_.clear();
  open_frame_counts_.assign(region_table_.size(), 0);
  RebuildSlotStack(0);
}

void ProfileAccumulator::CompleteInclusiveTimes(
    Ticks now, std::span<FrameAggregate> aggregates) const {
  for (size_t i = 0; i < open_frame_counts_.size(); ++i) {
    if (open_frame_counts_[i] > 0) aggregates[i].inclusive_ticks += now;
  }
}

ProfileAccumulator::FrameSlots ProfileAccumulator::HandleCacheMiss(
    RegionId region) {
  ++cache_miss_count_;
  const size_t slot_count = region_table_.size() + path_table_.size();
  if (cache_miss_count_ > 2 * slot_cache_.size() &&
      slot_cache_.size() < 4 * slot_count) {
    slot_cache_.assign(4 * slot_cache_.size(), {});
  }
  const FrameSlots slots = ResolveSlots(region);
  GetCacheEntry(region) = {region, slots};
  return slots;
}

ProfileAccumulator::FrameSlots ProfileAccumulator::ResolveSlots(
    RegionId region) {
  const auto [it, is_new] = slots_by_region_.try_emplace(region);
  FrameSlots& slots = it->second;
  if (is_new) {
    slots.region = region_table_.FindOrAddSlot(
        RegionKey::ForRegion(regions_.GetCanonicalId(region)));
    slots.paradigm = region_table_.FindOrAddSlot(
        RegionKey::ForParadigm(regions_.GetParadigm(region)));
    open_frame_counts_.resize(region_table_.size());
  }
  slots.parent_path = top_slots_.path;
  slots.path = PathSlot::kRoot;
  if (has_paths()) {
    slots.path = path_table_.FindOrAddSlot(
        {.parent = top_slots_.path,
         .region = region_table_.key(slots.region).region()});
    if (path_table_.size() > max_paths_) max_paths_ = 0;
  }
  return slots;
}

void ProfileAccumulator::RebuildSlotStack(size_t depth) {
  while (outer_slots_.size() > depth) PopFrame(now_);
  for (const Frame& frame : std::views::drop(stack_.frames(), depth)) {
    PushFrame(frame.region, now_, /*visit_count=*/0);
  }
}

}  // namespace traceq
