#include "server/runtime/idle_monitor.h"

#include "absl/time/time.h"
#include "gtest/gtest.h"
#include "tests/support/fake_clock.h"

namespace traceq::server {
namespace {

using ::traceq::testing::FakeClock;

TEST(IdleMonitor, WakesAndExitsAtIdleTimeout) {
  const FakeClock clock;
  IdleMonitor monitor(absl::Seconds(3), clock);
  EXPECT_EQ(monitor.Check(absl::ZeroDuration()).next_check_delay,
            absl::Seconds(3));
  const IdleMonitor::Decision decision = monitor.Check(absl::Seconds(2));
  EXPECT_FALSE(decision.should_exit);
  EXPECT_EQ(decision.next_check_delay, absl::Seconds(1));
  EXPECT_TRUE(monitor.Check(absl::Seconds(3)).should_exit);
}

TEST(IdleMonitor, WakesAtIdleTimeoutAfterTrimming) {
  const FakeClock clock;
  IdleMonitor monitor(absl::Seconds(14), clock);
  EXPECT_EQ(monitor.Check(absl::Seconds(4)).next_check_delay, absl::Seconds(6));
  EXPECT_EQ(monitor.Check(absl::Seconds(10)).next_check_delay,
            absl::Seconds(4));
}

TEST(IdleMonitor, NeverExitsWithInfiniteTimeout) {
  const FakeClock clock;
  IdleMonitor monitor(absl::InfiniteDuration(), clock);
  const IdleMonitor::Decision decision = monitor.Check(absl::Hours(10'000));
  EXPECT_FALSE(decision.should_exit);
  EXPECT_EQ(decision.next_check_delay, IdleMonitor::kTrimDelay);
}

TEST(IdleMonitor, TrimsHeapOncePerIdlePeriod) {
  FakeClock clock;
  IdleMonitor monitor(absl::InfiniteDuration(), clock);
  clock.Advance(absl::Seconds(9));
  EXPECT_FALSE(monitor.Check(absl::Seconds(9)).should_trim_heap);
  clock.Advance(absl::Seconds(1));
  EXPECT_TRUE(monitor.Check(absl::Seconds(10)).should_trim_heap);
  clock.Advance(absl::Seconds(10));
  EXPECT_FALSE(monitor.Check(absl::Seconds(20)).should_trim_heap);
  // A call began and ended between two checks.
  clock.Advance(absl::Seconds(11));
  EXPECT_TRUE(monitor.Check(absl::Seconds(10)).should_trim_heap);
}

}  // namespace
}  // namespace traceq::server
