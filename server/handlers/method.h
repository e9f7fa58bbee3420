// Adapts handler and plan functions to the one form that the transport serves.

#ifndef SERVER_HANDLERS_METHOD_H_
#define SERVER_HANDLERS_METHOD_H_

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/execution/call.h"
#include "server/execution/query_plan.h"
#include "server/execution/transport.h"
#include "storage/base/status_macros.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// An RPC of TraceService. Each `request` has the type of `request_prototype`.
struct Method {
  using Message = google::protobuf::Message;
  // The arguments outlive the handler.
  using HandlerFactory = std::function<std::unique_ptr<CallHandler>(
      const Message& request, Call& call, Transport& transport)>;
  using PlanFunction = std::function<absl::StatusOr<QueryPlan>(
      const Message& request, const PlanContext& context)>;

  std::string name;
  const Message* request_prototype = nullptr;
  HandlerFactory create_handler = nullptr;
  PlanFunction plan = nullptr;  // Set if the RPC streams records.
};

// Returns null if service.proto has no such RPC.
const google::protobuf::MethodDescriptor* FindMethodDescriptor(
    const std::string& name);

namespace method_internal {

Method MakeRecordMethod(std::string name,
                        const Method::Message& request_prototype,
                        Method::PlanFunction plan);

// Returns a handler that ends its call with the result of `run`.
std::unique_ptr<CallHandler> MakeSingleStepHandler(
    std::move_only_function<CallResult()> run);

}  // namespace method_internal

// For an RPC that streams records. Its request has the fields `trace` and
// `options`, and its response has only a RecordPage.
template <typename Request>
Method MakeRecordMethod(std::string name,
                        absl::StatusOr<QueryPlan> (*plan)(const Request&,
                                                          const PlanContext&)) {
  return method_internal::MakeRecordMethod(
      std::move(name), Request::default_instance(),
      [plan](const Method::Message& request, const PlanContext& context) {
        return plan(static_cast<const Request&>(request), context);
      });
}

// For an RPC whose function returns its last or only response.
template <typename Request, typename Response>
Method MakeMethod(const std::string& name,
                  absl::StatusOr<Response> (*handle)(const Request&, Call&,
                                                     Transport&)) {
  const auto create_handler = [handle](const Method::Message& request,
                                       Call& call, Transport& transport) {
    return method_internal::MakeSingleStepHandler(
        [handle, &request, &call, &transport]() -> CallResult {
          ASSIGN_OR_RETURN(
              Response response,
              handle(static_cast<const Request&>(request), call, transport));
          return std::make_unique<Response>(std::move(response));
        });
  };
  return {.name = name,
          .request_prototype = &Request::default_instance(),
          .create_handler = create_handler};
}

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_METHOD_H_
