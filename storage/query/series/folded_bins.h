#ifndef STORAGE_QUERY_SERIES_FOLDED_BINS_H_
#define STORAGE_QUERY_SERIES_FOLDED_BINS_H_

#include "storage/query/series/series_set.h"

namespace traceq {

// Metrics with the same name and unit count as one, and are reported with the
// id of the first.
struct FoldedBinQuery {
  uint64_t bin_count = 0;
  // The series of a metric that has more than this many are merged into one.
  size_t max_series = 1;
  // If nonzero, omits all metrics after the first this many.
  size_t max_metrics = 0;
};

// Returns the range and the mean of each bin, for each metric and then for each
// of its series, or for their merger. A range includes the mean, because a bin
// without samples has only the value that is in effect during it.
absl::StatusOr<QueryResult> QueryFoldedBins(SeriesSet set, FoldedBinQuery query,
                                            Position start,
                                            QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_FOLDED_BINS_H_
