// The interface between a request's plan function and its execution.

#ifndef SERVER_EXECUTION_QUERY_PLAN_H_
#define SERVER_EXECUTION_QUERY_PLAN_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/record_reader.h"

namespace traceq::server {

// The inputs of a plan function, besides the request. The context and the
// request outlive the plan and its result.
struct PlanContext {
  const Index& index;
  Position start;
  // True if the result will be read to its end, so that splitting it into parts
  // is worthwhile.
  bool is_unlimited;
  // Opens a second trace, which stays open for the lifetime of the result. Only
  // the plan function may call it, not a deferred ResultFactory.
  std::function<absl::StatusOr<const Index*>(const std::string&)> open_trace;
  QueryContext& query_context;
};

// A validated query and the memory that it needs to start. A plan function runs
// before the call is admitted, and may run again after a wait for memory, so it
// must be cheap: work that reads index blocks or reserves memory belongs in the
// result's readers or in a ResultFactory.
class QueryPlan {
 public:
  using ResultFactory = std::move_only_function<absl::StatusOr<QueryResult>()>;

  // For a result that was created without I/O.
  // NOLINTNEXTLINE(google-explicit-constructor)
  QueryPlan(QueryResult result)
      : part_bytes_(result.part_bytes),
        create_result_([result = std::move(result)]() mutable {
          return std::move(result);
        }) {}

  // Defers `create_result` until the call is admitted with `part_bytes`. It
  // runs before the header is sent, so it can compute totals and notes.
  QueryPlan(uint64_t part_bytes, ResultFactory create_result)
      : part_bytes_(part_bytes), create_result_(std::move(create_result)) {}

  // The memory to reserve for each part that is being read.
  uint64_t part_bytes() const { return part_bytes_; }

  absl::StatusOr<QueryResult> CreateResult() && { return create_result_(); }

 private:
  uint64_t part_bytes_;
  ResultFactory create_result_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_QUERY_PLAN_H_
