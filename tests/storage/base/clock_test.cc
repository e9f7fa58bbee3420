#include "storage/base/clock.h"

#include <gmock/gmock.h>

#include <future>

#include "tests/support/fake_clock.h"

namespace traceq {
namespace {

TEST(MonotonicTime, SaturatesAtInfinity) {
  const MonotonicTime now = GetSystemClock().Now();
  EXPECT_LT(now, MonotonicTime::InfiniteFuture());
  EXPECT_GT(now, MonotonicTime::InfinitePast() + absl::Hours(1));
  EXPECT_EQ(now + absl::InfiniteDuration(), MonotonicTime::InfiniteFuture());
}

TEST(Notification, WakesWaiterWithInfiniteTimeout) {
  Notification notification;
  auto waiter = std::async(std::launch::async, [&] {
    return notification.WaitFor(absl::InfiniteDuration());
  });
  notification.Notify();
  EXPECT_TRUE(waiter.get());
}

TEST(Notification, TimesOutOnInjectedClock) {
  testing::FakeClock clock;
  const Notification notification;
  auto waiter = std::async(std::launch::async, [&] {
    return notification.WaitFor(absl::Hours(1), clock);
  });
  while (waiter.wait_for(std::chrono::milliseconds(1)) !=
         std::future_status::ready) {
    clock.Advance(absl::Minutes(20));
  }
  EXPECT_FALSE(waiter.get());
  EXPECT_GE(clock.Now(), MonotonicTime() + absl::Hours(1));
}

}  // namespace
}  // namespace traceq
