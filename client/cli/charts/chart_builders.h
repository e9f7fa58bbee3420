// Each BuildChart() overload sends `request`, and builds a chart of the result
// that is sized for `capacity`.

#ifndef CLIENT_CLI_CHARTS_CHART_BUILDERS_H_
#define CLIENT_CLI_CHARTS_CHART_BUILDERS_H_

#include "client/cli/charts/chart.h"
#include "client/cli/core/session.h"

namespace traceq::cli {

absl::StatusOr<Chart> BuildChart(v1::ReadTimelineRequest request,
                                 ChartCapacity capacity, Session& session);
absl::StatusOr<Chart> BuildChart(const v1::ReadProfileRequest& request,
                                 ChartCapacity capacity, Session& session);
absl::StatusOr<Chart> BuildChart(const v1::ReadMatrixRequest& request,
                                 ChartCapacity capacity, Session& session);
absl::StatusOr<Chart> BuildChart(v1::ReadSeriesRequest request,
                                 ChartCapacity capacity, Session& session);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_CHART_BUILDERS_H_
