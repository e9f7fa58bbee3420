#ifndef STORAGE_QUERY_SERIES_SERIES_SEMANTICS_H_
#define STORAGE_QUERY_SERIES_SERIES_SEMANTICS_H_

#include <optional>

#include "absl/numeric/int128.h"
#include "storage/model/enum_names.h"
#include "storage/model/sample_stats.h"

namespace traceq {

enum class Transform { kNone, kRelative, kDelta, kRate };

// Uses kInt64 if `value` fits, else kUint64 or kNegative.
TaggedValue ToTaggedValue(absl::int128 value);
inline double ToDouble(TaggedValue value) {
  if (value.type == Type::kNegative) return -static_cast<double>(value.bits);
  return ToDouble(value.type, value.bits);
}

// Interprets a series' values according to its metric mode, and applies a
// Transform to them.
struct SeriesSemantics {
  // Whether each value is the increase over one step instead of a level.
  bool is_incremental() const {
    return (mode & 0xF) == enums::kRelative ||
           ((mode & 0xF) == enums::kAccumulated &&
            timing() >= enums::kSinceLast);
  }
  // Whether a decrease can only be a counter wraparound or reset.
  bool is_monotonic() const {
    return (mode & 0xF) == enums::kAccumulated && !is_incremental();
  }
  uint64_t timing() const { return mode & 0xF0; }
  // Whether a transformed value applies to the interval since the previous
  // sample instead of the interval until the next one.
  bool applies_backward() const {
    return transform >= Transform::kDelta || timing() == enums::kSinceLast;
  }

  // Returns the increase between consecutive samples, or Type::kNone if it is
  // unknown.
  TaggedValue ComputeIncrease(const Sample& before, const Sample& after) const;
  // Returns the increase from `stats.first` to `stats.last`, or nullopt if it
  // is unknown.
  std::optional<double> ComputeIncrease(const SampleStats& stats) const;
  // Returns the transformed value of `sample`. `before` is its predecessor, if
  // any.
  TaggedValue ApplyTransform(const std::optional<Sample>& before,
                             const Sample& sample) const;

  Type type = Type::kDouble;
  uint64_t mode = 0;
  absl::uint128 modulus = 0;  // 0 if the counter does not wrap.
  Transform transform = Transform::kNone;
  uint64_t first_bits = 0;  // The bits of the series' first numeric sample.
  double ticks_per_second = 1;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_SEMANTICS_H_
