#include "storage/query/series/series_semantics.h"

namespace traceq {
namespace {

absl::int128 ToInteger(Type type, uint64_t bits) {
  return type == Type::kInt64 ? absl::int128(static_cast<int64_t>(bits))
                              : absl::int128(bits);
}

TaggedValue SubtractValues(Type type, uint64_t earlier, uint64_t later,
                           absl::uint128 offset) {
  if (type == Type::kDouble) {
    return TaggedValue::FromDouble(SubtractSampleValues(type, earlier, later) +
                                   static_cast<double>(offset));
  }
  return ToTaggedValue(ToInteger(type, later) - ToInteger(type, earlier) +
                       absl::int128(offset));
}

}  // namespace

TaggedValue ToTaggedValue(absl::int128 value) {
  if (value < INT64_MIN)
    return {Type::kNegative, static_cast<uint64_t>(-value)};
  return {value > INT64_MAX ? Type::kUint64 : Type::kInt64,
          static_cast<uint64_t>(value)};
}

TaggedValue SeriesSemantics::ComputeIncrease(const Sample& before,
                                             const Sample& after) const {
  if (is_incremental()) {
    const Sample& increment_sample =
        timing() == enums::kUntilNext ? before : after;
    return IsFiniteSample(type, increment_sample)
               ? TaggedValue{type, increment_sample.bits}
               : TaggedValue();
  }
  if (!IsFiniteSample(type, before) || !IsFiniteSample(type, after)) return {};
  const bool is_decrease = IsLess(type, after.bits, before.bits);
  if (is_decrease && is_monotonic() && modulus == 0) return {};
  return SubtractValues(type, before.bits, after.bits,
                        is_decrease ? modulus : 0);
}

std::optional<double> SeriesSemantics::ComputeIncrease(
    const SampleStats& stats) const {
  if (is_incremental()) {
    const Sample& excluded_sample =
        timing() == enums::kUntilNext ? stats.last : stats.first;
    if (stats.sample_count == 0 || !IsFiniteSample(type, excluded_sample))
      return stats.sum;
    return stats.sum - ToDouble(type, excluded_sample.bits);
  }
  if (stats.decrease_count > 0 && is_monotonic() && modulus == 0)
    return std::nullopt;
  // Uses integer arithmetic, because a sum of doubles loses small steps next to
  // steps near 2^64.
  if (stats.sample_count > 0 && stats.finite_count == stats.sample_count &&
      type != Type::kDouble) {
    return static_cast<double>(ToInteger(type, stats.last.bits) -
                               ToInteger(type, stats.first.bits) +
                               absl::int128(modulus * stats.decrease_count));
  }
  return stats.total_change + static_cast<double>(stats.decrease_count) *
                                  static_cast<double>(modulus);
}

TaggedValue SeriesSemantics::ApplyTransform(const std::optional<Sample>& before,
                                            const Sample& sample) const {
  if (transform <= Transform::kRelative && sample.is_gap != 0) return {};
  if (transform == Transform::kNone) return {type, sample.bits};
  if (transform == Transform::kRelative)
    return SubtractValues(type, first_bits, sample.bits, 0);
  const TaggedValue increase =
      before ? ComputeIncrease(*before, sample) : TaggedValue();
  if (transform == Transform::kDelta || increase.type == Type::kNone)
    return increase;
  if (sample.time == before->time) return {};
  return TaggedValue::FromDouble(
      ToDouble(increase) * ticks_per_second /
      static_cast<double>(sample.time - before->time));
}

}  // namespace traceq
