#ifndef STORAGE_INDEX_FORMAT_DURATION_STATS_H_
#define STORAGE_INDEX_FORMAT_DURATION_STATS_H_

#include <algorithm>
#include <cstdint>

#include "storage/model/types.h"

namespace traceq {

// Sums across locations saturate at the largest value that is not kUndefined.
inline constexpr uint64_t kSaturated = kUndefined - 1;

inline uint64_t SaturatingAdd(uint64_t a, uint64_t b) {
  return a + b < a ? kSaturated : std::min(a + b, kSaturated);
}

// Statistics of one duration across the locations that have data for it.
struct DurationStats {
  void Add(const DurationStats& other) {
    sum = SaturatingAdd(sum, other.sum);
    minimum = std::min(minimum, other.minimum);
    const bool wins_tie =
        other.maximum == maximum && other.max_location < max_location;
    if (other.maximum > maximum || wins_tie) {
      maximum = other.maximum;
      max_location = other.max_location;
    }
  }
  void Add(Ticks ticks, LocationId location) {
    Add({ticks, ticks, ticks, location});
  }

  Ticks sum = 0;
  Ticks minimum = ~Ticks{0};
  Ticks maximum = 0;
  LocationId max_location = kUndefined;  // The lowest id with the maximum.
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_DURATION_STATS_H_
