#include "server/handlers/mpi.h"

#include "server/handlers/request_fields.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/mpi/folded_matrix.h"
#include "storage/query/mpi/matrix.h"
#include "storage/query/mpi/messages.h"
#include "storage/query/mpi/waits.h"

namespace traceq::server {
namespace {

absl::StatusOr<MatrixView> ConvertMatrixView(v1::MatrixView view) {
  switch (view) {
    case v1::MATRIX_VIEW_UNSPECIFIED:
      return MatrixView::kRanks;
    case v1::MATRIX_VIEW_NODES:
      return MatrixView::kNodes;
    case v1::MATRIX_VIEW_SIZES:
      return MatrixView::kSizes;
    case v1::MATRIX_VIEW_COLLECTIVES:
      return MatrixView::kCollectives;
    default:
      return MakeUnsupportedEnumError("view", view);
  }
}

}  // namespace

absl::StatusOr<QueryPlan> PlanReadMatrix(const v1::ReadMatrixRequest& request,
                                         const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(MatrixView view, ConvertMatrixView(request.view()));
  if (request.sum_ranks()) {
    if (view != MatrixView::kCollectives) {
      return MakeInvalidValueError(
          "sum_ranks", "must be false unless view is collectives", "true");
    }
    view = MatrixView::kCollectiveTotals;
  }
  if (request.max_side() > 0) {
    if (view != MatrixView::kRanks && view != MatrixView::kNodes) {
      return MakeInvalidValueError(
          "max_side", "must be 0 unless view is between ranks or nodes",
          request.max_side());
    }
    const FoldedMatrixQuery query = {.selection = selection,
                                     .by_node = view == MatrixView::kNodes,
                                     .max_side = request.max_side()};
    return QueryFoldedMatrix(context.index, query, context.start,
                             context.query_context);
  }
  return QueryMatrix(context.index, selection, view, context.start,
                     context.query_context);
}

absl::StatusOr<QueryPlan> PlanMatchMessages(
    const v1::MatchMessagesRequest& request, const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  return QueryMessages(context.index, selection, request.only_unmatched(),
                       context.start, context.query_context);
}

absl::StatusOr<QueryPlan> PlanReadWaits(const v1::ReadWaitsRequest& request,
                                        const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  return QueryWaits(context.index, selection, context.start,
                    context.query_context);
}

}  // namespace traceq::server
