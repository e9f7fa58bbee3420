#ifndef SERVER_GRPC_SERVER_CALL_H_
#define SERVER_GRPC_SERVER_CALL_H_

#include <grpcpp/alarm.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <atomic>
#include <memory>
#include <optional>

#include "server/execution/call.h"
#include "server/execution/services.h"
#include "server/execution/transport.h"
#include "server/grpc/event_loop.h"
#include "server/handlers/method.h"
#include "storage/base/clock.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// One RPC on the event loop: authenticates and admits it, resumes its handler
// after each event, and sends its status. A unary RPC is served as a stream of
// one response, which is the same on the wire. Deletes itself after its last
// event.
class ServerCall final : public Transport {
 public:
  using Writer = grpc::ServerAsyncWriter<google::protobuf::Message>;

  // The service that a call belongs to.
  class Owner {
   public:
    virtual ~Owner() = default;

    // Asks gRPC to complete `operation` when it has a call of `method`.
    virtual void RequestCall(const Method& method, grpc::ServerContext& context,
                             grpc::ByteBuffer& request, Writer& writer,
                             EventLoop::Operation& operation) = 0;
    // Called once for each RequestCall(), after the call's last use of gRPC.
    virtual void OnCallDeleted() = 0;
  };

  // Waits for the next call of `method`, and then for the one after it, until
  // the server shuts down.
  static void Accept(const Method& method, Services& services, EventLoop& loop,
                     Owner& owner);

  bool IsCancelled() const override { return is_cancelled_; }
  bool IsWritable() const override { return is_writable_; }
  void StartWrite(const google::protobuf::Message& response) override;

 private:
  enum class Event { kRequested, kWritten, kWoken, kFinished, kDone };

  class EventOperation final : public EventLoop::Operation {
   public:
    EventOperation(ServerCall& call, Event event)
        : call_(call), event_(event) {}

    void OnComplete(bool is_ok) override { call_.HandleEvent(event_, is_ok); }

   private:
    ServerCall& call_;
    const Event event_;
  };

  ServerCall(const Method& method, Services& services, EventLoop& loop,
             Owner& owner);
  ~ServerCall() override = default;

  // Returns the tag for a new operation, which keeps this object alive.
  void* BeginOperation(EventOperation& operation);
  void HandleEvent(Event event, bool is_ok);
  // Returns true if the calling thread must run Advance().
  bool RecordEvent(Event event, bool is_ok);
  // Returns true, and clears the flag, if an event arrived during Advance().
  bool ShouldAdvanceAgain();
  void Wake();
  void Delete();

  // These run on one thread at a time.
  void Advance();
  absl::Status CreateHandler();
  std::optional<CallResult> ResumeHandler();
  void StartFinish();

  const Method& method_;
  Services& services_;
  EventLoop& loop_;
  Owner& owner_;

  grpc::ServerContext context_;
  grpc::ByteBuffer request_bytes_;
  Writer writer_{&context_};
  EventOperation requested_{*this, Event::kRequested};
  EventOperation written_{*this, Event::kWritten};
  EventOperation woken_{*this, Event::kWoken};
  EventOperation finished_{*this, Event::kFinished};
  EventOperation done_{*this, Event::kDone};

  std::atomic<int> operation_count_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> is_writable_ = true;

  Mutex mutex_;
  // True from the request until the status is being sent.
  bool is_active_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_advancing_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_new_event_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<grpc::Alarm> wake_alarm_ ABSL_GUARDED_BY(mutex_);
  bool is_wake_pending_ ABSL_GUARDED_BY(mutex_) = false;

  MonotonicTime start_time_;
  std::unique_ptr<google::protobuf::Message> request_;
  // Kept until the status has been sent, so that the call limit also bounds
  // the memory of unread last responses.
  std::unique_ptr<Call> call_;
  std::unique_ptr<CallHandler> handler_;
  std::optional<CallResult> result_;
};

}  // namespace traceq::server

#endif  // SERVER_GRPC_SERVER_CALL_H_
