#include "server/handlers/method.h"

#include <google/protobuf/text_format.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/execution/cursor.h"
#include "server/execution/query_execution.h"
#include "server/execution/record_stream.h"

namespace traceq::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

class SingleStepHandler final : public CallHandler {
 public:
  explicit SingleStepHandler(std::move_only_function<CallResult()> run)
      : run_(std::move(run)) {}

  std::optional<CallResult> Resume() override { return run_(); }

 private:
  std::move_only_function<CallResult()> run_;
};

std::string FormatOnOneLine(const Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  if (!printer.PrintToString(message, &text)) return "";
  return std::string(absl::StripAsciiWhitespace(text));
}

// The HandlerFactory of an RPC that streams records.
struct RecordHandlerFactory {
  std::unique_ptr<CallHandler> operator()(const Message& request, Call& call,
                                          Transport& transport) const {
    const google::protobuf::Reflection& reflection = *request.GetReflection();
    std::unique_ptr<Message> query(request.New());
    query->CopyFrom(request);
    reflection.ClearField(query.get(), trace_field);
    reflection.ClearField(query.get(), options_field);
    QueryRequest query_request = {
        .trace = reflection.GetString(request, trace_field),
        .options = static_cast<const v1::ReadOptions&>(
            reflection.GetMessage(request, options_field)),
        .query_hash = HashQuery(
            absl::StrCat(query->GetTypeName(), query->SerializeAsString())),
        .plan = [this, &request](const PlanContext& context) {
          return plan(request, context);
        }};
    call.SetAuditDetails(
        [query = std::move(query)] { return FormatOnOneLine(*query); });
    return std::make_unique<RecordStreamHandler>(
        std::move(query_request),
        QueryEnvironment{call, call.reservation(), call.clock()},
        *response_prototype, transport);
  }

  const FieldDescriptor* trace_field;
  const FieldDescriptor* options_field;
  const Message* response_prototype;
  Method::PlanFunction plan;
};

}  // namespace

const google::protobuf::MethodDescriptor* FindMethodDescriptor(
    const std::string& name) {
  const google::protobuf::FileDescriptor& file =
      *v1::ReadOptions::descriptor()->file();
  return file.FindServiceByName("TraceService")->FindMethodByName(name);
}

namespace method_internal {

Method MakeRecordMethod(std::string name, const Message& request_prototype,
                        Method::PlanFunction plan) {
  const google::protobuf::Descriptor& request_type =
      *request_prototype.GetDescriptor();
  const RecordHandlerFactory factory = {
      .trace_field = request_type.FindFieldByName("trace"),
      .options_field = request_type.FindFieldByName("options"),
      .response_prototype =
          google::protobuf::MessageFactory::generated_factory()->GetPrototype(
              FindMethodDescriptor(name)->output_type()),
      .plan = plan};
  return {std::move(name), &request_prototype, factory, std::move(plan)};
}

std::unique_ptr<CallHandler> MakeSingleStepHandler(
    std::move_only_function<CallResult()> run) {
  return std::make_unique<SingleStepHandler>(std::move(run));
}

}  // namespace method_internal
}  // namespace traceq::server
