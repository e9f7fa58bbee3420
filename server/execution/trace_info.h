#ifndef SERVER_EXECUTION_TRACE_INFO_H_
#define SERVER_EXECUTION_TRACE_INFO_H_

#include "server/store/trace_store.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

v1::TraceSummary SummarizeTrace(const Index& index);
v1::TraceInfo DescribeTrace(const OpenTrace& trace);

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_TRACE_INFO_H_
