#include "storage/model/sample_stats.h"

#include <algorithm>
#include <span>

namespace traceq {
namespace {

// Summarizes the longest prefix of finite samples, or only the first sample if
// it is not finite.
template <Type kType, typename Number>
SampleStats SummarizePrefix(std::span<const Sample> samples) {
  const Sample& first = samples.front();
  if (!IsFiniteSample(kType, first))
    return {.sample_count = 1,
            .first = first,
            .last = first,
            .unstored_count = first.unstored_count};
  auto previous = std::bit_cast<Number>(first.bits);
  Number minimum = previous;
  Number maximum = previous;
  uint64_t repeat_count = 0;
  uint64_t decrease_count = 0;
  uint64_t unstored_count = first.unstored_count;
  auto current_value = static_cast<double>(previous);
  double sum = current_value;
  double forward_area = 0;
  double backward_area = 0;
  const Sample* last = &first;
  for (; last != &samples.back() && IsFiniteSample(kType, last[1]); ++last) {
    const Sample& next = last[1];
    const auto number = std::bit_cast<Number>(next.bits);
    const auto duration = static_cast<double>(next.time - last->time);
    minimum = std::min(minimum, number);
    maximum = std::max(maximum, number);
    repeat_count += next.bits == last->bits ? 1 : 0;
    decrease_count += number < previous ? 1 : 0;
    unstored_count += next.unstored_count;
    previous = number;
    forward_area += current_value * duration;
    current_value = static_cast<double>(number);
    backward_area += current_value * duration;
    sum += current_value;
  }
  const auto count = static_cast<uint64_t>(last - &first + 1);
  return {.sample_count = count,
          .first = first,
          .last = *last,
          .repeat_count = repeat_count,
          .unstored_count = unstored_count,
          .finite_count = count,
          .minimum = std::bit_cast<uint64_t>(minimum),
          .maximum = std::bit_cast<uint64_t>(maximum),
          .decrease_count = decrease_count,
          .total_change = SubtractSampleValues(kType, first.bits, last->bits),
          .sum = sum,
          .forward_integral = {forward_area, last->time - first.time},
          .backward_integral = {backward_area, last->time - first.time}};
}

SampleStats SummarizePrefix(Type type, std::span<const Sample> samples) {
  switch (type) {
    case Type::kDouble:
      return SummarizePrefix<Type::kDouble, double>(samples);
    case Type::kInt64:
      return SummarizePrefix<Type::kInt64, int64_t>(samples);
    default:
      return SummarizePrefix<Type::kUint64, uint64_t>(samples);
  }
}

}  // namespace

SampleStats SampleStats::FromSamples(Type type,
                                     std::span<const Sample> samples) {
  SampleStats stats;
  while (stats.sample_count < samples.size()) {
    const std::span<const Sample> remaining =
        samples.subspan(stats.sample_count);
    stats.Merge(type, SummarizePrefix(type, remaining));
  }
  return stats;
}

void SampleStats::Merge(Type type, const SampleStats& later) {
  if (sample_count == 0) {
    *this = later;
    return;
  }
  if (later.sample_count == 0) return;

  // Accounts for the interval from `last` to `later.first`.
  const Sample& next = later.first;
  const Ticks duration = next.time - last.time;
  repeat_count += last.bits == next.bits && last.is_gap == next.is_gap ? 1 : 0;
  if (IsFiniteSample(type, last))
    forward_integral.Add(ToDouble(type, last.bits), duration);
  if (IsFiniteSample(type, next))
    backward_integral.Add(ToDouble(type, next.bits), duration);
  if (IsFiniteSample(type, last) && IsFiniteSample(type, next)) {
    decrease_count += IsLess(type, next.bits, last.bits) ? 1 : 0;
    total_change += SubtractSampleValues(type, last.bits, next.bits);
  }

  if (later.finite_count > 0) {
    if (finite_count == 0 || IsLess(type, later.minimum, minimum)) {
      minimum = later.minimum;
    }
    if (finite_count == 0 || IsLess(type, maximum, later.maximum)) {
      maximum = later.maximum;
    }
  }
  sample_count += later.sample_count;
  last = later.last;
  repeat_count += later.repeat_count;
  finite_count += later.finite_count;
  decrease_count += later.decrease_count;
  unstored_count += later.unstored_count;
  total_change += later.total_change;
  sum += later.sum;
  forward_integral.Add(later.forward_integral);
  backward_integral.Add(later.backward_integral);
}

}  // namespace traceq
