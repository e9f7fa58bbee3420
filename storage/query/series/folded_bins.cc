#include "storage/query/series/folded_bins.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/bins.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/series/series_bins.h"
#include "storage/query/series/series_walker.h"

namespace traceq {
namespace {

constexpr ResultSchema kFoldedBinSchema = MakeTimedResultSchema(
    "folded_bin",
    {columns::Time("end"), columns::Reference("metric", Type::kMetricMember),
     columns::Unsigned("series"), columns::Tagged("minimum"),
     columns::Tagged("maximum"), columns::Tagged("mean"),
     columns::Tagged("scope", "scope_type")});

// The range and mean of one bin. Either all three are NaN, or none is.
struct BinValues {
  static BinValues FromSpan(Type type, const SeriesSpan& span) {
    const SampleStats& stats = span.sample_stats;
    BinValues values;
    const std::optional<double> mean =
        ComputeMean(span.integral, stats.sum, stats.finite_count);
    if (mean && std::isfinite(*mean)) values = {*mean, *mean, *mean};
    if (stats.finite_count > 0) {
      values.minimum = std::fmin(ToDouble(type, stats.minimum), values.minimum);
      values.maximum = std::fmax(ToDouble(type, stats.maximum), values.maximum);
    }
    // The integral of very large values overflows.
    if (std::isnan(values.mean))
      values.mean = values.minimum / 2 + values.maximum / 2;
    return values;
  }

  double minimum = NAN;
  double mean = NAN;
  double maximum = NAN;
};

// One bin over several series.
struct MergedBin {
  void Add(const BinValues& other) {
    if (std::isnan(other.mean)) return;
    ++value_count;
    if (value_count == 1) {
      values = other;
      return;
    }
    values.minimum = std::fmin(values.minimum, other.minimum);
    values.maximum = std::fmax(values.maximum, other.maximum);
    // A running mean, because the sum may overflow.
    values.mean +=
        (other.mean - values.mean) / static_cast<double>(value_count);
  }

  BinValues values;
  size_t value_count = 0;
};

std::optional<double> NanToNull(double value) {
  if (std::isnan(value)) return std::nullopt;
  return value;
}

using SeriesList = std::vector<const SeriesSet::Series*>;

// Groups the series by the name and unit of their metric, in order of first
// appearance.
std::vector<SeriesList> GroupByMetric(const SeriesSet& set) {
  const Definitions& definitions = set.index->definitions();
  absl::flat_hash_map<std::pair<std::string, std::string>, size_t>
      group_indices;
  std::vector<SeriesList> groups;
  for (const SeriesSet::Series& series : set.series_list) {
    const Metric metric = FindMetric(*set.index, series.entry->member);
    const std::pair key(definitions.GetName(Type::kMetricMember, metric.id),
                        FormatUnit(definitions, metric));
    const auto [found, is_new] = group_indices.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(&series);
  }
  return groups;
}

class FoldedBins {
 public:
  FoldedBins(SeriesSet set, FoldedBinQuery query, QueryContext& context)
      : set_(std::move(set)),
        bins_(set_.range, query.bin_count),
        context_(context),
        metrics_(GroupByMetric(set_)) {
    if (query.max_metrics > 0 && metrics_.size() > query.max_metrics) {
      omitted_metric_count_ = metrics_.size() - query.max_metrics;
      metrics_.resize(query.max_metrics);
    }
    for (const std::span<const SeriesSet::Series* const> series : metrics_) {
      const uint64_t metric_id = series.front()->entry->member;
      const size_t series_per_line =
          series.size() > query.max_series ? series.size() : 1;
      for (size_t i = 0; i < series.size(); i += series_per_line)
        lines_.push_back({metric_id, series.subspan(i, series_per_line)});
    }
  }

  const SeriesSet& set() const { return set_; }
  size_t omitted_metric_count() const { return omitted_metric_count_; }

  // A part is up to kBinsPerPart consecutive bins of one line.
  absl::Status ComputeBatch(uint64_t batch, Rows& rows) const {
    constexpr size_t kPartsPerBatch = 8;
    constexpr size_t kBinsPerPart = 2000;
    const size_t parts_per_line =
        (bins_.size() + kBinsPerPart - 1) / kBinsPerPart;
    return ComputeInParts(
        lines_.size() * parts_per_line, kPartsPerBatch, batch, context_, rows,
        [&](size_t part, Rows& part_rows) {
          const size_t first_bin = part % parts_per_line * kBinsPerPart;
          const size_t bin_count =
              std::min(kBinsPerPart, bins_.size() - first_bin);
          return AppendRows(lines_[part / parts_per_line], first_bin, bin_count,
                            part_rows.records);
        });
  }

 private:
  // The series that one sequence of bins merges.
  struct Line {
    uint64_t metric_id;
    std::span<const SeriesSet::Series* const> series;
  };

  absl::Status AppendRows(const Line& line, size_t first_bin, size_t bin_count,
                          RecordBatch& records) const {
    ASSIGN_OR_RETURN(const std::vector<MergedBin> merged_bins,
                     MergeSeries(line, first_bin, bin_count));
    LocationId location = kUndefined;
    TaggedValue scope;
    if (line.series.size() == 1) {
      location = line.series.front()->entry->location;
      scope = line.series.front()->scope.ToTaggedValue();
    }
    RowBuilder<kFoldedBinSchema> builder(records);
    for (size_t i = 0; i < bin_count; ++i) {
      const TimeRange bin = bins_[first_bin + i];
      const BinValues& values = merged_bins[i].values;
      builder.Append(
          bin.first, location, Cell<"end">(bin.end()),
          Cell<"metric">(line.metric_id), Cell<"series">(line.series.size()),
          Cell<"minimum">(NanToNull(values.minimum)),
          Cell<"maximum">(NanToNull(values.maximum)),
          Cell<"mean">(NanToNull(values.mean)), Cell<"scope">(scope));
    }
    return absl::OkStatus();
  }

  // Computes several series at a time in parallel, and merges them in order, so
  // that the rounding does not depend on thread scheduling.
  absl::StatusOr<std::vector<MergedBin>> MergeSeries(const Line& line,
                                                     size_t first_bin,
                                                     size_t bin_count) const {
    constexpr size_t kMaxBufferedValues = 1 << 13;
    const size_t series_per_step = std::clamp<size_t>(
        kMaxBufferedValues / bin_count, 1, line.series.size());
    MemoryReservation reservation = context_.CreateReservation();
    RETURN_IF_ERROR(reservation.Resize(
        bin_count * (sizeof(MergedBin) + series_per_step * sizeof(BinValues))));
    std::vector<MergedBin> merged_bins(bin_count);
    std::vector<BinValues> values;
    for (size_t first = 0; first < line.series.size();
         first += series_per_step) {
      const auto series = line.series.subspan(
          first, std::min(series_per_step, line.series.size() - first));
      values.resize(series.size() * bin_count);
      RETURN_IF_ERROR(ComputeValues(series, first_bin, bin_count, values));
      for (size_t i = 0; i < values.size(); ++i)
        merged_bins[i % bin_count].Add(values[i]);
    }
    return merged_bins;
  }

  // Fills `values` with `bin_count` bins of each of `series` in turn.
  absl::Status ComputeValues(std::span<const SeriesSet::Series* const> series,
                             size_t first_bin, size_t bin_count,
                             std::span<BinValues> values) const {
    constexpr size_t kValuesPerTask = 250;
    const size_t task_count =
        (values.size() + kValuesPerTask - 1) / kValuesPerTask;
    return context_.ForEach(task_count, [&](size_t task) -> absl::Status {
      const size_t end = std::min(values.size(), (task + 1) * kValuesPerTask);
      std::optional<SeriesWalker> walker;
      uint64_t sample_count = 0;
      for (size_t i = task * kValuesPerTask; i < end; ++i) {
        if (!walker || i % bin_count == 0)
          walker.emplace(set_, *series[i / bin_count]);
        ASSIGN_OR_RETURN(
            const SeriesSpan span,
            walker->SummarizeRange(bins_[first_bin + i % bin_count]));
        values[i] = BinValues::FromSpan(walker->type(), span);
        sample_count += span.sample_stats.sample_count;
      }
      return context_.AdvanceProgress(SeriesSet::kBytesPerSample *
                                      sample_count);
    });
  }

  const SeriesSet set_;
  const Bins bins_;
  QueryContext& context_;
  std::vector<SeriesList> metrics_;
  std::vector<Line> lines_;
  size_t omitted_metric_count_ = 0;
};

}  // namespace

absl::StatusOr<QueryResult> QueryFoldedBins(SeriesSet set, FoldedBinQuery query,
                                            Position start,
                                            QueryContext& context) {
  RETURN_IF_ERROR(ValidateBinCount(query.bin_count));
  context.AddExpectedBytes(set.range,
                           SeriesSet::kBytesPerSample * set.stored_count);
  const auto folded_bins =
      std::make_shared<const FoldedBins>(std::move(set), query, context);
  QueryResult result =
      CreateBatchedResult(kFoldedBinSchema, context, start,
                          [folded_bins](uint64_t batch, Rows& rows) {
                            return folded_bins->ComputeBatch(batch, rows);
                          });
  folded_bins->set().AddHeader(result);
  if (query.max_metrics > 0) {
    result.totals.emplace_back("omitted_metrics",
                               folded_bins->omitted_metric_count());
  }
  return result;
}

}  // namespace traceq
