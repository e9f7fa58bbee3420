#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cli/charts/chart_builders.h"
#include "client/cli/charts/folded_records.h"
#include "client/cli/output/labels.h"
#include "client/cli/output/units.h"

namespace traceq::cli {
namespace {

using client::Record;

double GetSeconds(const Record& row, absl::string_view field) {
  return static_cast<double>(row[field]) /
         static_cast<double>(row.schema->header().trace().ticks_per_second());
}

std::string FormatDurationField(const Record& row, absl::string_view field) {
  return row[field] == wire::kNone ? "" : FormatSeconds(GetSeconds(row, field));
}

std::string FormatGroupLabel(const Record& row, v1::Grouping grouping) {
  if (grouping == v1::GROUPING_LOCATION)
    return std::format("location {}", row["location"]);
  if (grouping == v1::GROUPING_NODE)
    return row["node"] == wire::kNone ? "no node" : GetNameOrId(row, "node");
  return row["rank"] == wire::kNone ? "no rank"
                                    : std::format("rank {}", row["rank"]);
}

bool IsGrouped(const v1::ReadProfileRequest& request) {
  return request.grouping() != v1::GROUPING_UNSPECIFIED &&
         request.grouping() != v1::GROUPING_ALL;
}

// Builds a bar for each row of a profile, up to kMaxBars.
class ProfileBarBuilder {
 public:
  explicit ProfileBarBuilder(const v1::ReadProfileRequest& request)
      : request_(request),
        key_field_(request.key() == v1::PROFILE_KEY_PARADIGM ? "paradigm"
                                                             : "region"),
        shows_samples_(request.key() == v1::PROFILE_KEY_CONTEXT),
        is_inclusive_(request.inclusive() ||
                      request.key() == v1::PROFILE_KEY_PATH) {}

  size_t omitted_row_count() const { return omitted_row_count_; }

  void AddRow(const Record& row) {
    constexpr size_t kMaxBars = 2000;
    const double seconds = GetSeconds(row, "exclusive_ticks");
    total_seconds_ += seconds;
    if (bars_.size() == kMaxBars) {
      ++omitted_row_count_;
      return;
    }
    bars_.push_back({FormatLabel(row), row.Text(key_field_), GetValue(row),
                     FormatStatCells(row)});
    exclusive_seconds_.push_back(seconds);
  }

  Chart Finish() && {
    Chart chart;
    BarChart bar_chart;
    if (shows_samples_) {
      chart.title = "Samples";
      bar_chart.axis.title = "samples";
      bar_chart.column_headers = {"context", "samples"};
    } else {
      chart.title = is_inclusive_ ? "Inclusive time" : "Exclusive time";
      bar_chart.axis.title =
          is_inclusive_ ? "inclusive time" : "exclusive time";
      bar_chart.axis.is_seconds = true;
      bar_chart.column_headers =
          OrderCells("exclusive", "share", "inclusive", "visits", "imbalance");
      bar_chart.column_headers.insert(bar_chart.column_headers.begin(),
                                      key_field_);
      SetShareCells();
    }
    if (bars_.empty()) return chart;
    for (const BarChart::Row& bar : bars_)
      bar_chart.axis.max_value = std::max(bar_chart.axis.max_value, bar.value);
    bar_chart.rows = std::move(bars_);
    chart.body = std::move(bar_chart);
    return chart;
  }

 private:
  std::string FormatLabel(const Record& row) const {
    constexpr uint64_t kMaxIndent = 16;
    std::string label;
    if (IsGrouped(request_))
      label = FormatGroupLabel(row, request_.grouping()) + ": ";
    if (row["depth"] != wire::kNone)
      label.append(std::min(row["depth"], kMaxIndent), ' ');
    return label + row.Text(key_field_);
  }

  double GetValue(const Record& row) const {
    if (shows_samples_) return static_cast<double>(row["samples"]);
    if (is_inclusive_ && row["inclusive_ticks"] != wire::kNone)
      return GetSeconds(row, "inclusive_ticks");
    return GetSeconds(row, "exclusive_ticks");
  }

  // Returns the cells in column order, which starts with the time that the bars
  // show.
  std::vector<std::string> OrderCells(const std::string& exclusive,
                                      const std::string& share,
                                      const std::string& inclusive,
                                      const std::string& visits,
                                      const std::string& imbalance) const {
    if (is_inclusive_) return {inclusive, exclusive, share, visits, imbalance};
    return {exclusive, share, inclusive, visits, imbalance};
  }

  // Leaves the share empty, because it depends on all rows.
  std::vector<std::string> FormatStatCells(const Record& row) const {
    if (shows_samples_) return {FormatCount(row["samples"])};
    const double imbalance = row.Number("imbalance");
    return OrderCells(
        FormatDurationField(row, "exclusive_ticks"), /*share=*/"",
        FormatDurationField(row, "inclusive_ticks"), FormatCount(row["visits"]),
        std::isnan(imbalance) ? "" : std::format("{:.2f}", imbalance));
  }

  void SetShareCells() {
    if (total_seconds_ == 0) return;
    const size_t share_column = is_inclusive_ ? 2 : 1;
    for (size_t i = 0; i < bars_.size(); ++i) {
      bars_[i].stat_cells[share_column] =
          std::format("{:.1f}%", 100 * exclusive_seconds_[i] / total_seconds_);
    }
  }

  const v1::ReadProfileRequest& request_;
  const std::string key_field_;
  const bool shows_samples_;
  const bool is_inclusive_;
  std::vector<BarChart::Row> bars_;
  std::vector<double> exclusive_seconds_;  // One per bar.
  double total_seconds_ = 0;
  size_t omitted_row_count_ = 0;
};

absl::StatusOr<Chart> BuildBarChart(v1::ReadProfileRequest request,
                                    size_t max_bars, Session& session) {
  // One bar is for the sum of the remaining rows.
  if (request.top() == 0 && !IsGrouped(request))
    request.set_top(std::max<size_t>(2, max_bars) - 1);
  ProfileBarBuilder builder(request);
  absl::Status status = session.ForEachRecord(
      request, [&](const Record& row) { builder.AddRow(row); });
  if (!status.ok()) return status;
  if (builder.omitted_row_count() > 0) {
    session.PrintDiagnostic(std::format(
        "{} more rows are not drawn; --format table prints all rows",
        builder.omitted_row_count()));
  }
  return std::move(builder).Finish();
}

// Builds one stacked bar per group, with a segment per region. Above `max_rows`
// groups, each bar shows the mean of adjacent groups.
absl::StatusOr<Chart> BuildStackedChart(v1::ReadProfileRequest request,
                                        size_t max_rows, Session& session) {
  request.set_max_groups(max_rows);
  SegmentChart segment_chart = {
      .axis = {.title = "exclusive time", .is_seconds = true}};
  bool has_merged_groups = false;
  std::optional<std::tuple<uint64_t, uint64_t, uint64_t>> current_group;
  double bar_end = 0;
  absl::Status status = ForEachFoldedRecord(
      request, "max_groups", session, [&](const Record& row) {
        const uint64_t group_count = row["groups"];
        const std::tuple group(row["location"], row["rank"], row["node"]);
        if (group != current_group) {
          current_group = group;
          bar_end = 0;
          std::string label = FormatGroupLabel(row, request.grouping());
          if (group_count > 1) {
            has_merged_groups = true;
            label += std::format(" +{}", group_count - 1);
          }
          segment_chart.rows.push_back({std::move(label)});
        }
        const double seconds = GetSeconds(row, "exclusive_ticks");
        if (seconds == 0) return;
        const double begin = bar_end;
        bar_end += seconds / static_cast<double>(group_count);
        segment_chart.AddSegment(row.Text("name"), begin, bar_end);
        segment_chart.axis.max_value =
            std::max(segment_chart.axis.max_value, bar_end);
      });
  if (!status.ok()) return status;
  Chart chart = {has_merged_groups ? "Exclusive time, the mean of each row"
                                   : "Exclusive time"};
  if (!segment_chart.names.empty()) chart.body = std::move(segment_chart);
  return chart;
}

}  // namespace

absl::StatusOr<Chart> BuildChart(const v1::ReadProfileRequest& request,
                                 ChartCapacity capacity, Session& session) {
  if (IsGrouped(request) && !request.inclusive() &&
      request.key() != v1::PROFILE_KEY_CONTEXT)
    return BuildStackedChart(request, capacity.max_rows, session);
  return BuildBarChart(request, capacity.max_bars, session);
}

}  // namespace traceq::cli
