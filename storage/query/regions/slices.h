#ifndef STORAGE_QUERY_REGIONS_SLICES_H_
#define STORAGE_QUERY_REGIONS_SLICES_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

// Returns the frames in the window as properly nested slices, as trace viewers
// require: one edge where each slice opens and one where it closes, ordered by
// location. Slices are clipped to the window. If a frame closes while frames
// above it are open, their slices are clipped there and reopen at the same
// time.
QueryResult QuerySlices(const Index& index, const Selection& selection,
                        Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_SLICES_H_
