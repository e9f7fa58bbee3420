#ifndef STORAGE_QUERY_REGIONS_VISITS_H_
#define STORAGE_QUERY_REGIONS_VISITS_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

inline constexpr uint64_t kMaxVisits = 1'000'000;

// A visit is a frame entered inside the window. Its duration is not clipped,
// even if it ends after the window.
struct VisitQuery {
  enum class Mode {
    kLongest,  // The `count` longest visits.
    kNth,  // Visit number `count` (1-based), by enter time and then location.
    kHistogram,  // A histogram of durations with power-of-two bins.
  };

  Selection selection = {};
  // Includes all regions with the same name.
  absl::flat_hash_set<RegionId> regions = {};
  Mode mode = Mode::kLongest;
  uint64_t count = 1;
};

// Returns the text of the "window" column for the ticks of a visit.
using WindowFormatter = std::string (*)(TimeRange window);

// Returns INVALID_ARGUMENT unless `query.count` is in [1, kMaxVisits].
absl::StatusOr<QueryResult> QueryVisits(const Index& index, VisitQuery query,
                                        WindowFormatter format_window,
                                        Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_VISITS_H_
