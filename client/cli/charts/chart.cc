#include "client/cli/charts/chart.h"

#include <algorithm>
#include <numeric>

namespace traceq::cli {

void SegmentChart::AddSegment(const std::string& name, double begin, double end,
                              bool is_dimmed) {
  const auto [entry, is_new] = name_indices.try_emplace(name, names.size());
  if (is_new) names.push_back(name);
  std::vector<Segment>& segments = rows.back().segments;
  if (!segments.empty() && segments.back().end == begin &&
      segments.back().name_index == entry->second &&
      segments.back().is_dimmed == is_dimmed) {
    segments.back().end = end;
  } else {
    segments.push_back({begin, end, entry->second, is_dimmed});
  }
}

std::vector<size_t> SegmentChart::GetLegendOrder() const {
  std::vector<double> total_lengths(names.size());
  for (const Row& row : rows) {
    for (const Segment& segment : row.segments)
      total_lengths[segment.name_index] += segment.end - segment.begin;
  }
  std::vector<size_t> order(names.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return total_lengths[a] > total_lengths[b];
  });
  return order;
}

bool SegmentChart::HasDimmedSegment() const {
  return std::ranges::any_of(rows, [](const Row& row) {
    return std::ranges::any_of(row.segments, &Segment::is_dimmed);
  });
}

}  // namespace traceq::cli
