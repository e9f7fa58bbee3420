#ifndef STORAGE_QUERY_REGIONS_TIMELINE_H_
#define STORAGE_QUERY_REGIONS_TIMELINE_H_

#include "storage/query/core/groups.h"
#include "storage/query/core/query_context.h"

namespace traceq {

inline constexpr uint64_t kMaxTimelineBins = 100'000;
inline constexpr uint64_t kMaxTimelineRows = 100'000'000;

struct TimelineQuery {
  Selection selection = {};
  uint64_t bin_count = 0;
  Grouping grouping = Grouping::kLocation;
  // If false and equal-width bins would require decoding many events, each
  // inner bin edge is aligned to a multiple of a power of two. An edge moves by
  // at most half a bin and at most 1/2048 of the window.
  bool equal_bins = false;
  // If nonzero, groups are labeled and merged into at most `max_rows` rows.
  size_t max_rows = 0;
};

// Returns, for each location group and bin, the region with the largest
// exclusive time and the exclusive time of each paradigm.
absl::StatusOr<QueryResult> QueryTimeline(const Index& index,
                                          const TimelineQuery& query,
                                          Position start,
                                          QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_TIMELINE_H_
