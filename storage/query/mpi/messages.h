#ifndef STORAGE_QUERY_MPI_MESSAGES_H_
#define STORAGE_QUERY_MPI_MESSAGES_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

// Returns the messages sent in the window that have an endpoint on a selected
// location, each with its receive, and the selected receives that have no send.
// Rows are in match order, which is approximately time order, with unmatched
// messages last.
QueryResult QueryMessages(const Index& index, const Selection& selection,
                          bool only_unmatched, Position start,
                          QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_MESSAGES_H_
