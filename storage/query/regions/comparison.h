#ifndef STORAGE_QUERY_REGIONS_COMPARISON_H_
#define STORAGE_QUERY_REGIONS_COMPARISON_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

struct ComparedTrace {
  const Index* index;
  Selection selection;
};

// Joins the profiles of `first` and `other` by region name, sorted by
// descending absolute difference. Compares inclusive times if `inclusive`, else
// exclusive times. Times are in seconds, because the traces may have different
// tick rates.
QueryResult QueryComparison(const ComparedTrace& first,
                            const ComparedTrace& other, bool inclusive,
                            Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_COMPARISON_H_
