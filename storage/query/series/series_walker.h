#ifndef STORAGE_QUERY_SERIES_SERIES_WALKER_H_
#define STORAGE_QUERY_SERIES_SERIES_WALKER_H_

#include <optional>
#include <vector>

#include "storage/query/series/series_cursor.h"
#include "storage/query/series/series_set.h"

namespace traceq {

// Returns the time-weighted mean or, if `integral` covers no time, `sum` /
// `number_count`. Returns nullopt if `number_count` is also 0.
std::optional<double> ComputeMean(const Integral& integral, double sum,
                                  uint64_t number_count);

// Statistics of a series' transformed values over a time range.
struct SeriesSpan {
  SampleStats sample_stats;  // Of the samples inside the range.
  // Also includes values from outside the range that apply within it.
  SampleStats effective_stats;
  Integral integral;  // In ticks of the clock that recorded the series.
  // The increase of the recorded values. A step that crosses a boundary of the
  // range is prorated.
  std::optional<double> increase = 0;
};

// Summarizes a series over successive time ranges. Without a transform, it
// decodes samples only at the boundaries of the ranges.
class SeriesWalker {
 public:
  SeriesWalker(const SeriesSet& set, const SeriesSet::Series& series)
      : clock_mapping_(set.clock_mapping),
        semantics_(series.semantics),
        cursor_(*set.index, *series.entry) {}

  // The type of the values in a SeriesSpan.
  Type type() const {
    return semantics_.transform == Transform::kNone ? semantics_.type
                                                    : Type::kDouble;
  }
  // `trace_range` is in trace ticks and must be after the previous call's
  // range.
  absl::StatusOr<SeriesSpan> SummarizeRange(TimeRange trace_range);

 private:
  Sample TransformSample(const std::optional<Sample>& before,
                         const Sample& sample) const;
  // Adds to `span` the part [`from`, `to`) of the step between the recorded
  // samples `before` and `after`.
  void AddPartialStep(const Sample& before, const Sample& after, Ticks from,
                      Ticks to, SeriesSpan& span) const;

  const ClockMapping clock_mapping_;
  const SeriesSemantics semantics_;
  SeriesCursor cursor_;
  std::vector<Sample> transformed_samples_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_WALKER_H_
