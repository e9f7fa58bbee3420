// The commands `metrics`, `series` and `integrate`.

#include "client/cli/charts/chart_command.h"
#include "client/cli/core/command.h"

namespace traceq::cli {
namespace {

Command MakeMetricsCommand() {
  RecordCommand<v1::ListMetricsRequest> command(
      "metrics", "List the metrics, with their types, units and sample counts",
      "traceq metrics run --name '*power*'", {{}, {"description"}});
  auto& request = command.request();
  command.Add(MakeTextFlag("--name", "PATTERN",
                           "Only metrics that match this name or shell pattern",
                           request.mutable_name()));
  command.Add(MakeLocationsFlag(*request.mutable_selection()));
  command.Add(WithFields(
      {"each_series"},
      MakeSwitch("--series", "A row for each location that recorded a metric",
                 [&request] { request.set_each_series(true); })));
  return command.Finish();
}

Flag MakeTransformFlag(std::string name, std::string help,
                       v1::Transform transform, v1::SeriesSource& source) {
  const auto set_transform = [&source,
                              transform](const std::string& /*value*/) {
    if (source.transform() != v1::TRANSFORM_UNSPECIFIED) {
      return absl::InvalidArgumentError(
          "--relative, --deltas and --rate are mutually exclusive");
    }
    source.set_transform(transform);
    return absl::OkStatus();
  };
  return {.name = std::move(name),
          .value_name = "",
          .help = std::move(help),
          .set_value = set_transform,
          .fields = {"transform"}};
}

void AddSourceFlags(v1::SeriesSource& source, Command& command) {
  command.flags.insert(
      command.flags.end(),
      {MakeTextFlag("METRIC", "METRIC",
                    "A metric's name, a shell pattern, or #ID",
                    source.mutable_metric()),
       MakeTransformFlag("--relative", "Subtract the series' first value",
                         v1::TRANSFORM_RELATIVE, source),
       MakeTransformFlag("--deltas", "The difference from the previous sample",
                         v1::TRANSFORM_DELTA, source),
       MakeTransformFlag("--rate", "The difference per second",
                         v1::TRANSFORM_RATE, source),
       MakeTextFlag("--modulus", "N",
                    "The value at which the counter wraps, such as 2^32",
                    source.mutable_modulus()),
       MakeTextFlag("--mode", "MODE",
                    "Override the declared mode: absolute, accumulated, "
                    "absolute_last, ...",
                    source.mutable_mode()),
       MakeTextFlag(
           "--log", "LOG",
           "Read the metric from this sensor log, on the trace's time axis",
           source.mutable_log()),
       MakeTextFlag(
           "--start", "TIME",
           "The trace's first event on the log's clock: an ISO date, or "
           "seconds",
           source.mutable_start())});
}

Command MakeSeriesCommand() {
  RecordCommand<v1::ReadSeriesRequest> command(
      "series", "Print a metric's values over time, as samples or in bins",
      "traceq series run PAPI_TOT_CYC --rate --bins 20",
      {{}, {"type", "scope_type"}});
  auto& request = command.request();
  AddSourceFlags(*request.mutable_source(), command);
  command.AddSelection();
  command.Add(MakeSwitch("--changes-only",
                         "Omit samples that equal the previous sample",
                         [&request] { request.set_changes_only(true); }));
  command.Add(MakeSwitch("--edges", "Also the samples just outside the window",
                         [&request] { request.set_edges(true); }));
  command.Add(MakeCountFlag(
      "--bins", "First, last, extremes, count and mean of N equal bins",
      [&request](uint64_t count) { request.set_bins(count); }, UINT32_MAX));
  AddChartFlags(command);
  return command.Finish();
}

Command MakeIntegrateCommand() {
  RecordCommand<v1::SummarizeSeriesRequest> command(
      "integrate",
      "A metric's integral, mean, extremes and delta, over a window or by "
      "region",
      "traceq integrate run power --by-region");
  auto& request = command.request();
  AddSourceFlags(*request.mutable_source(), command);
  command.AddSelection();
  command.Add(MakeSwitch("--by-region",
                         "A row for each region, over the time that it is open",
                         [&request] { request.set_by_region(true); }));
  command.Add(MakeListFlag("--regions",
                           "Only these regions: names, or shell patterns",
                           request.mutable_regions()));
  command.Add(MakeSwitch("--exclusive",
                         "Only the time that a region is the innermost frame",
                         [&request] { request.set_exclusive(true); }));
  command.Add(WithFields(
      {"each_series"},
      MakeSwitch("--series", "Separate rows for each series of a metric",
                 [&request] { request.set_each_series(true); })));
  return command.Finish();
}

}  // namespace

std::vector<Command> MakeMetricCommands() {
  return {MakeMetricsCommand(), MakeSeriesCommand(), MakeIntegrateCommand()};
}

}  // namespace traceq::cli
