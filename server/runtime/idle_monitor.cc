#include "server/runtime/idle_monitor.h"

#include <algorithm>

namespace traceq::server {

IdleMonitor::Decision IdleMonitor::Check(absl::Duration idle_duration) {
  if (idle_duration >= idle_timeout_) return {.should_exit = true};
  if (idle_duration < kTrimDelay) {
    return {.next_check_delay =
                std::min(idle_timeout_, kTrimDelay) - idle_duration};
  }
  const MonotonicTime now = clock_.Now();
  const bool should_trim_heap = last_trim_time_ < now - idle_duration;
  if (should_trim_heap) last_trim_time_ = now;
  // A call that ends right after this check makes a trim due in kTrimDelay.
  return {
      .should_trim_heap = should_trim_heap,
      .next_check_delay = std::min(idle_timeout_ - idle_duration, kTrimDelay)};
}

}  // namespace traceq::server
