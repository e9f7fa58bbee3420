#include "client/cli/charts/terminal_renderer.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <format>
#include <functional>
#include <ranges>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "client/cli/charts/palette.h"
#include "client/cli/output/escape.h"

namespace traceq::cli {
namespace {

constexpr size_t kMinColumns = 24;
constexpr size_t kMinLines = 12;
constexpr size_t kMaxDimension = 2000;
constexpr size_t kMaxLegendLines = 3;
// Lines for the title, the axis, the legend and the next shell prompt.
constexpr size_t kReservedLines = 5 + kMaxLegendLines;
constexpr size_t kMinPanelLines = 8;

absl::string_view GetEnvironmentVariable(const char* name) {
  return absl::NullSafeStringView(secure_getenv(name));
}

// Returns the width left of the chart body: the labels and one space.
size_t ComputeMargin(size_t column_count) {
  return std::clamp<size_t>(column_count / 5, 8, 26);
}

std::string PadLeft(absl::string_view text, size_t column_count) {
  const std::string fitted = FitForTerminal(text, column_count);
  return std::string(column_count - GetTerminalWidth(fitted), ' ') + fitted;
}

std::string PadRight(absl::string_view text, size_t column_count) {
  const std::string fitted = FitForTerminal(text, column_count);
  return fitted + std::string(column_count - GetTerminalWidth(fitted), ' ');
}

// Maps `fraction` of an axis, in [0, 1], to an index in [0, cell_count).
size_t GetCellIndex(double fraction, size_t cell_count) {
  if (!(fraction > 0)) return 0;  // Also for NaN.
  const auto index =
      static_cast<size_t>(fraction * static_cast<double>(cell_count));
  return std::min(cell_count - 1, index);
}

// Returns the nearest entry in the 6x6x6 cube of the ANSI 256-color palette,
// which also works through ssh and tmux.
int ToAnsi256(Color color) {
  int cube_index = 0;
  for (const int shift : {16, 8, 0}) {
    const int value = static_cast<int>(color >> shift & 0xFF);
    cube_index =
        6 * cube_index + (value < 48 ? 0 : std::max(1, (value - 35) / 40));
  }
  return 16 + cube_index;
}

class TerminalRenderer {
 public:
  explicit TerminalRenderer(Screen screen)
      : screen_(screen),
        margin_(ComputeMargin(screen.column_count)),
        width_(screen.column_count - margin_) {}

  std::string Render(const Chart& chart) {
    AppendLine(FitForTerminal(chart.title, screen_.column_count));
    std::visit([this](const auto& body) { Draw(body); }, chart.body);
    return std::move(out_);
  }

 private:
  struct LegendEntry {
    std::string swatch;  // Two columns wide.
    std::string name;
  };

  void AppendLine(absl::string_view text) {
    out_ += std::string(absl::StripTrailingAsciiWhitespace(text)) + '\n';
  }

  std::string ApplyForeground(Color color, const std::string& text) const {
    return screen_.has_color
               ? std::format("\033[38;5;{}m{}\033[0m", ToAnsi256(color), text)
               : text;
  }

  static std::string ApplyBackground(Color color, const std::string& text) {
    const bool is_dark =
        3 * (color >> 16) + 6 * (color >> 8 & 0xFF) + (color & 0xFF) < 1280;
    return std::format("\033[48;5;{};38;5;{}m{}\033[0m", ToAnsi256(color),
                       is_dark ? 231 : 16, text);
  }

  static std::string RepeatGlyph(absl::string_view glyph, size_t count) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text.append(glyph.data(), glyph.size());
    return text;
  }

  void DrawAxis(const Axis& axis) {
    std::string rule(width_, '-');
    std::string labels;
    for (const Axis::Tick& tick : axis.ComputeTicks(width_ / 11 + 1)) {
      const size_t cell_index = GetCellIndex(tick.fraction, width_);
      rule[cell_index] = '+';
      if (tick.label.size() > width_) continue;
      const size_t start =
          std::min(cell_index - std::min(cell_index, tick.label.size() / 2),
                   width_ - tick.label.size());
      if (labels.empty() || start > labels.size())
        labels += std::string(start - labels.size(), ' ') + tick.label;
    }
    AppendLine(std::string(margin_, ' ') + rule);
    AppendLine(PadLeft(axis.title, margin_ - 1) + ' ' + labels);
  }

  void DrawLegend(const std::vector<LegendEntry>& legend_entries) {
    constexpr size_t kOverflowNoteWidth = 12;
    std::string line;
    size_t used_width = 0;
    size_t line_count = 1;
    for (size_t i = 0; i < legend_entries.size(); ++i) {
      const std::string name = FitForTerminal(
          legend_entries[i].name,
          std::min<size_t>(40, screen_.column_count - kOverflowNoteWidth - 5));
      const size_t entry_width = GetTerminalWidth(name) + 5;
      const bool is_last_line = line_count == kMaxLegendLines;
      const size_t note_width = is_last_line ? kOverflowNoteWidth : 0;
      if (used_width + entry_width + note_width > screen_.column_count) {
        if (is_last_line) {
          line += std::format("+{} more", legend_entries.size() - i);
          break;
        }
        AppendLine(line);
        line.clear();
        ++line_count;
        used_width = 0;
      }
      line += legend_entries[i].swatch + ' ' + name + "  ";
      used_width += entry_width;
    }
    AppendLine(line);
  }

  void Draw(std::monostate /*empty_body*/) { AppendLine("nothing to draw"); }

  // Without color, `letter` fills the segment. With color, it appears only in
  // the first cell, to distinguish similar colors.
  std::string RenderSegment(const std::string& name, char letter,
                            bool is_dimmed, size_t cell_count) const {
    if (!screen_.has_color) {
      return RepeatGlyph(
          std::string(1, is_dimmed ? absl::ascii_tolower(letter) : letter),
          cell_count);
    }
    if (is_dimmed) {
      return ApplyForeground(
          GetRegionColor(name),
          absl::ascii_tolower(letter) + RepeatGlyph("░", cell_count - 1));
    }
    return ApplyBackground(GetRegionColor(name),
                           letter + std::string(cell_count - 1, ' '));
  }

  void Draw(const SegmentChart& segment_chart) {
    std::vector<char> letters(segment_chart.names.size(), '#');
    std::vector<LegendEntry> legend_entries;
    char next_letter = 'A';
    for (const size_t name_index : segment_chart.GetLegendOrder()) {
      if (next_letter <= 'Z') {
        letters[name_index] = next_letter;
        ++next_letter;
      }
      legend_entries.push_back({RenderSegment(segment_chart.names[name_index],
                                              letters[name_index], false, 2),
                                segment_chart.names[name_index]});
    }
    for (const SegmentChart::Row& row : segment_chart.rows) {
      std::string line = PadLeft(row.label, margin_ - 1) + ' ';
      size_t drawn_width = 0;
      const auto to_column = [&](double value) {
        return static_cast<size_t>(std::lround(
            segment_chart.axis.Normalize(value) * static_cast<double>(width_)));
      };
      for (const SegmentChart::Segment& segment : row.segments) {
        const size_t begin = to_column(segment.begin);
        const size_t end = to_column(segment.end);
        if (end <= begin) continue;
        line += std::string(begin - drawn_width, ' ') +
                RenderSegment(segment_chart.names[segment.name_index],
                              letters[segment.name_index], segment.is_dimmed,
                              end - begin);
        drawn_width = end;
      }
      AppendLine(line);
    }
    DrawAxis(segment_chart.axis);
    DrawLegend(legend_entries);
    if (segment_chart.HasDimmedSegment()) {
      AppendLine(
          FitForTerminal("lower case: mostly idle", screen_.column_count));
    }
  }

  std::string RenderBar(const BarChart::Row& row, double bar_width) const {
    constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (!screen_.has_color) return RepeatGlyph("#", std::lround(bar_width));
    const auto eighths = static_cast<size_t>(std::lround(8 * bar_width));
    return ApplyForeground(
        GetRegionColor(row.color_key),
        RepeatGlyph("█", eighths / 8) + kEighths[eighths % 8]);
  }

  void Draw(const BarChart& bar_chart) {
    std::vector<size_t> widths;
    widths.reserve(bar_chart.column_headers.size());
    for (const std::string& header : bar_chart.column_headers)
      widths.push_back(header.size());
    for (const BarChart::Row& row : bar_chart.rows) {
      widths[0] =
          std::max(widths[0], GetTerminalWidth(FitForTerminal(
                                  row.label, screen_.column_count / 3)));
      for (size_t i = 0; i < row.stat_cells.size(); ++i)
        widths[i + 1] = std::max(widths[i + 1], row.stat_cells[i].size());
    }
    const auto get_used_width = [&] {
      return std::ranges::fold_left(widths, 2 * widths.size(), std::plus());
    };
    while (widths.size() > 1 &&
           get_used_width() + screen_.column_count / 6 > screen_.column_count)
      widths.pop_back();
    const auto format_row = [&](const std::string& label,
                                std::span<const std::string> stat_cells) {
      std::string line = PadRight(label, widths[0]);
      for (size_t i = 1; i < widths.size(); ++i)
        line += PadLeft(stat_cells[i - 1], widths[i] + 2);
      return line;
    };
    AppendLine(absl::AsciiStrToUpper(
        format_row(bar_chart.column_headers[0],
                   std::span(bar_chart.column_headers).subspan(1))));
    const auto max_bar_width =
        static_cast<double>(screen_.column_count - get_used_width());
    for (const BarChart::Row& row : bar_chart.rows) {
      const double fraction =
          row.value > 0 ? bar_chart.axis.Normalize(row.value) : 0;
      AppendLine(format_row(row.label, row.stat_cells) + "  " +
                 RenderBar(row, fraction * max_bar_width));
    }
  }

  std::string RenderHeatCell(std::optional<size_t> level,
                             size_t cell_count) const {
    if (!level) return '.' + std::string(cell_count - 1, ' ');
    if (screen_.has_color) {
      return ApplyBackground(GetHeatColor(*level),
                             std::string(cell_count, ' '));
    }
    return static_cast<char>('1' + *level) + std::string(cell_count - 1, ' ');
  }

  void Draw(const HeatMap& heat_map) {
    const size_t side_length = heat_map.labels.size();
    const size_t cell_width = std::clamp<size_t>(width_ / side_length, 1, 4);
    std::string header;
    size_t used_width = 0;
    for (size_t column = 0; column < side_length; ++column) {
      const std::string label =
          FitForTerminal(heat_map.labels[column], margin_);
      if (column * cell_width < used_width ||
          column * cell_width + GetTerminalWidth(label) > width_)
        continue;
      header +=
          std::string(column * cell_width - used_width, ' ') + label + ' ';
      used_width = column * cell_width + GetTerminalWidth(label) + 1;
    }
    AppendLine(PadLeft("to " + heat_map.endpoint_type, margin_ - 1) + ' ' +
               header);
    for (size_t row = 0; row < side_length; ++row) {
      std::string line =
          PadLeft((row == 0 ? "from " : "") + heat_map.labels[row],
                  margin_ - 1) +
          ' ';
      for (size_t column = 0; column < side_length; ++column) {
        line += RenderHeatCell(heat_map.levels[row * side_length + column],
                               cell_width);
      }
      AppendLine(line);
    }
    std::vector<LegendEntry> legend_entries(kHeatLevelCount);
    for (size_t level = 0; level < kHeatLevelCount; ++level) {
      legend_entries[level] = {RenderHeatCell(level, 2),
                               "up to " + heat_map.level_upper_bounds[level]};
    }
    DrawLegend(legend_entries);
  }

  std::string RenderMarker(size_t line_index) const {
    return screen_.has_color ? ApplyForeground(GetLineColor(line_index), "•")
                             : std::string(1, "*ox+#@%="[line_index]);
  }

  // Calls `plot(point, column)` for each point of `line` that has a value, and
  // each column that the point covers.
  template <typename Plot>
  void ForEachPoint(const LineChart::Line& line, Plot plot) const {
    const size_t step_count = std::max(line.points.size(), width_);
    for (size_t step = 0; step < step_count; ++step) {
      const LineChart::Point& point =
          line.points[step * line.points.size() / step_count];
      if (!std::isnan(point.mean)) plot(point, step * width_ / step_count);
    }
  }

  // Returns the cells of `panel` in row-major order, from the bottom row up.
  // Every line's means are drawn over all ranges.
  std::vector<std::string> PlotPanel(const LineChart::Panel& panel,
                                     size_t height) const {
    std::vector<std::string> cells(height * width_, " ");
    const auto get_row = [&](double value) {
      return GetCellIndex(panel.value_axis.Normalize(value), height);
    };
    for (size_t i = 0; i < panel.lines.size(); ++i) {
      const std::string shade =
          ApplyForeground(GetLineColor(i), screen_.has_color ? "░" : ":");
      ForEachPoint(panel.lines[i], [&](LineChart::Point point, size_t column) {
        const size_t last_row = get_row(point.maximum);
        for (size_t row = get_row(point.minimum); row <= last_row; ++row)
          cells[row * width_ + column] = shade;
      });
    }
    for (size_t i = 0; i < panel.lines.size(); ++i) {
      const std::string marker = RenderMarker(i);
      ForEachPoint(panel.lines[i], [&](LineChart::Point point, size_t column) {
        cells[get_row(point.mean) * width_ + column] = marker;
      });
    }
    return cells;
  }

  void DrawPanel(const LineChart::Panel& panel, size_t height,
                 const Axis& time_axis) {
    const std::vector<std::string> cells = PlotPanel(panel, height);
    std::vector<std::string> labels(height);
    for (const Axis::Tick& tick : panel.value_axis.ComputeTicks(height / 2 + 2))
      labels[GetCellIndex(tick.fraction, height)] = tick.label;
    AppendLine(FitForTerminal(panel.value_axis.title, screen_.column_count));
    for (const size_t row :
         std::views::iota(size_t{0}, height) | std::views::reverse) {
      std::string line = PadLeft(labels[row], margin_ - 2) +
                         (labels[row].empty() ? " |" : " +");
      for (size_t column = 0; column < width_; ++column)
        line += cells[row * width_ + column];
      AppendLine(line);
    }
    DrawAxis(time_axis);
    std::vector<LegendEntry> legend_entries;
    legend_entries.reserve(panel.lines.size());
    for (size_t i = 0; i < panel.lines.size(); ++i) {
      legend_entries.push_back(
          {RepeatGlyph(RenderMarker(i), 2), panel.lines[i].label});
    }
    DrawLegend(legend_entries);
  }

  void Draw(const LineChart& line_chart) {
    constexpr size_t kMaxHeight = 20;
    for (const LineChart::Panel& panel : line_chart.panels) {
      DrawPanel(panel,
                std::clamp((screen_.line_count - 2) / line_chart.panels.size(),
                           kMinPanelLines + 2, kMaxHeight) -
                    5,
                line_chart.time_axis);
    }
  }

  const Screen screen_;
  const size_t margin_;
  const size_t width_;  // Of the chart body, in columns.
  std::string out_;
};

}  // namespace

Screen Screen::FromStdout() {
  winsize window_size = {};
  const bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window_size) == 0;
  const auto get_dimension = [](size_t measured_size, const char* variable_name,
                                size_t default_size, size_t min_size) {
    size_t size = measured_size;
    if (size == 0) {
      const bool is_set =
          absl::SimpleAtoi(GetEnvironmentVariable(variable_name), &size);
      if (!is_set) size = default_size;
    }
    return std::clamp(size, min_size, kMaxDimension);
  };
  return {get_dimension(window_size.ws_col, "COLUMNS", 80, kMinColumns),
          get_dimension(window_size.ws_row, "LINES", is_terminal ? 24 : 40,
                        kMinLines),
          is_terminal && GetEnvironmentVariable("NO_COLOR").empty() &&
              GetEnvironmentVariable("TERM") != "dumb"};
}

ChartCapacity Screen::GetCapacity() const {
  const size_t width = column_count - ComputeMargin(column_count);
  const size_t row_count = line_count - kReservedLines;
  return {.max_bins = width,
          .max_rows = row_count,
          .max_bars = line_count - 3,
          .max_heat_map_side = std::min(row_count, width / 2),
          .max_panels = std::max<size_t>(2, line_count / kMinPanelLines)};
}

std::string RenderForTerminal(const Chart& chart, Screen screen) {
  return TerminalRenderer(screen).Render(chart);
}

}  // namespace traceq::cli
