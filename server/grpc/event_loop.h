#ifndef SERVER_GRPC_EVENT_LOOP_H_
#define SERVER_GRPC_EVENT_LOOP_H_

#include <grpcpp/completion_queue.h>

#include <memory>

#include "absl/functional/function_ref.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// Polls a completion queue. The thread that receives an event also handles it,
// which spares a small query the hand-off to a worker. The pool grows so that a
// thread is always polling, and no event waits behind blocking work.
// Thread-safe.
class EventLoop {
 public:
  // The tag of an operation on the queue.
  class Operation {
   public:
    virtual ~Operation() = default;

    // May block only inside RunBlocking().
    virtual void OnComplete(bool is_ok) = 0;
  };

  explicit EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  // No operation may be started once destruction has begun.
  ~EventLoop();

  grpc::ServerCompletionQueue& queue() { return *queue_; }

  // Starts polling. The queue's server must have been started.
  void Start();

  // Calls `work` on this thread of the loop, while another one polls.
  void RunBlocking(absl::FunctionRef<void()> work);

 private:
  void StartThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Poll();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  Mutex mutex_;
  ConditionVariable thread_exited_;
  int thread_count_ ABSL_GUARDED_BY(mutex_) = 0;
  int blocked_count_ ABSL_GUARDED_BY(mutex_) = 0;  // Threads in RunBlocking().
};

}  // namespace traceq::server

#endif  // SERVER_GRPC_EVENT_LOOP_H_
