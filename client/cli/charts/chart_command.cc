#include "client/cli/charts/chart_command.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/charts/svg_renderer.h"
#include "client/cli/charts/terminal_renderer.h"
#include "client/cli/output/output_file.h"

namespace traceq::cli {

std::vector<Flag> ChartOptions::MakeFlags() {
  return {
      MakeTextFlag("--svg", "FILE", "Write an SVG chart to this file",
                   &svg_path),
      MakeSwitch("--plot",
                 "Draw a text chart, even to a pipe; the default on a terminal "
                 "without --format",
                 [this] { force_text_chart = true; })};
}

absl::Status ChartOptions::Run(Session& session, bool has_row_flags,
                               const std::string& subject,
                               ChartBuilder build_chart,
                               absl::FunctionRef<absl::Status()> print) const {
  if (has_row_flags && (force_text_chart || !svg_path.empty())) {
    return absl::InvalidArgumentError(
        "--plot and --svg draw the entire result; omit --limit, --resume, "
        "--changes-only and --edges");
  }
  if (force_text_chart && session.has_explicit_format()) {
    return absl::InvalidArgumentError(
        "--plot and --format are mutually exclusive");
  }
  const auto build_titled_chart = [&](ChartCapacity capacity) {
    absl::StatusOr<Chart> chart = build_chart(capacity);
    if (chart.ok()) chart->title = absl::StrCat(chart->title, ": ", subject);
    return chart;
  };

  if (!svg_path.empty()) {
    absl::Status write_status =
        WriteFileAtomically(svg_path, [&](Output& file) {
          const absl::StatusOr<Chart> chart = build_titled_chart(kSvgCapacity);
          if (chart.ok()) file.Append(RenderSvg(*chart));
          return chart.status();
        });
    if (!write_status.ok() ||
        (!force_text_chart && !session.has_explicit_format()))
      return write_status;
  }
  if (!force_text_chart && (has_row_flags || session.has_explicit_format() ||
                            !session.output().is_terminal()))
    return print();
  const Screen screen = Screen::FromStdout();
  const absl::StatusOr<Chart> chart = build_titled_chart(screen.GetCapacity());
  if (chart.ok()) session.output().Append(RenderForTerminal(*chart, screen));
  return chart.status();
}

std::string DescribeSubject(const std::string& trace,
                            const v1::Selection& selection) {
  std::string subject = trace;
  if (!selection.from().empty())
    absl::StrAppend(&subject, " from ", selection.from());
  if (!selection.to().empty())
    absl::StrAppend(&subject, " to ", selection.to());
  if (!selection.locations().empty()) {
    absl::StrAppend(&subject, " on ",
                    absl::StrJoin(selection.locations(), ","));
  }
  return subject;
}

}  // namespace traceq::cli
