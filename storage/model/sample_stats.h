// Metric samples, and statistics over consecutive samples.

#ifndef STORAGE_MODEL_SAMPLE_STATS_H_
#define STORAGE_MODEL_SAMPLE_STATS_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "storage/model/types.h"

namespace traceq {

// One value of a series. The series has the type of `bits`: kInt64, kUint64 or
// kDouble.
struct Sample {
  Ticks time = 0;
  uint64_t bits = 0;
  uint64_t is_gap = 0;  // 1 if the recorder could not read a value.
  // The number of samples since the previous stored one that the recorder
  // omitted because their value was unchanged.
  uint64_t unstored_count = 0;
};

inline double ToDouble(Type type, uint64_t bits) {
  if (type == Type::kDouble) return std::bit_cast<double>(bits);
  return type == Type::kInt64 ? static_cast<double>(static_cast<int64_t>(bits))
                              : static_cast<double>(bits);
}

// Returns whether `sample` counts in statistics, which exclude gaps, NaNs,
// infinities and the time that they cover.
inline bool IsFiniteSample(Type type, const Sample& sample) {
  return sample.is_gap == 0 &&
         (type != Type::kDouble ||
          std::isfinite(std::bit_cast<double>(sample.bits)));
}

inline bool IsLess(Type type, uint64_t a, uint64_t b) {
  if (type == Type::kDouble)
    return std::bit_cast<double>(a) < std::bit_cast<double>(b);
  return type == Type::kInt64
             ? static_cast<int64_t>(a) < static_cast<int64_t>(b)
             : a < b;
}

// Returns `later` - `earlier`. For integers, the difference is exact before it
// is rounded to a double.
inline double SubtractSampleValues(Type type, uint64_t earlier,
                                   uint64_t later) {
  if (type == Type::kDouble)
    return std::bit_cast<double>(later) - std::bit_cast<double>(earlier);
  // Branch-free, since the sign is unpredictable in a noisy series.
  const uint64_t sign_mask = IsLess(type, later, earlier) ? ~uint64_t{0} : 0;
  const auto magnitude =
      static_cast<double>(((later - earlier) ^ sign_mask) - sign_mask);
  const uint64_t sign_bit = sign_mask << 63;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | sign_bit);
}

// A sum of value times duration, and the duration that it covers.
struct Integral {
  void Add(double value, Ticks duration) {
    area += value * static_cast<double>(duration);
    ticks += duration;
  }
  void Add(const Integral& other) {
    area += other.area;
    ticks += other.ticks;
  }

  double area = 0;
  Ticks ticks = 0;
};

// Statistics over consecutive samples. Merging the stats of adjacent runs gives
// the stats of the combined run, except for floating-point rounding.
struct SampleStats {
  static SampleStats FromSamples(Type type, std::span<const Sample> samples);

  // `later` must directly follow these samples in the same series.
  void Merge(Type type, const SampleStats& later);

  uint64_t sample_count = 0;
  Sample first = {};
  Sample last = {};
  uint64_t repeat_count = 0;  // Samples bitwise equal to their predecessor.
  uint64_t unstored_count = 0;
  uint64_t finite_count = 0;  // The fields below cover only finite samples.
  uint64_t minimum = 0;
  uint64_t maximum = 0;
  uint64_t decrease_count = 0;  // Samples less than their predecessor.
  double total_change = 0;  // Sum of deltas between adjacent finite samples.
  double sum = 0;
  // Integrals from `first` to `last`. In the forward one, a value applies until
  // the next sample; in the backward one, since the previous sample.
  Integral forward_integral = {};
  Integral backward_integral = {};
};

}  // namespace traceq

#endif  // STORAGE_MODEL_SAMPLE_STATS_H_
