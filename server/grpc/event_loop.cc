#include "server/grpc/event_loop.h"

#include <system_error>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "server/runtime/log.h"

namespace traceq::server {
namespace {

// Spare threads avoid creating a thread for each page of concurrent streams.
constexpr int kMaxPollingThreads = 8;
// Exceeds the maximum number of admitted calls, leaving threads to reject the
// excess.
constexpr int kMaxThreads = 5000;

}  // namespace

EventLoop::EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)) {}

EventLoop::~EventLoop() {
  queue_->Shutdown();
  const MutexLock lock(mutex_);
  while (thread_count_ > 0) thread_exited_.Wait(mutex_);
}

void EventLoop::Start() {
  const MutexLock lock(mutex_);
  StartThread();
}

void EventLoop::RunBlocking(absl::FunctionRef<void()> work) {
  {
    const MutexLock lock(mutex_);
    ++blocked_count_;
    if (blocked_count_ == thread_count_ && thread_count_ < kMaxThreads)
      StartThread();
  }
  work();
  const MutexLock lock(mutex_);
  --blocked_count_;
}

// At the system's thread limit, events wait until a thread finishes its work.
void EventLoop::StartThread() {
  try {
    std::thread([this] { Poll(); }).detach();
    ++thread_count_;
  } catch (const std::system_error& error) {
    LogWarning("cannot start thread",
               absl::ResourceExhaustedError(error.what()));
  }
}

void EventLoop::Poll() {
  while (true) {
    void* tag = nullptr;
    bool is_ok = false;
    const bool has_event = queue_->Next(&tag, &is_ok);
    if (has_event) static_cast<Operation*>(tag)->OnComplete(is_ok);

    const MutexLock lock(mutex_);
    if (!has_event || thread_count_ - blocked_count_ > kMaxPollingThreads) {
      --thread_count_;
      thread_exited_.NotifyAll();
      return;
    }
  }
}

}  // namespace traceq::server
