#ifndef STORAGE_QUERY_SERIES_SERIES_SELECTION_H_
#define STORAGE_QUERY_SERIES_SERIES_SELECTION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/selection.h"
#include "storage/query/series/clock_mapping.h"
#include "storage/query/series/series_semantics.h"

namespace traceq {

// Mirrors SeriesSource in the API.
struct SeriesRequest {
  std::string metric;
  Transform transform = Transform::kNone;
  std::string modulus = {};
  std::string mode = {};
  const Index* log = nullptr;
  std::string start = {};
};

// A validated SeriesRequest and the series that it names.
struct SeriesSelection {
  // Reads no index blocks.
  static absl::StatusOr<SeriesSelection> Resolve(const Index& trace,
                                                 const SeriesRequest& request,
                                                 const Selection& selection);

  const Index* index = nullptr;  // The log if `is_from_log`, else the trace.
  bool is_from_log = false;
  ClockMapping clock_mapping;
  // The window in trace ticks. Unbounded ends are clipped to the trace's
  // extent.
  TimeRange range;
  Transform transform = Transform::kNone;
  absl::uint128 modulus = 0;     // 0 if the counters do not wrap.
  std::optional<uint64_t> mode;  // Overrides each metric's declared mode.
  std::vector<const SeriesEntry*> entries;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_SELECTION_H_
