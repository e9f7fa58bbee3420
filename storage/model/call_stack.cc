#include "storage/model/call_stack.h"

namespace traceq {

const uint64_t* CallStack::GetRegionColumn(const RecordBatch& records,
                                           Kind kind) {
  const Table* table = records.FindTable(kind);
  if (table == nullptr) return nullptr;
  return table->columns[kKinds[kind].region_field].data();
}

CallStack::LeaveResult CallStack::LeaveSlowPath(RegionId region) {
  if (frames_.empty()) return {Outcome::kEmptyStack, {region, 0}};
  size_t frame_index = frames_.size() - 1;
  Outcome outcome = region == kUndefined ? Outcome::kClosedUnnamed
                                         : Outcome::kClosedInnermost;
  if (region != kUndefined && frames_.back().region != region) {
    for (; counted_depth_ < frames_.size(); ++counted_depth_) {
      ++open_counts_[frames_[counted_depth_].region];
    }
    if (open_counts_.contains(region)) {
      outcome = Outcome::kClosedOuter;
      while (frames_[frame_index].region != region) --frame_index;
    } else {
      outcome = Outcome::kNotOpen;
    }
  }
  const Frame frame = frames_[frame_index];
  if (frame_index < counted_depth_) {
    --counted_depth_;
    size_t& open_count = open_counts_[frame.region];
    --open_count;
    if (open_count == 0) open_counts_.erase(frame.region);
  }
  frames_.erase(frames_.begin() + static_cast<ptrdiff_t>(frame_index));
  unchanged_depth_ = std::min(unchanged_depth_, frame_index);
  return {outcome, frame, frame_index};
}

}  // namespace traceq
