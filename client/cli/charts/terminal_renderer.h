#ifndef CLIENT_CLI_CHARTS_TERMINAL_RENDERER_H_
#define CLIENT_CLI_CHARTS_TERMINAL_RENDERER_H_

#include <string>

#include "client/cli/charts/chart.h"

namespace traceq::cli {

// The size and color support of the output terminal.
struct Screen {
  // Queries the terminal at standard output. For a pipe, uses $COLUMNS and
  // $LINES, without color.
  static Screen FromStdout();

  ChartCapacity GetCapacity() const;

  size_t column_count;
  size_t line_count;
  // If false, charts are drawn in ASCII and letters replace colors.
  bool has_color;
};

// Renders `chart` as text. No line is wider than `screen.column_count`.
std::string RenderForTerminal(const Chart& chart, Screen screen);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_TERMINAL_RENDERER_H_
