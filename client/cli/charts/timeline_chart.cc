#include "client/cli/charts/chart_builders.h"
#include "client/cli/output/labels.h"

namespace traceq::cli {

absl::StatusOr<Chart> BuildChart(v1::ReadTimelineRequest request,
                                 ChartCapacity capacity, Session& session) {
  if (request.bins() == 0) request.set_bins(capacity.max_bins);
  request.set_max_rows(capacity.max_rows);
  SegmentChart segment_chart = {{"time", true}};
  absl::Status status =
      session.ForEachRecord(request, [&](const client::Record& bin) {
        const double begin = GetElapsedSeconds(bin, bin["begin"]);
        segment_chart.axis.max_value = GetElapsedSeconds(bin, bin["end"]);
        if (bin["bin"] == 0) {
          segment_chart.axis.min_value = begin;
          segment_chart.rows.push_back({bin.Text("row")});
        }
        if (bin["busy_ticks"] == 0 || segment_chart.rows.empty()) return;
        const bool is_mostly_idle =
            2 * static_cast<double>(bin["busy_ticks"]) <
            static_cast<double>(bin["end"] - bin["begin"]) *
                static_cast<double>(bin["locations"]);
        segment_chart.AddSegment(GetNameOrId(bin, "region"), begin,
                                 segment_chart.axis.max_value, is_mostly_idle);
      });
  if (!status.ok()) return status;
  Chart chart = {"The region with the most time"};
  if (!segment_chart.names.empty()) chart.body = std::move(segment_chart);
  return chart;
}

}  // namespace traceq::cli
