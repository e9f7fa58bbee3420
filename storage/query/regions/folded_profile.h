#ifndef STORAGE_QUERY_REGIONS_FOLDED_PROFILE_H_
#define STORAGE_QUERY_REGIONS_FOLDED_PROFILE_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "storage/query/core/query_context.h"
#include "storage/query/regions/profile.h"

namespace traceq {

inline constexpr size_t kMaxFoldedGroups = 10'000;

// Merges the adjacent groups that have rows in the profile of `query`, 2^n at a
// time, for the smallest n that leaves at most `max_groups`. Returns the
// exclusive time of each merged group by region or paradigm name. Within a
// group, names are ordered by their descending time over all groups.
absl::StatusOr<QueryResult> QueryFoldedProfile(const Index& index,
                                               const ProfileQuery& query,
                                               size_t max_groups,
                                               Position start,
                                               QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_FOLDED_PROFILE_H_
