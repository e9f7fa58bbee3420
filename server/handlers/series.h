// Plan functions of the queries on metrics and their series.

#ifndef SERVER_HANDLERS_SERIES_H_
#define SERVER_HANDLERS_SERIES_H_

#include "absl/status/statusor.h"
#include "server/execution/query_plan.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

absl::StatusOr<QueryPlan> PlanListMetrics(const v1::ListMetricsRequest& request,
                                          const PlanContext& context);
absl::StatusOr<QueryPlan> PlanReadSeries(const v1::ReadSeriesRequest& request,
                                         const PlanContext& context);
absl::StatusOr<QueryPlan> PlanSummarizeSeries(
    const v1::SummarizeSeriesRequest& request, const PlanContext& context);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_SERIES_H_
