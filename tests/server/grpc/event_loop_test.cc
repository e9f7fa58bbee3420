#include "server/grpc/event_loop.h"

#include <grpcpp/alarm.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>

#include "storage/base/clock.h"

namespace traceq::testing {
namespace {

TEST(EventLoop, HandlesEventsWhileOthersBlock) {
  static constexpr int kOperationCount = 20;
  // Blocks until all operations have started.
  struct BlockingOperation final : server::EventLoop::Operation {
    void OnComplete(bool /*is_ok*/) override {
      loop->RunBlocking([this] {
        if (++started_count == kOperationCount) all_started.Notify();
        all_started.WaitFor(absl::Seconds(60));
      });
    }

    server::EventLoop* loop = nullptr;
    std::atomic<int> started_count = 0;
    Notification all_started;
  };

  BlockingOperation operation;
  std::array<grpc::Alarm, kOperationCount> alarms;
  server::EventLoop loop(grpc::ServerBuilder().AddCompletionQueue());
  operation.loop = &loop;
  loop.Start();
  for (grpc::Alarm& alarm : alarms) {
    alarm.Set(&loop.queue(), gpr_time_0(GPR_CLOCK_MONOTONIC),
              static_cast<server::EventLoop::Operation*>(&operation));
  }
  EXPECT_TRUE(operation.all_started.WaitFor(absl::Seconds(20)));
}

}  // namespace
}  // namespace traceq::testing
