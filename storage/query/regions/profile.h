#ifndef STORAGE_QUERY_REGIONS_PROFILE_H_
#define STORAGE_QUERY_REGIONS_PROFILE_H_

#include <cstdint>

#include "storage/query/core/groups.h"
#include "storage/query/regions/profile_table.h"

namespace traceq {

struct ProfileQuery {
  Selection selection = {};
  ProfileKey key = ProfileKey::kRegion;
  Grouping grouping = Grouping::kAll;
  // Whether the sort order and the statistics across locations use inclusive
  // time instead of exclusive time.
  bool inclusive = false;
  // If nonzero, limits each group to its `top` rows, plus one row that sums the
  // omitted entries. A tree profile also keeps the ancestors of those rows.
  uint64_t top = 0;
};

// Returns the profile of each location group in turn, sorted by descending
// time. A tree profile is in depth-first order.
QueryResult QueryProfile(const Index& index, const ProfileQuery& query,
                         Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_PROFILE_H_
