#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/charts/chart_builders.h"
#include "client/cli/charts/folded_records.h"
#include "client/cli/charts/palette.h"
#include "client/cli/output/labels.h"
#include "client/cli/output/units.h"

namespace traceq::cli {
namespace {

using client::Record;

// The bytes sent from one block of ranks or nodes to another. A block is
// identified by its first id.
struct BlockTraffic {
  uint64_t sender;
  uint64_t receiver;
  double bytes;
};

std::string FormatEndpoint(const Record& row, absl::string_view field,
                           bool by_node) {
  if (row[field] == wire::kNone) return "?";
  return by_node ? GetNameOrId(row, field) : absl::StrCat(row[field]);
}

std::string FormatBlockLabel(const Record& row, absl::string_view first_field,
                             absl::string_view last_field, bool by_node) {
  std::string label = FormatEndpoint(row, first_field, by_node);
  if (row[first_field] != row[last_field])
    absl::StrAppend(&label, "-", FormatEndpoint(row, last_field, by_node));
  return label;
}

// Returns the upper bound of each color level. The scale is linear, or
// logarithmic if the largest cell exceeds 100 times the smallest nonzero one.
std::vector<double> ComputeLevelBounds(std::span<const BlockTraffic> cells) {
  double max_bytes = 1;
  for (const BlockTraffic& cell : cells)
    max_bytes = std::max(max_bytes, cell.bytes);
  double min_bytes = max_bytes;
  for (const BlockTraffic& cell : cells) {
    if (cell.bytes > 0) min_bytes = std::min(min_bytes, cell.bytes);
  }
  const bool is_logarithmic = max_bytes > 100 * min_bytes;
  std::vector<double> upper_bounds;
  for (size_t level = 1; level <= kHeatLevelCount; ++level) {
    const double fraction = static_cast<double>(level) / kHeatLevelCount;
    const double scale = is_logarithmic
                             ? std::pow(min_bytes / max_bytes, 1 - fraction)
                             : fraction;
    upper_bounds.push_back(max_bytes * scale);
  }
  return upper_bounds;
}

HeatMap BuildHeatMap(std::span<const BlockTraffic> cells,
                     const std::map<uint64_t, std::string>& labels_by_block,
                     bool by_node) {
  HeatMap heat_map = {.endpoint_type = by_node ? "node" : "rank",
                      .quantity = "bytes"};
  absl::flat_hash_map<uint64_t, size_t> indices_by_block;
  for (const auto& [block, label] : labels_by_block) {
    indices_by_block[block] = heat_map.labels.size();
    heat_map.labels.push_back(label);
  }
  const std::vector<double> upper_bounds = ComputeLevelBounds(cells);
  for (const double upper_bound : upper_bounds) {
    heat_map.level_upper_bounds.push_back(
        FormatBytes(static_cast<uint64_t>(std::min(upper_bound, 1e19))));
  }
  const size_t side_length = heat_map.labels.size();
  heat_map.levels.resize(side_length * side_length);
  for (const BlockTraffic& cell : cells) {
    const size_t cell_index = indices_by_block.at(cell.sender) * side_length +
                              indices_by_block.at(cell.receiver);
    heat_map.levels[cell_index] =
        std::ranges::lower_bound(upper_bounds, cell.bytes) -
        upper_bounds.begin();
  }
  return heat_map;
}

absl::StatusOr<Chart> BuildTrafficChart(v1::ReadMatrixRequest request,
                                        size_t max_side, Session& session) {
  const bool by_node = request.view() == v1::MATRIX_VIEW_NODES;
  request.set_max_side(max_side);
  std::vector<BlockTraffic> cells;
  std::map<uint64_t, std::string> labels_by_block;
  const auto add_block = [&](const Record& row, absl::string_view first_field,
                             absl::string_view last_field) {
    std::string& label = labels_by_block[row[first_field]];
    if (label.empty())
      label = FormatBlockLabel(row, first_field, last_field, by_node);
  };
  absl::Status status =
      ForEachFoldedRecord(request, "max_side", session, [&](const Record& row) {
        add_block(row, "first_sender", "last_sender");
        add_block(row, "first_receiver", "last_receiver");
        cells.push_back({row["first_sender"], row["first_receiver"],
                         static_cast<double>(row["bytes"])});
      });
  if (!status.ok()) return status;
  Chart chart = {"Bytes sent"};
  if (!cells.empty())
    chart.body = BuildHeatMap(cells, labels_by_block, by_node);
  return chart;
}

// Builds a bar chart for the views that are not matrices: one bar per message
// size range, or per collective operation summed over all ranks.
absl::StatusOr<Chart> BuildCountChart(v1::ReadMatrixRequest request,
                                      Session& session) {
  const bool by_size = request.view() == v1::MATRIX_VIEW_SIZES;
  request.set_sum_ranks(!by_size);
  const std::string count_field = by_size ? "messages" : "calls";
  BarChart bar_chart;
  bar_chart.axis.title = count_field;
  bar_chart.column_headers = {by_size ? "size" : "operation", count_field};
  absl::Status status = session.ForEachRecord(request, [&](const Record& row) {
    std::string label = by_size ? "from " + FormatBytes(row["least_bytes"])
                                : row.Text("operation");
    const uint64_t count = row[count_field];
    const auto value = static_cast<double>(count);
    bar_chart.rows.push_back(
        {std::move(label), count_field, value, {FormatCount(count)}});
    bar_chart.axis.max_value = std::max(bar_chart.axis.max_value, value);
  });
  if (!status.ok()) return status;
  Chart chart = {by_size ? "Messages by size" : "Collective calls"};
  if (!bar_chart.rows.empty()) chart.body = std::move(bar_chart);
  return chart;
}

}  // namespace

absl::StatusOr<Chart> BuildChart(const v1::ReadMatrixRequest& request,
                                 ChartCapacity capacity, Session& session) {
  if (request.view() == v1::MATRIX_VIEW_SIZES ||
      request.view() == v1::MATRIX_VIEW_COLLECTIVES)
    return BuildCountChart(request, session);
  return BuildTrafficChart(request, capacity.max_heat_map_side, session);
}

}  // namespace traceq::cli
