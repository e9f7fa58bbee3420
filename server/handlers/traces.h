// Handlers of the RPCs that return catalog pages and trace metadata.

#ifndef SERVER_HANDLERS_TRACES_H_
#define SERVER_HANDLERS_TRACES_H_

#include "absl/status/statusor.h"
#include "server/execution/call.h"
#include "server/execution/transport.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

absl::StatusOr<v1::ListTracesResponse> HandleListTraces(
    const v1::ListTracesRequest& request, Call& call, Transport& transport);
absl::StatusOr<v1::GetTraceResponse> HandleGetTrace(
    const v1::GetTraceRequest& request, Call& call, Transport& transport);
// Writes the progress responses to `transport`, and returns the last response.
absl::StatusOr<v1::IndexTraceResponse> HandleIndexTrace(
    const v1::IndexTraceRequest& request, Call& call, Transport& transport);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_TRACES_H_
