#include "storage/query/core/groups.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

std::string GetNameOrId(const Index& index, Type type, uint64_t id) {
  constexpr size_t kMaxLabelBytes = 200;
  const std::string name = index.definitions().GetName(type, id);
  return name.empty() ? absl::StrCat("#", id) : name.substr(0, kMaxLabelBytes);
}

// Returns the label of `groups[group_index]`.
std::string FormatGroupLabel(const Index& index,
                             std::span<const LocationGroup> groups,
                             size_t group_index, Grouping grouping) {
  const LocationGroup& group = groups[group_index];
  if (grouping == Grouping::kAll) return "all";
  if (grouping == Grouping::kNode) {
    if (group.node == kUndefined) return "no node";
    return GetNameOrId(index, Type::kSystemTreeNode, group.node);
  }
  if (group.rank == kUndefined) {
    if (grouping == Grouping::kRank) return "no rank";
    return GetNameOrId(index, Type::kLocation, group.location);
  }
  std::string label = absl::StrCat("rank ", group.rank);
  // Locations of the same rank are adjacent, and differ only in their names.
  const bool shares_rank =
      (group_index > 0 && groups[group_index - 1].rank == group.rank) ||
      (group_index + 1 < groups.size() &&
       groups[group_index + 1].rank == group.rank);
  if (grouping == Grouping::kLocation && shares_rank) {
    absl::StrAppend(&label, " ",
                    GetNameOrId(index, Type::kLocation, group.location));
  }
  return label;
}

// Returns the label of a row that combines `groups[first]` to `groups[last]`.
std::string FormatRowLabel(const Index& index,
                           std::span<const LocationGroup> groups, size_t first,
                           size_t last, Grouping grouping) {
  const uint64_t first_rank = groups[first].rank;
  const uint64_t last_rank = groups[last].rank;
  if (grouping != Grouping::kNode && first_rank < last_rank &&
      last_rank != kUndefined) {
    return absl::StrCat("ranks ", first_rank, "-", last_rank);
  }
  std::string label = FormatGroupLabel(index, groups, first, grouping);
  if (last > first) absl::StrAppend(&label, " +", last - first);
  return label;
}

void AddLocation(LocationId location, uint64_t rank, uint64_t node,
                 LocationGroup& group) {
  if (group.location_count == 0) {
    group = {.location = location, .rank = rank, .node = node};
  } else {
    group.location = kUndefined;
    if (group.rank != rank) group.rank = kUndefined;
    if (group.node != node) group.node = kUndefined;
  }
  ++group.location_count;
}

}  // namespace

uint64_t FindSystemNode(const Index& index, LocationId location) {
  for (const RecordView ancestor :
       index.definitions().GetAncestors(Type::kLocation, location)) {
    if (ancestor.kind() == kinds::kSystemTreeNode) return ancestor[0];
  }
  return kUndefined;
}

std::vector<LocationGroup> GroupLocations(const Index& index,
                                          const Selection& selection,
                                          Grouping grouping) {
  std::span<const LocationId> locations = index.locations();
  if (selection.locations) locations = *selection.locations;
  if (grouping == Grouping::kAll) {
    return {{.location_count = locations.size(),
             .tracks = selection.GetTracks(index, Stream::kEvents)}};
  }
  absl::btree_map<uint64_t, LocationGroup> groups_by_id;
  for (const LocationId location : locations) {
    const uint64_t rank = index.ranks().GetWorldRank(location);
    const uint64_t node = FindSystemNode(index, location);
    uint64_t group_id = location;
    if (grouping == Grouping::kRank) group_id = rank;
    if (grouping == Grouping::kNode) group_id = node;
    LocationGroup& group = groups_by_id[group_id];
    AddLocation(location, rank, node, group);
    if (const TrackEntry* track = index.FindTrack(Stream::kEvents, location))
      group.tracks.push_back(track);
  }
  std::vector<LocationGroup> groups;
  groups.reserve(groups_by_id.size());
  for (auto& [id, group] : groups_by_id) groups.push_back(std::move(group));
  return groups;
}

std::vector<LabeledGroup> CoalesceGroups(const Index& index,
                                         std::vector<LocationGroup> groups,
                                         Grouping grouping, size_t max_rows) {
  if (grouping == Grouping::kLocation) {
    std::ranges::stable_sort(groups, {}, &LocationGroup::rank);
  }
  const size_t groups_per_row = (groups.size() + max_rows - 1) / max_rows;
  std::vector<LabeledGroup> labeled_groups;
  for (size_t first = 0; first < groups.size(); first += groups_per_row) {
    const size_t last = std::min(groups.size(), first + groups_per_row) - 1;
    LocationGroup combined;
    for (size_t i = first; i <= last; ++i) {
      combined.location_count += groups[i].location_count;
      std::ranges::copy(groups[i].tracks, std::back_inserter(combined.tracks));
    }
    labeled_groups.push_back(
        {FormatRowLabel(index, groups, first, last, grouping),
         std::move(combined)});
  }
  return labeled_groups;
}

}  // namespace traceq
