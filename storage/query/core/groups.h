#ifndef STORAGE_QUERY_CORE_GROUPS_H_
#define STORAGE_QUERY_CORE_GROUPS_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "storage/query/core/row_builder.h"
#include "storage/query/core/selection.h"

namespace traceq {

// The values match the API's enum.
enum class Grouping { kLocation = 1, kRank, kNode, kAll };

// The columns that identify a LocationGroup in a result.
inline constexpr ColumnList kGroupColumns = {
    columns::OptionalUnsigned("location"), columns::Rank("rank"),
    columns::Reference("node", Type::kSystemTreeNode)};

// The locations that one result row aggregates.
struct LocationGroup {
  // Returns the cells of kGroupColumns.
  auto GetKeyCells() const {
    return std::tuple(Cell<"location">(location), Cell<"rank">(rank),
                      Cell<"node">(node));
  }

  // Each of these three is kUndefined unless all locations in the group have
  // the same value.
  LocationId location = kUndefined;
  uint64_t rank = kUndefined;
  uint64_t node = kUndefined;
  uint64_t location_count = 0;  // Includes locations without events.
  std::vector<const TrackEntry*> tracks = {};
};

// Groups the selected locations by `grouping`, sorted by group id. Locations
// without a rank, or without a node, form one group.
std::vector<LocationGroup> GroupLocations(const Index& index,
                                          const Selection& selection,
                                          Grouping grouping);

// Returns the innermost system tree node that contains `location`, or
// kUndefined.
uint64_t FindSystemNode(const Index& index, LocationId location);

// Adjacent groups combined into one chart row.
struct LabeledGroup {
  // For example "rank 3", "rank 3 OMP thread 1" or "ranks 0-63".
  std::string label;
  LocationGroup group = {};
};

// Combines adjacent `groups` into at most `max_rows` rows. For
// Grouping::kLocation, sorts them by rank first.
std::vector<LabeledGroup> CoalesceGroups(const Index& index,
                                         std::vector<LocationGroup> groups,
                                         Grouping grouping, size_t max_rows);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_GROUPS_H_
