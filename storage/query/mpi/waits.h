#ifndef STORAGE_QUERY_MPI_WAITS_H_
#define STORAGE_QUERY_MPI_WAITS_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

// Returns the time that the selected locations waited for late senders and in
// collectives, grouped by waiting rank, causing rank and call, and sorted by
// descending time. Times are clipped to the window, and a wait is counted only
// if it starts in the window.
QueryResult QueryWaits(const Index& index, const Selection& selection,
                       Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_WAITS_H_
