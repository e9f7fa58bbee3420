// The C++ client. Requests are the protobuf messages of service.proto.

#ifndef CLIENT_CPP_CLIENT_H_
#define CLIENT_CPP_CLIENT_H_

#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/options.h"
#include "client/cpp/record_stream.h"
#include "traceq/v1/service.pb.h"

namespace traceq::client {

class Connection;

// The request of an RPC that streams records, such as v1::ReadEventsRequest.
template <typename Request>
concept RecordRequest = requires(Request request) {
  { request.mutable_options() } -> std::same_as<v1::ReadOptions*>;
};

// Thread-safe. Copies share one connection. A failed call's status has the
// daemon's error details, if any, as the payloads "traceq/reason",
// "traceq/field" and "traceq/value".
class Client {
 public:
  // `address` is "unix:PATH", "ssh://USER@HOST" or "HOST:PORT". An empty
  // `address` defaults to $TRACEQ_SERVER, and then to the user's default
  // socket. The connection is opened by the first call.
  static absl::StatusOr<Client> Connect(std::string address = "",
                                        const ConnectOptions& options = {});

  // Whether the daemon is on this machine.
  bool is_local() const;

  // Returns OK if the daemon is serving. The check reads no file and does not
  // reset the daemon's idle timeout.
  absl::Status CheckHealth(const CallOptions& options = {}) const;

  // Returns one page of the catalog.
  absl::StatusOr<v1::ListTracesResponse> ListTraces(
      const v1::ListTracesRequest& request,
      const CallOptions& options = {}) const;

  // Returns the metadata of `trace`, indexing it first if necessary.
  absl::StatusOr<v1::TraceInfo> GetTrace(const std::string& trace,
                                         const CallOptions& options = {}) const;

  // Calls the RPC that takes `request`. The result always uses a columnar
  // encoding, which is compressed by default unless is_local().
  template <RecordRequest Request>
  absl::StatusOr<RecordStream> Read(Request request,
                                    const CallOptions& options = {}) const {
    auto owned_request = std::make_unique<Request>(std::move(request));
    v1::ReadOptions& read_options = *owned_request->mutable_options();
    return OpenStream(std::move(owned_request), read_options, options);
  }

 private:
  explicit Client(std::shared_ptr<Connection> connection)
      : connection_(std::move(connection)) {}

  // `read_options` is a field of `request`.
  absl::StatusOr<RecordStream> OpenStream(
      std::unique_ptr<google::protobuf::Message> request,
      v1::ReadOptions& read_options, const CallOptions& options) const;

  std::shared_ptr<Connection> connection_;
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_CLIENT_H_
