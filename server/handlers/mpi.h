// Plan functions of the queries on MPI communication.

#ifndef SERVER_HANDLERS_MPI_H_
#define SERVER_HANDLERS_MPI_H_

#include "absl/status/statusor.h"
#include "server/execution/query_plan.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

absl::StatusOr<QueryPlan> PlanReadMatrix(const v1::ReadMatrixRequest& request,
                                         const PlanContext& context);
absl::StatusOr<QueryPlan> PlanMatchMessages(
    const v1::MatchMessagesRequest& request, const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadWaits(const v1::ReadWaitsRequest& request,
                                        const PlanContext& context);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_MPI_H_
