#ifndef STORAGE_QUERY_SERIES_METRIC_LIST_H_
#define STORAGE_QUERY_SERIES_METRIC_LIST_H_

#include <string>

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

struct MetricQuery {
  std::string name = {};     // A name or a pattern; empty matches all metrics.
  Selection selection = {};  // `selection.range` is ignored.
  bool each_series = false;  // One row per series instead of one per metric.
};

// Lists the metrics in id order, including those with no samples.
QueryResult QueryMetrics(const Index& index, const MetricQuery& query,
                         Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_METRIC_LIST_H_
