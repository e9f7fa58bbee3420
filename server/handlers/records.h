// Plan functions of the queries that return stored records.

#ifndef SERVER_HANDLERS_RECORDS_H_
#define SERVER_HANDLERS_RECORDS_H_

#include "absl/status/statusor.h"
#include "server/execution/query_plan.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

absl::StatusOr<QueryPlan> PlanReadDefinitions(
    const v1::ReadDefinitionsRequest& request, const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadEvents(const v1::ReadEventsRequest& request,
                                         const PlanContext& context);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_RECORDS_H_
