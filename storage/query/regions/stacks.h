#ifndef STORAGE_QUERY_REGIONS_STACKS_H_
#define STORAGE_QUERY_REGIONS_STACKS_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

// Returns the call stacks of the selected locations after their events up to
// and including `time`. Stacks with equal region names share a row, and rows
// are sorted by descending location count. After its last event, a location
// keeps its unclosed frames, because they show where it hung.
QueryResult QueryStacks(const Index& index, const Selection& selection,
                        Ticks time, Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_STACKS_H_
