#ifndef SERVER_RUNTIME_IDLE_MONITOR_H_
#define SERVER_RUNTIME_IDLE_MONITOR_H_

#include "absl/time/time.h"
#include "storage/base/clock.h"

namespace traceq::server {

// Decides when an idle daemon returns free heap memory to the OS, and when it
// exits.
class IdleMonitor {
 public:
  static constexpr absl::Duration kTrimDelay = absl::Seconds(10);

  struct Decision {
    bool should_exit = false;
    bool should_trim_heap = false;  // True once for each idle period.
    // No action can become due before this much time has passed.
    absl::Duration next_check_delay = absl::ZeroDuration();
  };

  IdleMonitor(absl::Duration idle_timeout, const Clock& clock)
      : idle_timeout_(idle_timeout), clock_(clock) {}

  // `idle_duration` is the time since the last call or import ended, or zero
  // while one runs.
  Decision Check(absl::Duration idle_duration);

 private:
  const absl::Duration idle_timeout_;
  const Clock& clock_;
  MonotonicTime last_trim_time_ = MonotonicTime::InfinitePast();
};

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_IDLE_MONITOR_H_
