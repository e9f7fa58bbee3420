#include "server/handlers/traces.h"

#include <cstdint>

#include "server/execution/trace_info.h"
#include "storage/base/status_macros.h"

namespace traceq::server {

absl::StatusOr<v1::ListTracesResponse> HandleListTraces(
    const v1::ListTracesRequest& request, Call& call,
    Transport& /*transport*/) {
  return call.ListTraces(request);
}

absl::StatusOr<v1::GetTraceResponse> HandleGetTrace(
    const v1::GetTraceRequest& request, Call& call, Transport& transport) {
  const auto keep_waiting = [&](uint64_t, uint64_t) {
    return !transport.IsCancelled();
  };
  ASSIGN_OR_RETURN(const OpenTrace trace,
                   call.Open(request.trace(), keep_waiting));
  v1::GetTraceResponse response;
  *response.mutable_info() = DescribeTrace(trace);
  return response;
}

absl::StatusOr<v1::IndexTraceResponse> HandleIndexTrace(
    const v1::IndexTraceRequest& request, Call& call, Transport& transport) {
  v1::IndexTraceResponse response;
  const auto report_progress = [&](uint64_t done_bytes, uint64_t total_bytes) {
    response.mutable_indexing()->set_current(done_bytes);
    response.mutable_indexing()->set_maximum(total_bytes);
    if (transport.IsWritable()) transport.StartWrite(response);
    return !transport.IsCancelled();
  };
  ASSIGN_OR_RETURN(const OpenTrace trace,
                   call.Open(request.trace(), report_progress));
  *response.mutable_info() = DescribeTrace(trace);
  return response;
}

}  // namespace traceq::server
