#include <cmath>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/charts/chart_builders.h"
#include "client/cli/charts/folded_records.h"
#include "client/cli/charts/palette.h"
#include "client/cli/output/labels.h"

namespace traceq::cli {
namespace {

using client::Record;
using MetricTitles = absl::flat_hash_map<uint64_t, std::string>;

absl::StatusOr<MetricTitles> FetchMetricTitles(
    const v1::ReadSeriesRequest& request, Session& session) {
  const v1::SeriesSource& source = request.source();
  v1::ListMetricsRequest list_request;
  list_request.set_trace(source.log().empty() ? request.trace() : source.log());
  const absl::string_view unit_suffix =
      source.transform() == v1::TRANSFORM_RATE ? "/s" : "";
  MetricTitles titles;
  absl::Status status =
      session.ForEachRecord(list_request, [&](const Record& metric) {
        titles[metric["id"]] = FormatMetricTitle(metric, unit_suffix);
      });
  if (!status.ok()) return status;
  return titles;
}

// Builds a panel per metric and a line per series from `folded_bin` rows.
class LineChartBuilder {
 public:
  explicit LineChartBuilder(MetricTitles titles) : titles_(std::move(titles)) {}

  uint64_t omitted_metric_count() const { return omitted_metric_count_; }

  void AddBin(const Record& bin) {
    if (!first_bin_time_) StartChart(bin);
    if (bin.time == *first_bin_time_) StartLine(bin);
    chart_.time_axis.max_value = GetElapsedSeconds(bin, bin["end"]);
    const LineChart::Point point = {bin.Number("minimum"), bin.Number("mean"),
                                    bin.Number("maximum")};
    LineChart::Panel& panel = chart_.panels.back();
    panel.lines.back().points.push_back(point);
    Axis& axis = panel.value_axis;
    axis.min_value = std::fmin(axis.min_value, point.minimum);
    axis.max_value = std::fmax(axis.max_value, point.maximum);
  }

  // Omits the panels in which no bin has a value.
  LineChart Finish() && {
    std::erase_if(chart_.panels, [](const LineChart::Panel& panel) {
      return std::isnan(panel.value_axis.min_value);
    });
    return std::move(chart_);
  }

 private:
  void StartChart(const Record& bin) {
    first_bin_time_ = bin.time;
    chart_.time_axis.min_value = GetElapsedSeconds(bin, bin.time);
    const auto& totals = bin.schema->header().totals();
    if (totals.contains("omitted_metrics"))
      omitted_metric_count_ = totals.at("omitted_metrics");
  }

  void StartLine(const Record& bin) {
    if (bin["metric"] != metric_) {
      metric_ = bin["metric"];
      chart_.panels.push_back({.value_axis = {.title = titles_[*metric_],
                                              .min_value = NAN,
                                              .max_value = NAN}});
    }
    std::string label =
        bin["series"] > 1
            ? std::format("the mean of {} series", bin["series"])
            : std::format("{} (location {})", GetNameOrId(bin, "scope"),
                          bin.location);
    chart_.panels.back().lines.push_back({std::move(label)});
  }

  MetricTitles titles_;
  LineChart chart_ = {.time_axis = {.title = "time", .is_seconds = true}};
  std::optional<uint64_t> first_bin_time_;
  std::optional<uint64_t> metric_;  // Of the last panel.
  uint64_t omitted_metric_count_ = 0;
};

const char* GetSeriesChartTitle(v1::Transform transform) {
  switch (transform) {
    case v1::TRANSFORM_RELATIVE:
      return "Change since the start";
    case v1::TRANSFORM_DELTA:
      return "Change between samples";
    case v1::TRANSFORM_RATE:
      return "Rate";
    default:
      return "Mean and range";
  }
}

}  // namespace

absl::StatusOr<Chart> BuildChart(v1::ReadSeriesRequest request,
                                 ChartCapacity capacity, Session& session) {
  if (request.bins() == 0) request.set_bins(capacity.max_bins);
  request.set_max_series(kLineColorCount);
  request.set_max_metrics(capacity.max_panels);
  absl::StatusOr<MetricTitles> titles = FetchMetricTitles(request, session);
  if (!titles.ok()) return titles.status();

  LineChartBuilder builder(*std::move(titles));
  absl::Status status =
      ForEachFoldedRecord(request, "max_series", session,
                          [&](const Record& bin) { builder.AddBin(bin); });
  if (!status.ok()) return status;
  if (builder.omitted_metric_count() > 0) {
    session.PrintDiagnostic(std::format(
        "{} more metrics are not drawn; use a pattern that matches at most {}",
        builder.omitted_metric_count(), capacity.max_panels));
  }
  LineChart line_chart = std::move(builder).Finish();
  Chart chart = {GetSeriesChartTitle(request.source().transform())};
  if (!line_chart.panels.empty()) chart.body = std::move(line_chart);
  return chart;
}

}  // namespace traceq::cli
