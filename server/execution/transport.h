// The interfaces between the network transport and the code that answers a
// call. Neither side blocks on the client, so a stalled call holds no thread.

#ifndef SERVER_EXECUTION_TRANSPORT_H_
#define SERVER_EXECUTION_TRANSPORT_H_

#include <google/protobuf/message.h>

#include <memory>
#include <optional>

#include "absl/status/statusor.h"

namespace traceq::server {

// The response stream of one call.
class Transport {
 public:
  virtual ~Transport() = default;

  // True after the client has cancelled or disconnected, or the call's deadline
  // has expired. Thread-safe.
  virtual bool IsCancelled() const = 0;

  // False while the previous response is being written.
  virtual bool IsWritable() const = 0;

  // Serializes `response` and starts to write it. Requires IsWritable().
  virtual void StartWrite(const google::protobuf::Message& response) = 0;
};

// A call's last response, or its error.
using CallResult = absl::StatusOr<std::unique_ptr<google::protobuf::Message>>;

// The state of one call between events.
class CallHandler {
 public:
  virtual ~CallHandler() = default;

  // Runs until the call ends, and returns its result, or until it has to wait
  // for the client or for memory, and returns nullopt. It must end a cancelled
  // call. The transport calls it at the start, and again after each completed
  // write, cancellation or wake-up by admission: on any thread that may block,
  // but never concurrently.
  virtual std::optional<CallResult> Resume() = 0;
};

inline absl::Status MakeCallCancelledError() {
  return absl::CancelledError("the call was cancelled");
}

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_TRANSPORT_H_
