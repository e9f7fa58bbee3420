#include "storage/query/series/series_cursor.h"

#include <algorithm>
#include <span>

#include "storage/base/status_macros.h"

namespace traceq {

SeriesCursor::SeriesCursor(const Index& index, const SeriesEntry& series)
    : type_(series.value_type), next_run_(index.GetSampleRuns(series)) {}

std::optional<Sample> SeriesCursor::next() const {
  if (!samples_.empty()) return samples_.front();
  if (next_run_.Valid()) return next_run_.stats().first;
  return std::nullopt;
}

void SeriesCursor::UpdatePosition(const Sample& last_sample,
                                  uint64_t sample_count) {
  previous_ = last_sample;
  sample_index_ += sample_count;
}

absl::Status SeriesCursor::OpenNextRun() {
  if (!next_run_.is_leaf()) return next_run_.Expand();
  RETURN_IF_ERROR(next_run_.ReadSamples(sample_storage_));
  samples_ = sample_storage_;
  next_run_.Next();
  return absl::OkStatus();
}

absl::StatusOr<SampleStats> SeriesCursor::AdvanceThrough(Ticks last,
                                                         uint64_t max_count) {
  SampleStats stats;
  while (stats.sample_count < max_count && next() && next()->time <= last) {
    const uint64_t remaining_count = max_count - stats.sample_count;
    if (!samples_.empty()) {
      const std::span<const Sample> consumed =
          ConsumeLoadedSamples(last, remaining_count);
      stats.Merge(type_, SampleStats::FromSamples(type_, consumed));
    } else if (next_run_.stats().last.time <= last &&
               next_run_.stats().sample_count <= remaining_count) {
      stats.Merge(type_, next_run_.stats());
      next_run_.Next();
    } else {
      RETURN_IF_ERROR(OpenNextRun());
    }
  }
  if (stats.sample_count > 0) UpdatePosition(stats.last, stats.sample_count);
  return stats;
}

absl::Status SeriesCursor::AdvanceTo(Ticks time) {
  if (!next() || next()->time >= time) return absl::OkStatus();
  // Skips runs that end before `time` without aggregating them.
  while (samples_.empty() && next_run_.Valid() &&
         next_run_.stats().last.time < time) {
    UpdatePosition(next_run_.stats().last, next_run_.stats().sample_count);
    next_run_.Next();
  }
  return AdvanceThrough(time - 1).status();
}

std::span<const Sample> SeriesCursor::ConsumeLoadedSamples(Ticks last,
                                                           size_t max_count) {
  const auto end = std::ranges::upper_bound(samples_, last, {}, &Sample::time);
  const auto consumed =
      samples_.first(std::min<size_t>(end - samples_.begin(), max_count));
  samples_ = samples_.subspan(consumed.size());
  return consumed;
}

absl::StatusOr<std::span<const Sample>> SeriesCursor::ReadNextSamples(
    Ticks last, size_t max_count) {
  while (samples_.empty() && next() && next()->time <= last)
    RETURN_IF_ERROR(OpenNextRun());
  const std::span<const Sample> consumed =
      ConsumeLoadedSamples(last, max_count);
  if (!consumed.empty()) UpdatePosition(consumed.back(), consumed.size());
  return consumed;
}

}  // namespace traceq
