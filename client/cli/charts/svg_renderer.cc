#include "client/cli/charts/svg_renderer.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>
#include <span>

#include "absl/strings/ascii.h"
#include "client/cli/charts/palette.h"
#include "client/cli/output/escape.h"

namespace traceq::cli {
namespace {

// Dimensions in pixels.
constexpr double kImageWidth = 960;
constexpr double kBodyLeft = 170;  // Left edge of the chart body.
constexpr double kBodyWidth = 760;
constexpr double kPadding = 16;
constexpr double kLineHeight = 18;
constexpr double kCharacterWidth = 7.2;  // At least most fonts' average.

constexpr size_t kTooltipColumns = 400;

size_t PixelsToColumns(double pixels) {
  return static_cast<size_t>(pixels / kCharacterWidth);
}

// Estimates the rendered width of `text` in pixels.
double EstimateTextWidth(const std::string& text) {
  const std::string escaped = EscapeForTerminal(text);
  return kCharacterWidth *
         (0.93 * static_cast<double>(GetTerminalWidth(escaped)) +
          0.27 * static_cast<double>(
                     std::ranges::count_if(escaped, absl::ascii_isupper)));
}

// Shortens `text` to about `max_width` pixels and escapes it for XML.
std::string FitText(const std::string& text, double max_width) {
  size_t column_count = PixelsToColumns(1.1 * max_width);
  while (column_count > 2 &&
         EstimateTextWidth(FitForTerminal(text, column_count)) > max_width)
    --column_count;
  return FitForXml(text, column_count);
}

class SvgRenderer {
 public:
  std::string Render(const Chart& chart) {
    AppendLine(
        R"(<text x="{}" y="26" font-size="15" font-weight="bold">{}</text>)",
        kPadding, FitText(chart.title, 0.7 * kImageWidth));
    std::visit([this](const auto& body) { Draw(body); }, chart.body);
    return std::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222" xml:space="preserve">)"
        "\n<title>{2}</title>\n"
        R"(<rect width="100%" height="100%" fill="#fff"/>)"
        "\n{3}</svg>\n",
        kImageWidth, std::ceil(top_ + kPadding),
        FitForXml(chart.title, kTooltipColumns), out_);
  }

 private:
  struct LegendEntry {
    Color color;
    std::string name;
    bool is_dimmed = false;
  };
  struct Box {
    double x, y, width, height;
  };

  template <typename... Values>
  void AppendLine(std::format_string<Values...> format, Values&&... values) {
    std::format_to(std::back_inserter(out_), format,
                   std::forward<Values>(values)...);
    out_ += '\n';
  }

  // `y` is the vertical center of the text, and `max_width` is in pixels.
  void DrawText(double x, double y, const char* anchor, const std::string& text,
                double max_width = kBodyWidth) {
    AppendLine(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x,
               y + 4, anchor, FitText(text, max_width));
  }

  void DrawVerticalText(double x, double y, const char* anchor,
                        const std::string& text, double max_width) {
    AppendLine(R"svg(<g transform="rotate(-90 {:.1f} {:.1f})">)svg", x, y);
    DrawText(x, y, anchor, text, max_width);
    AppendLine("</g>");
  }

  void DrawRectangle(Box box, Color color, const std::string& tooltip,
                     bool is_dimmed = false) {
    AppendLine(
        R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="#{:06x}"{} shape-rendering="crispEdges"><title>{}</title></rect>)",
        box.x, box.y, box.width, box.height, color,
        is_dimmed ? R"( fill-opacity="0.4")" : "",
        FitForXml(tooltip, kTooltipColumns));
  }

  void DrawRule(Box box, const char* color = "#666") {
    AppendLine(R"(<path d="M{:.1f} {:.1f}l{:.1f} {:.1f}" stroke="{}"/>)", box.x,
               box.y, box.width, box.height, color);
  }

  void DrawAxis(const Axis& axis, double axis_left = kBodyLeft,
                double width = kBodyWidth) {
    DrawRule({axis_left, top_, width, 0});
    for (const Axis::Tick& tick :
         axis.ComputeTicks(PixelsToColumns(width) / 11)) {
      DrawRule({axis_left + tick.fraction * width, top_, 0, 5});
      DrawText(axis_left + tick.fraction * width, top_ + 14, "middle",
               tick.label);
    }
    DrawText(axis_left + width / 2, top_ + 32, "middle", axis.title);
    top_ += 46;
  }

  void DrawLegend(const std::vector<LegendEntry>& legend_entries) {
    constexpr double kMaxNameWidth = 330;
    double x = kBodyLeft;
    for (const LegendEntry& entry : legend_entries) {
      const double width =
          34 + std::min(kMaxNameWidth, EstimateTextWidth(entry.name));
      if (x + width > kImageWidth) {
        x = kBodyLeft;
        top_ += kLineHeight;
      }
      DrawRectangle({x, top_ + 3, 12, 12}, entry.color, entry.name,
                    entry.is_dimmed);
      DrawText(x + 17, top_ + 9, "start", entry.name, kMaxNameWidth);
      x += width;
    }
    top_ += kLineHeight;
  }

  // Returns n such that labels on every n-th row of `height` pixels do not
  // overlap.
  static size_t ComputeLabelStride(double height) {
    return static_cast<size_t>(std::ceil(13 / height));
  }

  void Draw(std::monostate /*empty_body*/) {
    DrawText(kPadding, top_, "start", "Nothing to draw");
  }

  void Draw(const SegmentChart& segment_chart) {
    constexpr size_t kMaxLegendEntries = 20;
    const double height = static_cast<double>(
        std::clamp<size_t>(640 / segment_chart.rows.size(), 5, 28));
    for (size_t i = 0; i < segment_chart.rows.size(); ++i) {
      if (i % ComputeLabelStride(height) == 0) {
        DrawText(kBodyLeft - 8, top_ + height / 2, "end",
                 segment_chart.rows[i].label, kBodyLeft - 10);
      }
      for (const SegmentChart::Segment& segment :
           segment_chart.rows[i].segments) {
        const double begin = segment_chart.axis.Normalize(segment.begin);
        const std::string& name = segment_chart.names[segment.name_index];
        DrawRectangle(
            {kBodyLeft + begin * kBodyWidth, top_,
             (segment_chart.axis.Normalize(segment.end) - begin) * kBodyWidth,
             height - std::floor(height / 8)},
            GetRegionColor(name), name, segment.is_dimmed);
      }
      top_ += height;
    }
    DrawAxis(segment_chart.axis);
    std::vector<LegendEntry> legend_entries;
    for (const size_t name_index : segment_chart.GetLegendOrder()) {
      if (legend_entries.size() < kMaxLegendEntries) {
        legend_entries.push_back(
            {GetRegionColor(segment_chart.names[name_index]),
             segment_chart.names[name_index]});
      }
    }
    if (segment_chart.names.size() > kMaxLegendEntries) {
      legend_entries.push_back(
          {0xFF'FFFF, std::format("and {} more", segment_chart.names.size() -
                                                     kMaxLegendEntries)});
    }
    if (segment_chart.HasDimmedSegment())
      legend_entries.push_back({0x88'8888, "faint: mostly idle", true});
    DrawLegend(legend_entries);
  }

  void Draw(const BarChart& bar_chart) {
    constexpr double kRowHeight = 20;
    constexpr double kStatCellWidth = 76;
    double bar_left = 0;
    for (const BarChart::Row& row : bar_chart.rows)
      bar_left = std::max(bar_left, EstimateTextWidth(row.label) + 10);
    bar_left = kPadding + std::clamp(bar_left, 80.0, 280.0);
    const double width =
        kImageWidth - kPadding - bar_left -
        kStatCellWidth *
            static_cast<double>(bar_chart.column_headers.size() - 1);
    const auto write_row = [&](const std::string& label,
                               std::span<const std::string> stat_cells) {
      DrawText(kPadding, top_ + kRowHeight / 2, "start", label,
               bar_left - kPadding - 8);
      double x = bar_left + width;
      for (const std::string& stat_cell : stat_cells) {
        x += kStatCellWidth;
        DrawText(x, top_ + kRowHeight / 2, "end", stat_cell);
      }
      top_ += kRowHeight;
    };
    AppendLine(R"(<g font-weight="bold">)");
    write_row(bar_chart.column_headers[0],
              std::span(bar_chart.column_headers).subspan(1));
    AppendLine("</g>");
    for (const BarChart::Row& row : bar_chart.rows) {
      DrawRectangle(
          {bar_left, top_ + 3,
           row.value > 0 ? bar_chart.axis.Normalize(row.value) * width : 0,
           kRowHeight - 6},
          GetRegionColor(row.color_key), row.label);
      write_row(row.label, row.stat_cells);
    }
    top_ += 4;
    DrawAxis(bar_chart.axis, bar_left, width);
  }

  void Draw(const HeatMap& heat_map) {
    constexpr double kMaxLabelWidth = 120;
    const size_t side_length = heat_map.labels.size();
    const double cell_size =
        static_cast<double>(std::clamp<size_t>(560 / side_length, 4, 70));
    const double grid_size = cell_size * static_cast<double>(side_length);
    double label_width = 0;
    for (const std::string& label : heat_map.labels) {
      label_width =
          std::clamp(EstimateTextWidth(label), label_width, kMaxLabelWidth);
    }
    const bool rotates_labels =
        label_width + 4 >
        cell_size * static_cast<double>(ComputeLabelStride(cell_size));

    AppendLine(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#f3f3f3"/>)",
               kBodyLeft, top_, grid_size, grid_size);
    for (size_t row = 0; row < side_length; ++row) {
      const double offset = cell_size * static_cast<double>(row);
      for (size_t column = 0; column < side_length; ++column) {
        const std::optional<size_t> level =
            heat_map.levels[row * side_length + column];
        if (level) {
          DrawRectangle(
              {kBodyLeft + cell_size * static_cast<double>(column),
               top_ + offset, cell_size, cell_size},
              GetHeatColor(*level),
              heat_map.labels[row] + " to " + heat_map.labels[column]);
        }
      }
      if (row % ComputeLabelStride(cell_size) != 0) continue;
      DrawText(kBodyLeft - 8, top_ + offset + cell_size / 2, "end",
               heat_map.labels[row], kMaxLabelWidth);
      if (rotates_labels) {
        DrawVerticalText(kBodyLeft + offset + cell_size / 2,
                         top_ + grid_size + 6, "end", heat_map.labels[row],
                         kMaxLabelWidth);
      } else {
        DrawText(kBodyLeft + offset + cell_size / 2, top_ + grid_size + 12,
                 "middle", heat_map.labels[row]);
      }
    }
    DrawVerticalText(kBodyLeft - label_width - 24, top_ + grid_size / 2,
                     "middle", "sending " + heat_map.endpoint_type, kBodyWidth);
    top_ += grid_size + (rotates_labels ? label_width + 22 : 32);
    DrawText(kBodyLeft + grid_size / 2, top_, "middle",
             "receiving " + heat_map.endpoint_type);
    top_ += 14;
    std::vector<LegendEntry> legend_entries(kHeatLevelCount);
    for (size_t level = 0; level < kHeatLevelCount; ++level) {
      legend_entries[level] = {GetHeatColor(level),
                               "up to " + heat_map.level_upper_bounds[level]};
    }
    DrawLegend(legend_entries);
  }

  void DrawLine(const LineChart::Line& line, Color color,
                const Axis& value_axis, double height) {
    const double bin_width =
        kBodyWidth / static_cast<double>(line.points.size());
    const auto get_y = [&](double value) {
      return top_ + (1 - value_axis.Normalize(value)) * height;
    };
    std::string range_path;
    std::string mean_path;
    for (size_t i = 0; i < line.points.size(); ++i) {
      const LineChart::Point& point = line.points[i];
      if (std::isnan(point.mean)) continue;
      const double x = kBodyLeft + bin_width * static_cast<double>(i);
      const bool is_connected = i > 0 && !std::isnan(line.points[i - 1].mean);
      std::format_to(std::back_inserter(mean_path), "{}{:.1f} {:.1f}h{:.2f}",
                     is_connected ? 'L' : 'M', x, get_y(point.mean), bin_width);
      if (point.minimum < point.maximum) {
        std::format_to(std::back_inserter(range_path),
                       "M{0:.2f} {1:.1f}h{2:.2f}V{3:.1f}H{0:.2f}z", x,
                       get_y(point.maximum), bin_width, get_y(point.minimum));
      }
    }
    AppendLine(R"(<path d="{}" fill="#{:06x}" fill-opacity="0.25"/>)",
               range_path, color);
    AppendLine(
        R"(<path d="{}" fill="none" stroke="#{:06x}" stroke-width="1.3" stroke-linejoin="round"/>)",
        mean_path, color);
  }

  void Draw(const LineChart& line_chart) {
    const double height = line_chart.panels.size() == 1 ? 300 : 160;
    for (const LineChart::Panel& panel : line_chart.panels) {
      DrawText(kBodyLeft, top_ + 6, "start", panel.value_axis.title);
      top_ += 24;
      for (const Axis::Tick& tick : panel.value_axis.ComputeTicks(7)) {
        DrawRule(
            {kBodyLeft, top_ + (1 - tick.fraction) * height, kBodyWidth, 0},
            "#e2e2e2");
        DrawText(kBodyLeft - 8, top_ + (1 - tick.fraction) * height, "end",
                 tick.label, kBodyLeft);
      }
      DrawRule({kBodyLeft, top_, 0, height + 6});
      std::vector<LegendEntry> legend_entries;
      for (const LineChart::Line& line : panel.lines) {
        legend_entries.push_back(
            {GetLineColor(legend_entries.size()), line.label});
        DrawLine(line, legend_entries.back().color, panel.value_axis, height);
      }
      top_ += height + 6;
      DrawAxis(line_chart.time_axis);
      DrawLegend(legend_entries);
      top_ += 8;
    }
  }

  std::string out_;
  double top_ = 44;  // The y coordinate of the next element.
};

}  // namespace

std::string RenderSvg(const Chart& chart) {
  return SvgRenderer().Render(chart);
}

}  // namespace traceq::cli
