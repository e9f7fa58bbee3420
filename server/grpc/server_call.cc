#include "server/grpc/server_call.h"

#include <grpc/support/time.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/grpc/credentials.h"
#include "server/grpc/status_conversion.h"
#include "server/runtime/metrics.h"
#include "storage/base/status_macros.h"

namespace traceq::server {

void ServerCall::Accept(const Method& method, Services& services,
                        EventLoop& loop, Owner& owner) {
  ServerCall& call = *new ServerCall(method, services, loop, owner);
  call.context_.AsyncNotifyWhenDone(call.BeginOperation(call.done_));
  call.BeginOperation(call.requested_);
  owner.RequestCall(method, call.context_, call.request_bytes_, call.writer_,
                    call.requested_);
}

ServerCall::ServerCall(const Method& method, Services& services,
                       EventLoop& loop, Owner& owner)
    : method_(method), services_(services), loop_(loop), owner_(owner) {}

void ServerCall::StartWrite(const google::protobuf::Message& response) {
  is_writable_ = false;
  writer_.Write(response, BeginOperation(written_));
}

void* ServerCall::BeginOperation(EventOperation& operation) {
  ++operation_count_;
  return static_cast<EventLoop::Operation*>(&operation);
}

void ServerCall::HandleEvent(Event event, bool is_ok) {
  if (event == Event::kRequested) {
    if (!is_ok) {
      // The server has shut down. A call that never started gets no kDone.
      Delete();
      return;
    }
    Accept(method_, services_, loop_, owner_);
  }
  if (RecordEvent(event, is_ok)) {
    loop_.RunBlocking([this] {
      do {
        Advance();
      } while (ShouldAdvanceAgain());
    });
  }
  if (operation_count_.fetch_sub(1) == 1) Delete();
}

bool ServerCall::RecordEvent(Event event, bool is_ok) {
  const MutexLock lock(mutex_);
  switch (event) {
    case Event::kRequested:
      is_active_ = true;
      break;
    case Event::kWritten:
      if (!is_ok) is_cancelled_ = true;
      is_writable_ = true;
      break;
    case Event::kWoken:
      is_wake_pending_ = false;
      break;
    case Event::kFinished:
      break;
    case Event::kDone:
      // Only a cancelled call is done before its status has been sent.
      is_cancelled_ = true;
      break;
  }
  if (!is_active_) return false;
  if (is_advancing_) {
    has_new_event_ = true;
    return false;
  }
  is_advancing_ = true;
  return true;
}

bool ServerCall::ShouldAdvanceAgain() {
  const MutexLock lock(mutex_);
  is_advancing_ = is_active_ && has_new_event_;
  has_new_event_ = false;
  return is_advancing_;
}

// Admission wakes only a call that has a handler. The handler ends at kDone at
// the latest, so an operation is still keeping this object alive.
void ServerCall::Wake() {
  const MutexLock lock(mutex_);
  if (is_wake_pending_) return;
  is_wake_pending_ = true;
  if (!wake_alarm_) wake_alarm_.emplace();
  wake_alarm_->Set(&loop_.queue(), gpr_time_0(GPR_CLOCK_MONOTONIC),
                   BeginOperation(woken_));
}

void ServerCall::Delete() {
  Owner& owner = owner_;
  delete this;
  owner.OnCallDeleted();
}

void ServerCall::Advance() {
  if (!result_) {
    result_ = ResumeHandler();
    if (!result_) return;
    RecordCallMetrics(method_.name, result_->status().code(),
                      services_.clock.Now() - start_time_);
  }
  if (IsWritable()) StartFinish();
  handler_ = nullptr;
}

absl::Status ServerCall::CreateHandler() {
  ASSIGN_OR_RETURN(call_, Call::Begin(services_, GetPeer(context_),
                                      method_.name, [this] { Wake(); }));
  request_.reset(method_.request_prototype->New());
  grpc::ProtoBufferReader reader(&request_bytes_);
  if (!reader.status().ok() || !request_->ParseFromZeroCopyStream(&reader)) {
    return absl::InternalError(
        absl::StrCat("cannot parse the request as ", request_->GetTypeName()));
  }
  handler_ = method_.create_handler(*request_, *call_, *this);
  return absl::OkStatus();
}

std::optional<CallResult> ServerCall::ResumeHandler() {
  if (handler_ == nullptr) {
    start_time_ = services_.clock.Now();
    absl::Status status = CreateHandler();
    request_bytes_.Clear();
    if (!status.ok()) return status;
  }
  return handler_->Resume();
}

void ServerCall::StartFinish() {
  {
    const MutexLock lock(mutex_);
    is_active_ = false;
  }
  const CallResult result = *std::move(result_);
  if (result.ok()) {
    // One write carries both the last response and the status.
    writer_.WriteAndFinish(**result, grpc::WriteOptions(), grpc::Status::OK,
                           BeginOperation(finished_));
    return;
  }
  const WireStatus error = ConvertToWireStatus(result.status());
  for (const auto& [key, value] : error.trailing_metadata)
    context_.AddTrailingMetadata(key, value);
  writer_.Finish(error.status, BeginOperation(finished_));
}

}  // namespace traceq::server
