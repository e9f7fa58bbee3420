// Tests the child process helper that the other test programs rely on.

#include "tests/support/process.h"

#include <csignal>

#include "gmock/gmock.h"

namespace traceq::testing {
namespace {

TEST(Process, RepeatsResultWithoutTouchingOtherChildren) {
  Process exited({"sh", "-c", "exit 3"});
  Process running({"sleep", "60"});
  ASSERT_EQ(exited.Wait().exit_code, 3);
  EXPECT_FALSE(exited.IsRunning());
  // Signal 0 is not delivered, so a regression cannot kill the test runner.
  EXPECT_EQ(exited.Stop(0).exit_code, 3);
  EXPECT_EQ(exited.Wait().exit_code, 3);
  EXPECT_TRUE(running.IsRunning());
  EXPECT_EQ(running.Stop(SIGKILL).exit_code, 128 + SIGKILL);
}

}  // namespace
}  // namespace traceq::testing
