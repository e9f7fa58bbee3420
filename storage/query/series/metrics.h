#ifndef STORAGE_QUERY_SERIES_METRICS_H_
#define STORAGE_QUERY_SERIES_METRICS_H_

#include <string>
#include <vector>

#include "storage/index/reader/index.h"
#include "storage/query/core/selection.h"

namespace traceq {

// The fields of a metric member's definition.
struct Metric {
  uint64_t id;
  StringId name;
  StringId description;
  uint64_t mode;
  Type type;
  uint64_t base;  // A value of enums::kBase.
  int64_t exponent;
  StringId unit;
};
// The metric member `id` must be defined.
Metric FindMetric(const Index& index, uint64_t id);
// Returns the unit with its scale factor, such as "10^-6 W".
std::string FormatUnit(const Definitions& definitions, const Metric& metric);

// The entity that a series describes: a location, location group, node or
// group.
struct Scope {
  TaggedValue ToTaggedValue() const { return {type, id}; }

  Type type;
  uint64_t id;
};
Scope GetScope(const Definitions& definitions, const SeriesEntry& series);
bool ScopeContains(const Index& index, Scope scope, LocationId location);

// Returns the series of the metric `member` that the selected locations
// recorded.
std::vector<const SeriesEntry*> FindSeries(const Index& index, uint64_t member,
                                           const Selection& selection);

// Returns the series of the metrics that match `name`, which is a name, a
// pattern or "#ID". These are the series that the selected locations recorded
// or, if there are none, those whose scope contains a selected location.
// Returns FAILED_PRECONDITION if matching metrics share a name and would be
// indistinguishable in a result.
absl::StatusOr<std::vector<const SeriesEntry*>> ResolveSeries(
    const Index& index, const std::string& name, const Selection& selection);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_METRICS_H_
