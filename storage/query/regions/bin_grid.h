#ifndef STORAGE_QUERY_REGIONS_BIN_GRID_H_
#define STORAGE_QUERY_REGIONS_BIN_GRID_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "storage/index/reader/index.h"

namespace traceq {

// The bins of a timeline: bins of equal width whose inner edges are rounded to
// multiples of `alignment`, a power of two.
class BinGrid {
 public:
  BinGrid(TimeRange range, uint64_t bin_count, Ticks alignment = 1);

  TimeRange range() const { return range_; }
  Ticks alignment() const { return alignment_; }
  size_t size() const { return starts_.size(); }
  TimeRange operator[](size_t bin) const {
    const bool is_last = bin + 1 == starts_.size();
    return {starts_[bin], is_last ? range_.last : starts_[bin + 1] - 1};
  }

 private:
  TimeRange range_;
  Ticks alignment_;
  std::vector<Ticks> starts_;
};

// Returns the alignment with which checkpoints avoid decoding many chunks of
// `tracks`, or 1 if they would avoid few.
Ticks ChooseBinAlignment(const Index& index,
                         std::span<const TrackEntry* const> tracks,
                         TimeRange range, uint64_t bin_count);

// Returns whether `chunk` has checkpoints at the ticks that are as aligned as
// `time`.
inline bool HasCheckpointsAt(const ChunkEntry& chunk, Ticks time) {
  return std::cmp_less_equal(chunk.checkpoint_level, std::countr_zero(time));
}

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_BIN_GRID_H_
