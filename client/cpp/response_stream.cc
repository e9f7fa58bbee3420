#include "client/cpp/response_stream.h"

#include <grpcpp/impl/rpc_method.h>

#include <optional>
#include <utility>

#include "client/cpp/method_path.h"
#include "client/cpp/retry_policy.h"
#include "storage/base/status_macros.h"

namespace traceq::client {
namespace {

absl::Status MakeCancelledError() {
  return absl::CancelledError("the call was cancelled");
}

}  // namespace

ResponseStream::ResponseStream(std::shared_ptr<Connection> connection,
                               const Message& request, CallOptions options)
    : connection_(std::move(connection)),
      request_(request),
      method_path_(GetMethodPath(request)),
      options_(std::move(options)) {}

ResponseStream::~ResponseStream() {
  if (call_ != nullptr && call_->reader != nullptr) Cancel();
}

absl::StatusOr<bool> ResponseStream::Read(Message& response) {
  const Clock& clock = connection_->clock();
  std::optional<RetryPolicy> retry_policy;
  while (true) {
    absl::StatusOr<bool> has_response = ReadOnce(response);
    if (has_response.ok()) return has_response;
    if (cancelled_.IsNotified()) return MakeCancelledError();
    if (!absl::IsUnavailable(has_response.status()) ||
        !connection_->has_received_response()) {
      return has_response;
    }
    const bool is_first_retry = !retry_policy.has_value();
    if (is_first_retry) {
      retry_policy.emplace(connection_->GetRetryDeadline(options_));
    }
    const std::optional<absl::Duration> delay =
        retry_policy->GetNextDelay(clock.Now());
    if (!delay.has_value()) return has_response;
    if (is_first_retry && options_.on_reconnecting) options_.on_reconnecting();
    if (cancelled_.WaitFor(*delay, clock)) return MakeCancelledError();
  }
}

absl::StatusOr<bool> ResponseStream::ReadOnce(Message& response) {
  if (call_ == nullptr || call_->reader == nullptr) {
    RETURN_IF_ERROR(StartCall());
  }
  if (call_->reader->Read(&response)) {
    connection_->MarkResponseReceived();
    return true;
  }
  const grpc::Status status = call_->reader->Finish();
  call_->reader = nullptr;
  if (status.ok() || is_complete_) return false;
  if (cancelled_.IsNotified()) return MakeCancelledError();
  return connection_->EndCall(*call_->transport, call_->context, status);
}

absl::Status ResponseStream::StartCall() {
  auto call = std::make_unique<Call>();
  ASSIGN_OR_RETURN(call->transport,
                   connection_->BeginCall(options_, call->context));
  {
    const MutexLock lock(mutex_);
    if (cancelled_.IsNotified()) call->context.TryCancel();
    call_.swap(call);
  }
  // This is what a generated stub does. gRPC's generic stub has no blocking
  // streams.
  using grpc::internal::RpcMethod;
  call_->reader.reset(grpc::internal::ClientReaderFactory<Message>::Create(
      call_->transport->channel.get(),
      RpcMethod(method_path_.c_str(), RpcMethod::SERVER_STREAMING),
      &call_->context, request_));
  return absl::OkStatus();
}

void ResponseStream::Cancel() {
  const MutexLock lock(mutex_);
  cancelled_.Notify();
  if (call_ != nullptr) call_->context.TryCancel();
}

}  // namespace traceq::client
