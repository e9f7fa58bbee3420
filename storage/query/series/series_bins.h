#ifndef STORAGE_QUERY_SERIES_SERIES_BINS_H_
#define STORAGE_QUERY_SERIES_SERIES_BINS_H_

#include "storage/query/series/series_set.h"

namespace traceq {

inline constexpr uint64_t kMaxSeriesBins = 1'000'000;

// Returns INVALID_ARGUMENT if `bin_count` exceeds kMaxSeriesBins.
absl::Status ValidateBinCount(uint64_t bin_count);

// Divides each series' window into `bin_count` equal-width bins. Returns each
// bin's first, last, minimum and maximum sample, its sample count, and the
// time-weighted mean.
absl::StatusOr<QueryResult> QueryBins(SeriesSet set, uint64_t bin_count,
                                      Position start);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_BINS_H_
