#ifndef CLIENT_CPP_RESPONSE_STREAM_H_
#define CLIENT_CPP_RESPONSE_STREAM_H_

#include <google/protobuf/message.h>
#include <grpcpp/client_context.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/connection.h"
#include "client/cpp/options.h"
#include "storage/base/clock.h"
#include "storage/base/mutex.h"

namespace traceq::client {

// Reads the responses of any TraceService RPC; on the wire, a unary response is
// a stream of one message. After a disconnection it sends the current value of
// the request again, so a caller that keeps the request's cursor up to date
// neither misses nor repeats a record.
class ResponseStream {
 public:
  using Message = google::protobuf::Message;

  // The type of `request` selects the RPC. It must outlive the stream.
  ResponseStream(std::shared_ptr<Connection> connection, const Message& request,
                 CallOptions options);
  ResponseStream(const ResponseStream&) = delete;
  ResponseStream& operator=(const ResponseStream&) = delete;
  ~ResponseStream();

  // Reads the next message into `response`. Returns false at the end of the
  // stream.
  absl::StatusOr<bool> Read(Message& response);

  // Marks the result as fully received, so that a later failure of the RPC is
  // treated as the end of the stream.
  void MarkComplete() { is_complete_ = true; }

  // May be called from any thread.
  void Cancel();

 private:
  // The state of one attempt, in the reverse order of destruction.
  struct Call {
    std::shared_ptr<const Connection::Transport> transport;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReader<Message>> reader;
  };

  absl::Status StartCall();
  // Like Read(), without retries.
  absl::StatusOr<bool> ReadOnce(Message& response);

  const std::shared_ptr<Connection> connection_;
  const Message& request_;
  const std::string method_path_;
  const CallOptions options_;
  bool is_complete_ = false;
  Notification cancelled_;
  // The reading thread holds `mutex_` to replace `call_`, and other threads
  // hold it to cancel `call_`.
  Mutex mutex_;
  std::unique_ptr<Call> call_;
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_RESPONSE_STREAM_H_
