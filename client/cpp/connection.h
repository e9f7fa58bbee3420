#ifndef CLIENT_CPP_CONNECTION_H_
#define CLIENT_CPP_CONNECTION_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>

#include <atomic>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/credentials.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/options.h"
#include "client/cpp/ssh_tunnel.h"
#include "storage/base/clock.h"
#include "storage/base/mutex.h"

namespace traceq::client {

// A connection to a daemon. Its transport is opened on first use and reopened
// after a disconnection. Thread-safe.
class Connection {
 public:
  // A gRPC channel and, for an ssh:// address, its tunnel.
  struct Transport {
    std::unique_ptr<SshTunnel> tunnel;
    std::shared_ptr<grpc::Channel> channel;
  };

  // Parses `address` and loads the credentials, without connecting.
  static absl::StatusOr<std::shared_ptr<Connection>> Create(
      std::string address, const ConnectOptions& options, const Clock& clock);

  Connection(Endpoint endpoint, const Credentials& credentials,
             absl::Duration keepalive_interval, ConnectOptions options,
             const Clock& clock);

  const Endpoint& endpoint() const { return endpoint_; }
  const Clock& clock() const { return clock_; }

  // Sets the deadline and authorization of `context`, and returns the transport
  // for the call, opening it if necessary.
  absl::StatusOr<std::shared_ptr<const Transport>> BeginCall(
      const CallOptions& options, grpc::ClientContext& context);
  // Converts the final `status` of a call that the client did not cancel, with
  // the ErrorDetails in the trailing metadata of `context`. On a disconnection,
  // discards `transport` and returns UNAVAILABLE.
  absl::Status EndCall(const Transport& transport,
                       const grpc::ClientContext& context,
                       const grpc::Status& status);

  // Calls are retried only once the daemon has responded, so that a wrong
  // address fails immediately.
  void MarkResponseReceived() { has_received_response_ = true; }
  bool has_received_response() const { return has_received_response_; }
  // Returns the time until which a call that is disconnected now is retried.
  MonotonicTime GetRetryDeadline(const CallOptions& options) const;

 private:
  MonotonicTime GetCallDeadline(const CallOptions& options) const;
  absl::StatusOr<std::shared_ptr<const Transport>> OpenTransport(
      MonotonicTime deadline) const;

  const Endpoint endpoint_;
  const std::string token_;
  const std::shared_ptr<grpc::ChannelCredentials> channel_credentials_;
  const absl::Duration keepalive_interval_;
  const ConnectOptions options_;
  const Clock& clock_;
  std::atomic<bool> has_received_response_ = false;
  Mutex mutex_;
  std::shared_ptr<const Transport> transport_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_CONNECTION_H_
