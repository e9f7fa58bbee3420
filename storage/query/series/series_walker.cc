#include "storage/query/series/series_walker.h"

#include <span>

#include "storage/base/status_macros.h"

namespace traceq {

std::optional<double> ComputeMean(const Integral& integral, double sum,
                                  uint64_t number_count) {
  if (integral.ticks > 0)
    return integral.area / static_cast<double>(integral.ticks);
  if (number_count > 0) return sum / static_cast<double>(number_count);
  return std::nullopt;
}

Sample SeriesWalker::TransformSample(const std::optional<Sample>& before,
                                     const Sample& sample) const {
  if (semantics_.transform == Transform::kNone) return sample;
  const TaggedValue value = semantics_.ApplyTransform(before, sample);
  return {sample.time, std::bit_cast<uint64_t>(ToDouble(value)),
          value.type == Type::kNone ? 1U : 0U};
}

absl::StatusOr<SeriesSpan> SeriesWalker::SummarizeRange(TimeRange trace_range) {
  const TimeRange range = clock_mapping_.ToRecorded(trace_range);
  SeriesSpan span;
  if (range.empty()) return span;
  RETURN_IF_ERROR(cursor_.AdvanceTo(range.first));
  const std::optional<Sample> before = cursor_.previous();
  SampleStats recorded_stats;
  if (semantics_.transform == Transform::kNone) {
    ASSIGN_OR_RETURN(recorded_stats, cursor_.AdvanceThrough(range.last));
    span.sample_stats = recorded_stats;
  }
  while (cursor_.next() && cursor_.next()->time <= range.last) {
    std::optional<Sample> previous = cursor_.previous();
    ASSIGN_OR_RETURN(const std::span<const Sample> samples,
                     cursor_.ReadNextSamples(range.last));
    transformed_samples_.clear();
    for (const Sample& sample : samples) {
      transformed_samples_.push_back(TransformSample(previous, sample));
      previous = sample;
    }
    recorded_stats.Merge(semantics_.type,
                         SampleStats::FromSamples(semantics_.type, samples));
    span.sample_stats.Merge(
        type(), SampleStats::FromSamples(type(), transformed_samples_));
  }
  span.effective_stats = span.sample_stats;
  span.integral = semantics_.applies_backward()
                      ? span.sample_stats.backward_integral
                      : span.sample_stats.forward_integral;
  span.increase = semantics_.ComputeIncrease(recorded_stats);
  const std::optional<Sample> after = cursor_.next();
  if (recorded_stats.sample_count == 0) {
    if (before && after)
      AddPartialStep(*before, *after, range.first, range.end(), span);
    return span;
  }
  if (before) {
    AddPartialStep(*before, recorded_stats.first, range.first,
                   recorded_stats.first.time, span);
  }
  if (after) {
    AddPartialStep(recorded_stats.last, *after, recorded_stats.last.time,
                   range.end(), span);
  }
  return span;
}

void SeriesWalker::AddPartialStep(const Sample& before, const Sample& after,
                                  Ticks from, Ticks to,
                                  SeriesSpan& span) const {
  if (from == to) return;
  const Sample effective_sample = semantics_.applies_backward()
                                      ? TransformSample(before, after)
                                      : TransformSample(std::nullopt, before);
  if (IsFiniteSample(type(), effective_sample)) {
    span.integral.Add(ToDouble(type(), effective_sample.bits), to - from);
    span.effective_stats.Merge(
        type(), SampleStats::FromSamples(type(), {&effective_sample, 1}));
  }
  const TaggedValue increase = semantics_.ComputeIncrease(before, after);
  if (increase.type != Type::kNone && span.increase) {
    *span.increase += ToDouble(increase) * static_cast<double>(to - from) /
                      static_cast<double>(after.time - before.time);
  } else if (IsFiniteSample(semantics_.type, before) &&
             IsFiniteSample(semantics_.type, after)) {
    span.increase.reset();  // A monotonic counter decreased.
  }
}

}  // namespace traceq
