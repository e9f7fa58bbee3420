// The chart model, independent of the renderer. Strings hold unescaped trace
// text; renderers must escape them.

#ifndef CLIENT_CLI_CHARTS_CHART_H_
#define CLIENT_CLI_CHARTS_CHART_H_

#include <cmath>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/cli/charts/axis.h"

namespace traceq::cli {

// Rows of colored segments along one axis.
struct SegmentChart {
  struct Segment {
    double begin;  // In axis units.
    double end;
    size_t name_index;
    bool is_dimmed;  // Its locations were idle for most of the segment.
  };
  struct Row {
    std::string label;
    std::vector<Segment> segments = {};  // Sorted by `begin`.
  };

  // Appends a segment to the last row, merging it into the previous segment if
  // that is adjacent and has the same `name` and `is_dimmed`.
  void AddSegment(const std::string& name, double begin, double end,
                  bool is_dimmed = false);
  // Returns indices into `names`, by descending total segment length.
  std::vector<size_t> GetLegendOrder() const;
  bool HasDimmedSegment() const;

  Axis axis;
  std::vector<Row> rows = {};
  std::vector<std::string> names = {};
  absl::flat_hash_map<std::string, size_t> name_indices = {};  // Into `names`.
};

// Horizontal bars, each with a label and columns of formatted statistics.
struct BarChart {
  struct Row {
    std::string label;
    std::string color_key;
    double value;
    std::vector<std::string> stat_cells;
  };

  Axis axis;
  // The label's header, then those of `stat_cells` by descending importance: a
  // narrow terminal drops the last columns.
  std::vector<std::string> column_headers;
  std::vector<Row> rows = {};
};

// A square matrix with a row per sender and a column per receiver.
struct HeatMap {
  std::string endpoint_type;  // "rank" or "node".
  std::vector<std::string> labels = {};
  // Color levels in row-major order; nullopt for a cell without messages.
  std::vector<std::optional<size_t>> levels = {};
  std::string quantity = {};
  std::vector<std::string> level_upper_bounds =
      {};  // Formatted; one per level.
};

// Time series, in panels that share one time axis.
struct LineChart {
  // The statistics of one bin. A missing value is NaN.
  struct Point {
    double minimum = NAN;
    double mean = NAN;
    double maximum = NAN;
  };
  struct Line {
    std::string label;
    std::vector<Point> points = {};  // Equal-width bins that span `time_axis`.
  };
  struct Panel {
    Axis value_axis;
    std::vector<Line> lines = {};
  };

  Axis time_axis;
  std::vector<Panel> panels = {};
};

struct Chart {
  std::string title;
  // std::monostate if the query result was empty.
  std::variant<std::monostate, SegmentChart, BarChart, HeatMap, LineChart>
      body = {};
};

// The number of chart elements that a renderer can display.
struct ChartCapacity {
  size_t max_bins;
  size_t max_rows;
  size_t max_bars;
  size_t max_heat_map_side;  // In cells.
  size_t max_panels;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_CHART_H_
