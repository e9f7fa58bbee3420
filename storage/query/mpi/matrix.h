#ifndef STORAGE_QUERY_MPI_MATRIX_H_
#define STORAGE_QUERY_MPI_MATRIX_H_

#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

enum class MatrixView {
  kRanks,
  kNodes,
  kSizes,
  kCollectives,
  // One row per operation, summed over all ranks. Rows are ordered by the
  // lowest rank that calls the operation, then by name.
  kCollectiveTotals,
};

// Returns the traffic that the selected locations sent in the window, as a
// sparse table sorted by key.
QueryResult QueryMatrix(const Index& index, const Selection& selection,
                        MatrixView view, Position start, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_MATRIX_H_
