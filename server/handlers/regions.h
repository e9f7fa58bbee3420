// Plan functions of the queries on regions and call stacks.

#ifndef SERVER_HANDLERS_REGIONS_H_
#define SERVER_HANDLERS_REGIONS_H_

#include "absl/status/statusor.h"
#include "server/execution/query_plan.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

absl::StatusOr<QueryPlan> PlanReadProfile(const v1::ReadProfileRequest& request,
                                          const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadTimeline(
    const v1::ReadTimelineRequest& request, const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadSlices(const v1::ReadSlicesRequest& request,
                                         const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadStacks(const v1::ReadStacksRequest& request,
                                         const PlanContext& context);
absl::StatusOr<QueryPlan> PlanFindVisits(const v1::FindVisitsRequest& request,
                                         const PlanContext& context);
absl::StatusOr<QueryPlan> PlanCompareProfiles(
    const v1::CompareProfilesRequest& request, const PlanContext& context);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_REGIONS_H_
