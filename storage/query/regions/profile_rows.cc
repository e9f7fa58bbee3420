#include "storage/query/regions/profile_rows.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_join.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"

namespace traceq {
namespace {

// Returns, by node index, the samples of a node and all of its descendants.
std::vector<uint64_t> SumSubtreeSamples(std::span<const ProfileNode> nodes) {
  std::vector<uint64_t> sample_counts(nodes.size());
  for (size_t i = nodes.size() - 1; i > ProfileTable::kRootIndex; --i) {
    sample_counts[i] += nodes[i].stats.sample_count;
    sample_counts[nodes[i].parent_index] += sample_counts[i];
  }
  return sample_counts;
}

// Orders node indices by descending time and samples, and then by name.
struct ProfileNodeOrder {
  bool operator()(size_t a, size_t b) const {
    // Node indices depend on thread scheduling, so the ancestors break ties.
    while (a != b && a != ProfileTable::kRootIndex &&
           b != ProfileTable::kRootIndex && nodes[a].id == nodes[b].id &&
           GetWeight(a) == GetWeight(b)) {
      a = nodes[a].parent_index;
      b = nodes[b].parent_index;
    }
    if (GetWeight(a) != GetWeight(b)) return GetWeight(a) > GetWeight(b);
    return std::pair(GetName(a), nodes[a].id) <
           std::pair(GetName(b), nodes[b].id);
  }

  std::pair<Ticks, uint64_t> GetWeight(size_t i) const {
    const ProfileStats& stats = nodes[i].stats;
    if (is_inclusive) return {stats.inclusive.sum, subtree_sample_counts[i]};
    return {stats.exclusive.sum, stats.sample_count};
  }

  absl::string_view GetName(size_t i) const {
    if (i == ProfileTable::kRootIndex) return "";
    return names_by_id->at(nodes[i].id);
  }

  std::span<const ProfileNode> nodes;
  std::span<const uint64_t> subtree_sample_counts;
  const absl::flat_hash_map<uint64_t, std::string>* names_by_id;
  bool is_inclusive;
};

// Marks the active nodes, limited to the first `top` unless that is 0, and
// their ancestors.
std::vector<bool> SelectProfileNodes(const ProfileNodeOrder& order,
                                     uint64_t top) {
  const std::span<const ProfileNode> nodes = order.nodes;
  std::vector<size_t> active_indices;
  for (size_t i = ProfileTable::kRootIndex + 1; i < nodes.size(); ++i) {
    if (nodes[i].is_active()) active_indices.push_back(i);
  }
  if (top > 0 && top < active_indices.size()) {
    std::ranges::sort(active_indices, order);
    active_indices.resize(top);
  }
  std::vector<bool> is_selected(nodes.size());
  for (size_t i : active_indices) {
    while (i != ProfileTable::kRootIndex && !is_selected[i]) {
      is_selected[i] = true;
      i = nodes[i].parent_index;
    }
  }
  return is_selected;
}

// Returns the selected children of each node, sorted by `order`.
std::vector<std::vector<size_t>> ListSelectedChildren(
    const ProfileNodeOrder& order, const std::vector<bool>& is_selected) {
  std::vector<std::vector<size_t>> children(order.nodes.size());
  for (size_t i = 0; i < order.nodes.size(); ++i) {
    if (is_selected[i]) children[order.nodes[i].parent_index].push_back(i);
  }
  for (std::vector<size_t>& siblings : children)
    std::ranges::sort(siblings, order);
  return children;
}

}  // namespace

absl::StatusOr<ProfileRows> ProfileRows::Compute(const Index& index,
                                                 const ProfileQuery& query,
                                                 const LocationGroup& group,
                                                 QueryContext& context) {
  ASSIGN_OR_RETURN(ProfileTable table,
                   TabulateProfile(index, group.tracks, query.selection.range,
                                   query.key, context));
  // The sample counts, child lists and traversal stack of the ordering.
  constexpr size_t kOrderingBytesPerNode = 96;
  MemoryReservation ordering_reservation = context.CreateReservation();
  RETURN_IF_ERROR(
      ordering_reservation.Resize(kOrderingBytesPerNode * table.nodes.size()));
  ProfileRows rows(std::move(table), context.CreateReservation());
  RETURN_IF_ERROR(rows.LookUpNames(index, query.key));
  RETURN_IF_ERROR(rows.SelectAndOrderNodes(query));
  return rows;
}

ProfileRows::ProfileRows(ProfileTable table, MemoryReservation reservation)
    : table_(std::move(table)), reservation_(std::move(reservation)) {}

absl::Status ProfileRows::LookUpNames(const Index& index, ProfileKey key) {
  size_t name_bytes = 0;
  for (const ProfileNode& node : table_.nodes | std::views::drop(1)) {
    const auto [entry, is_new] = names_by_id_.try_emplace(node.id);
    if (!is_new) continue;
    entry->second = key == ProfileKey::kParadigm
                        ? enums::GetValueName(enums::kParadigm, node.id)
                        : index.regions().GetName(node.id);
    name_bytes += entry->second.size();
  }
  return reservation_.Grow(GetContainerBytes(names_by_id_) + name_bytes);
}

absl::Status ProfileRows::SelectAndOrderNodes(const ProfileQuery& query) {
  const std::vector<uint64_t> sample_counts = SumSubtreeSamples(table_.nodes);
  ProfileNodeOrder order = {.nodes = table_.nodes,
                            .subtree_sample_counts = sample_counts,
                            .names_by_id = &names_by_id_,
                            .is_inclusive = query.inclusive};
  const std::vector<bool> is_selected = SelectProfileNodes(order, query.top);
  SumOmittedNodes(is_selected);

  // Siblings in a tree are ordered by the totals of their subtrees.
  if (IsTreeKey(query.key)) order.is_inclusive = true;
  const std::vector<std::vector<size_t>> children =
      ListSelectedChildren(order, is_selected);
  std::vector<OrderedNode> pending_nodes;
  const auto push_children = [&](size_t parent_index, uint64_t depth) {
    for (const size_t child : children[parent_index] | std::views::reverse)
      pending_nodes.push_back({child, depth});
  };
  push_children(ProfileTable::kRootIndex, 0);
  while (!pending_nodes.empty()) {
    const OrderedNode node = pending_nodes.back();
    pending_nodes.pop_back();
    rows_.push_back(node);
    push_children(node.node_index, node.depth + 1);
  }
  return reservation_.Grow(GetContainerBytes(rows_));
}

void ProfileRows::SumOmittedNodes(const std::vector<bool>& is_selected) {
  for (size_t i = ProfileTable::kRootIndex + 1; i < table_.nodes.size(); ++i) {
    const ProfileNode& node = table_.nodes[i];
    if (is_selected[i] || !node.is_active()) continue;
    ++omitted_count_;
    remainder_stats_.visit_count += node.stats.visit_count;
    remainder_stats_.sample_count += node.stats.sample_count;
    remainder_stats_.exclusive.sum =
        SaturatingAdd(remainder_stats_.exclusive.sum, node.stats.exclusive.sum);
  }
  if (omitted_count_ > 0)
    remainder_name_ = std::format("({} more)", omitted_count_);
}

const std::string& ProfileRows::GetName(size_t row) const {
  if (IsRemainder(row)) return remainder_name_;
  return names_by_id_.at(table_.nodes[rows_[row].node_index].id);
}

std::string ProfileRows::FormatPath(size_t row) const {
  constexpr size_t kMaxPathBytes = 1024;
  if (IsRemainder(row)) return remainder_name_;
  absl::InlinedVector<absl::string_view, 32> names;  // Innermost first.
  size_t byte_count = 0;  // Counts a separator after each name.
  size_t node_index = rows_[row].node_index;
  while (node_index != ProfileTable::kRootIndex &&
         byte_count <= kMaxPathBytes + 1) {
    const ProfileNode& node = table_.nodes[node_index];
    names.push_back(names_by_id_.at(node.id));
    byte_count += names.back().size() + 1;
    node_index = node.parent_index;
  }
  std::string path = absl::StrJoin(names.rbegin(), names.rend(), "/");
  if (path.size() > kMaxPathBytes)
    path.replace(0, path.size() - kMaxPathBytes, "...");
  return path;
}

uint64_t ProfileRows::GetDepth(size_t row) const {
  return IsRemainder(row) ? kUndefined : rows_[row].depth;
}

const ProfileStats& ProfileRows::GetStats(size_t row) const {
  if (IsRemainder(row)) return remainder_stats_;
  return table_.nodes[rows_[row].node_index].stats;
}

}  // namespace traceq
