#ifndef STORAGE_QUERY_SERIES_SERIES_SUMMARY_H_
#define STORAGE_QUERY_SERIES_SERIES_SUMMARY_H_

#include <optional>

#include "absl/container/flat_hash_set.h"
#include "storage/query/core/query_context.h"
#include "storage/query/series/series_set.h"

namespace traceq {

struct SummaryQuery {
  Selection selection = {};
  // One row per region, covering the time during which the region is open on
  // any location in a series' scope or, with `exclusive`, is the innermost
  // frame.
  bool by_region = false;
  std::optional<absl::flat_hash_set<RegionId>> regions = {};
  bool exclusive = false;
  bool each_series = false;
};

// Returns the integral, mean, minimum, maximum and delta of each metric,
// aggregated over its series. Series with the same name and scope count once.
QueryResult QuerySeriesSummary(const Index& trace, SeriesSet set,
                               SummaryQuery query, Position start,
                               QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_SUMMARY_H_
