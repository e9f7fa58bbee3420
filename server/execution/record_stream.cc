#include "server/execution/record_stream.h"

#include <google/protobuf/descriptor.h>

#include <utility>

#include "storage/base/status_macros.h"

namespace traceq::server {

RecordStreamHandler::RecordStreamHandler(
    QueryRequest request, QueryEnvironment environment,
    const google::protobuf::Message& response_prototype, Transport& transport)
    : response_prototype_(response_prototype),
      transport_(transport),
      execution_(std::move(request), environment, *this) {}

std::optional<CallResult> RecordStreamHandler::Resume() {
  if (IsCancelled()) return MakeCallCancelledError();
  if (!unsent_page_ && IsWritable()) {
    ASSIGN_OR_RETURN(unsent_page_, execution_.NextPage());
    if (!unsent_page_) return std::nullopt;
    if (unsent_page_->is_last)
      return WrapInResponse(std::move(unsent_page_->message));
  }
  if (unsent_page_ && IsWritable()) {
    WritePage(std::move(unsent_page_->message));
    unsent_page_.reset();
  }
  execution_.Suspend();
  return std::nullopt;
}

void RecordStreamHandler::WritePage(v1::RecordPage page) {
  transport_.StartWrite(*WrapInResponse(std::move(page)));
}

std::unique_ptr<google::protobuf::Message> RecordStreamHandler::WrapInResponse(
    v1::RecordPage page) const {
  std::unique_ptr<google::protobuf::Message> response(
      response_prototype_.New());
  google::protobuf::Message* page_field =
      response->GetReflection()->MutableMessage(
          response.get(), response->GetDescriptor()->field(0));
  static_cast<v1::RecordPage*>(page_field)->Swap(&page);
  return response;
}

}  // namespace traceq::server
