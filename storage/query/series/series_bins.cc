#include "storage/query/series/series_bins.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/bins.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/series/series_walker.h"

namespace traceq {
namespace {

constexpr ResultSchema kBinSchema = MakeTimedResultSchema(
    "bin",
    {columns::Time("end"), columns::Reference("metric", Type::kMetricMember),
     columns::Unsigned("count"), columns::Tagged("first"),
     columns::Tagged("last"), columns::Tagged("minimum"),
     columns::Tagged("maximum"), columns::Tagged("mean"),
     columns::Tagged("value"), columns::Tagged("scope", "scope_type")});

// Rows are ordered by series and then bin. A Position's `resume_key` is a row
// index.
class BinReader final : public RecordReader {
 public:
  BinReader(std::shared_ptr<const SeriesSet> set, Bins bins, uint64_t first_row,
            uint64_t end_row)
      : set_(std::move(set)),
        bins_(bins),
        next_row_(first_row),
        end_row_(end_row) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    constexpr uint64_t kMaxSamplesScanned = 1 << 22;
    if (next_row_ >= end_row_) return false;
    page.records.Truncate(0);
    const size_t max_records = limits.GetRecordCapacity(kBinSchema);
    uint64_t scanned_count = 0;
    while (next_row_ < end_row_ && page.records.size() < max_records &&
           scanned_count < kMaxSamplesScanned) {
      const SeriesSet::Series& series =
          set_->series_list[next_row_ / bins_.size()];
      const TimeRange bin = bins_[next_row_ % bins_.size()];
      if (!walker_ || next_row_ % bins_.size() == 0)
        walker_.emplace(*set_, series);
      ASSIGN_OR_RETURN(const SeriesSpan span, walker_->SummarizeRange(bin));
      AppendRow(series, bin, span, page.records);
      if (series.semantics.transform != Transform::kNone)
        scanned_count += span.sample_stats.sample_count;
      ++next_row_;
    }
    page.next = {0, next_row_, 0};
    page.progress =
        set_->GetProgress(next_row_ / bins_.size(),
                          static_cast<double>(next_row_ % bins_.size()) /
                              static_cast<double>(bins_.size()));
    return true;
  }

 private:
  void AppendRow(const SeriesSet::Series& series, TimeRange bin,
                 const SeriesSpan& span, RecordBatch& rows) const {
    const SampleStats& stats = span.sample_stats;
    const auto make_value = [&](bool is_present, uint64_t bits) {
      return is_present ? TaggedValue{walker_->type(), bits} : TaggedValue();
    };
    const bool has_samples = stats.sample_count > 0;
    const bool has_numbers = stats.finite_count > 0;
    const std::optional<double> mean =
        ComputeMean(span.integral, stats.sum, stats.finite_count);
    RowBuilder<kBinSchema>(rows).Append(
        bin.first, series.entry->location, Cell<"end">(bin.end()),
        Cell<"metric">(series.entry->member), Cell<"count">(stats.sample_count),
        Cell<"first">(make_value(has_samples && stats.first.is_gap == 0,
                                 stats.first.bits)),
        Cell<"last">(
            make_value(has_samples && stats.last.is_gap == 0, stats.last.bits)),
        Cell<"minimum">(make_value(has_numbers, stats.minimum)),
        Cell<"maximum">(make_value(has_numbers, stats.maximum)),
        Cell<"mean">(mean), Cell<"value">(mean),
        Cell<"scope">(series.scope.ToTaggedValue()));
  }

  const std::shared_ptr<const SeriesSet> set_;
  const Bins bins_;
  uint64_t next_row_;
  const uint64_t end_row_;
  std::optional<SeriesWalker> walker_;
};

}  // namespace

absl::Status ValidateBinCount(uint64_t bin_count) {
  if (bin_count <= kMaxSeriesBins) return absl::OkStatus();
  return MakeInvalidValueError(
      "bins", absl::StrCat("must be at most ", kMaxSeriesBins), bin_count);
}

absl::StatusOr<QueryResult> QueryBins(SeriesSet set, uint64_t bin_count,
                                      Position start) {
  constexpr uint64_t kMinRowsPerPart = 250;
  constexpr uint64_t kMaxParts = 4096;
  RETURN_IF_ERROR(ValidateBinCount(bin_count));
  QueryResult result = QueryResult::Create(kBinSchema, set.GetProgress(0, 0));
  set.AddHeader(result);
  const Bins bins(set.range, bin_count);
  const uint64_t row_count = bins.size() * set.series_list.size();
  const uint64_t rows_per_part =
      std::max(kMinRowsPerPart, row_count / kMaxParts);
  const auto shared_set = std::make_shared<const SeriesSet>(std::move(set));
  for (uint64_t first_row = start.resume_key; first_row < row_count;
       first_row += rows_per_part) {
    result.parts.push_back(std::make_unique<BinReader>(
        shared_set, bins, first_row,
        std::min(row_count, first_row + rows_per_part)));
  }
  return result;
}

}  // namespace traceq
