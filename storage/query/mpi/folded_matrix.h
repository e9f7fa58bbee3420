#ifndef STORAGE_QUERY_MPI_FOLDED_MATRIX_H_
#define STORAGE_QUERY_MPI_FOLDED_MATRIX_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"

namespace traceq {

inline constexpr size_t kMaxMatrixSide = 1024;

struct FoldedMatrixQuery {
  Selection selection = {};
  bool by_node = false;  // Between nodes instead of world ranks.
  size_t max_side = 0;   // In [1, kMaxMatrixSide].
  // The trace is read once if the unfolded matrix has at most this many cells,
  // and otherwise twice.
  size_t max_buffered_cells = size_t{1} << 18;
};

// Sorts the ranks or nodes that sent or received a selected message by id, and
// divides them into at most `max_side` blocks, of equal size except for the
// last. Returns the traffic of each pair of blocks that has any, sorted by
// sender and then receiver.
absl::StatusOr<QueryResult> QueryFoldedMatrix(const Index& index,
                                              const FoldedMatrixQuery& query,
                                              Position start,
                                              QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_FOLDED_MATRIX_H_
