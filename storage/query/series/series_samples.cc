#include "storage/query/series/series_samples.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/series/series_cursor.h"

namespace traceq {
namespace {

constexpr ResultSchema kSampleSchema = MakeTimedResultSchema(
    "sample",
    {columns::Reference("metric", Type::kMetricMember),
     columns::Tagged("value", "type"), columns::Tagged("scope", "scope_type")});

// In a Position, `resume_key` is the series index and `skip_count` is the index
// of that series' next sample.
class SampleReader final : public RecordReader {
 public:
  SampleReader(SeriesSet set, SampleQuery query, Position start)
      : set_(std::move(set)), query_(query), position_(start) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    constexpr int kMaxRuns = 4096;
    if (position_.resume_key >= set_.series_list.size()) return false;
    page.records.Truncate(0);
    const size_t max_records = limits.GetRecordCapacity(kSampleSchema);
    double fraction_done = 0;
    for (int run_count = 0; run_count < kMaxRuns; ++run_count) {
      if (position_.resume_key >= set_.series_list.size() ||
          page.records.size() >= max_records)
        break;
      ASSIGN_OR_RETURN(
          fraction_done,
          AppendSamples(set_.series_list[position_.resume_key],
                        max_records - page.records.size(), page.records));
      if (fraction_done < 1) continue;
      position_ = {0, position_.resume_key + 1, 0};
      cursor_.reset();
      fraction_done = 0;
    }
    page.next = position_;
    page.progress = set_.GetProgress(position_.resume_key, fraction_done);
    return true;
  }

 private:
  // Appends at most `remaining_capacity` samples of `series` to `records`.
  // Returns the fraction of the series that has been read.
  __attribute__((flatten)) absl::StatusOr<double> AppendSamples(
      const SeriesSet::Series& series, size_t remaining_capacity,
      RecordBatch& records) {
    const uint64_t window_end =
        series.preceding_count + series.window_stats.sample_count;
    uint64_t first_index = series.preceding_count;
    uint64_t end_index = window_end;
    if (query_.edges) {
      if (first_index > 0) --first_index;
      ++end_index;
    }
    if (!cursor_) {
      cursor_.emplace(*set_.index, *series.entry);
      const uint64_t skip_count =
          std::clamp(position_.skip_count, first_index, end_index);
      RETURN_IF_ERROR(cursor_->AdvanceThrough(~Ticks{0}, skip_count).status());
    }
    std::optional<Sample> previous = cursor_->previous();
    uint64_t sample_index = cursor_->sample_index();
    if (sample_index >= end_index) return 1.0;
    ASSIGN_OR_RETURN(
        const std::span<const Sample> samples,
        cursor_->ReadNextSamples(
            ~Ticks{0},
            std::min<uint64_t>(remaining_capacity, end_index - sample_index)));
    RowBuilder<kSampleSchema> builder(records);
    for (const Sample& sample : samples) {
      const bool is_repeat =
          sample_index > series.preceding_count && sample_index < window_end &&
          previous->bits == sample.bits && previous->is_gap == sample.is_gap;
      const std::optional<Ticks> time =
          set_.is_from_log ? set_.clock_mapping.ToTrace(sample.time)
                           : sample.time;
      const bool has_value =
          previous || series.semantics.transform < Transform::kDelta;
      if (time && has_value && !(query_.changes_only && is_repeat)) {
        builder.Append(
            *time, series.entry->location, Cell<"metric">(series.entry->member),
            Cell<"value">(series.semantics.ApplyTransform(previous, sample)),
            Cell<"scope">(series.scope.ToTaggedValue()));
      }
      previous = sample;
      ++sample_index;
    }

    position_.skip_count = sample_index;
    if (!cursor_->next()) return 1.0;
    return static_cast<double>(sample_index - first_index) /
           static_cast<double>(end_index - first_index);
  }

  const SeriesSet set_;
  const SampleQuery query_;
  Position position_;
  std::optional<SeriesCursor> cursor_;
};

}  // namespace

QueryResult QuerySamples(SeriesSet set, SampleQuery query, Position start) {
  QueryResult result =
      QueryResult::Create(kSampleSchema, set.GetProgress(0, 0));
  set.AddHeader(result);
  result.EstimateScanMemory();
  if (query.changes_only) {
    result.notes.push_back(absl::StrCat(set.count_with_repeats,
                                        " samples with repeats, ",
                                        set.count_without_repeats, " without"));
  }
  result.parts.push_back(
      std::make_unique<SampleReader>(std::move(set), query, start));
  return result;
}

}  // namespace traceq
