#ifndef STORAGE_QUERY_CORE_BINS_H_
#define STORAGE_QUERY_CORE_BINS_H_

#include <algorithm>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "storage/model/types.h"

namespace traceq {

// Divides `range` into `bin_count` bins whose widths differ by at most one
// tick. The count is reduced if needed, so that every bin is at least one tick
// wide.
class Bins {
 public:
  Bins(TimeRange range, uint64_t bin_count)
      : range_(range),
        total_ticks_(
            range.empty() ? 0 : absl::uint128(range.last - range.first) + 1),
        bin_count_(static_cast<uint64_t>(
            std::min<absl::uint128>(bin_count, total_ticks_))) {}

  uint64_t size() const { return bin_count_; }
  TimeRange operator[](uint64_t bin) const {
    return {GetBinStart(bin), GetBinStart(bin + 1) - 1};
  }

 private:
  Ticks GetBinStart(uint64_t bin) const {
    return range_.first + static_cast<Ticks>(total_ticks_ * bin / bin_count_);
  }

  TimeRange range_;
  absl::uint128 total_ticks_;
  uint64_t bin_count_;
};

// Returns the inclusive range of the integers whose bit width is `bit_width`:
// one bucket of a log2 histogram.
inline TimeRange GetBitWidthRange(uint64_t bit_width) {
  if (bit_width == 0) return {0, 0};
  const uint64_t min_value = uint64_t{1} << (bit_width - 1);
  return {min_value, 2 * min_value - 1};
}

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_BINS_H_
