#ifndef CLIENT_CLI_CHARTS_CHART_COMMAND_H_
#define CLIENT_CLI_CHARTS_CHART_COMMAND_H_

#include <memory>
#include <string>

#include "client/cli/charts/chart_builders.h"
#include "client/cli/core/command.h"

namespace traceq::cli {

// The values of a command's chart flags, --svg and --plot.
struct ChartOptions {
  using ChartBuilder = absl::FunctionRef<absl::StatusOr<Chart>(ChartCapacity)>;

  std::vector<Flag> MakeFlags();
  // Produces the output that the flags select. By default, draws a text chart
  // on a terminal and calls `print` otherwise. `has_row_flags` means that a
  // flag such as --limit selects individual rows, which excludes a chart.
  // `subject` is appended to the chart's title.
  absl::Status Run(Session& session, bool has_row_flags,
                   const std::string& subject, ChartBuilder build_chart,
                   absl::FunctionRef<absl::Status()> print) const;

  std::string svg_path;
  bool force_text_chart = false;
};

// Describes the query for a chart title, for example "run42 from 1s to 2s".
std::string DescribeSubject(const std::string& trace,
                            const v1::Selection& selection);

// Adds --svg and --plot to `command`, and makes it draw its result as a chart
// when standard output is a terminal.
template <typename Request>
void AddChartFlags(RecordCommand<Request>& command) {
  const auto chart_options = std::make_shared<ChartOptions>();
  for (Flag& flag : chart_options->MakeFlags()) command.Add(std::move(flag));
  command.run = [chart_options, &request = command.request(),
                 print = command.run](Session& session) {
    bool has_row_flags =
        request.options().limit() > 0 || !request.options().cursor().empty();
    if constexpr (std::is_same_v<Request, v1::ReadSeriesRequest>)
      has_row_flags |= request.changes_only() || request.edges();
    return chart_options->Run(
        session, has_row_flags,
        DescribeSubject(request.trace(), request.selection()),
        [&](ChartCapacity capacity) {
          return BuildChart(request, capacity, session);
        },
        [&] { return print(session); });
  };
}

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_CHART_COMMAND_H_
