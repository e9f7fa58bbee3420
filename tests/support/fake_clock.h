#ifndef TESTS_SUPPORT_FAKE_CLOCK_H_
#define TESTS_SUPPORT_FAKE_CLOCK_H_

#include <chrono>

#include "storage/base/clock.h"

namespace traceq::testing {

// A clock that moves only when a test advances it. Thread-safe.
class FakeClock final : public Clock {
 public:
  void Advance(absl::Duration duration) {
    const MutexLock lock(mutex_);
    elapsed_ += duration;
  }

  MonotonicTime Now() const override { return MonotonicTime() + GetElapsed(); }

  // Starts at the real time, so that it is comparable with file timestamps.
  absl::Time GetWallTime() const override { return start_ + GetElapsed(); }

  // Returns spuriously every millisecond while `deadline` is finite, so that
  // the caller notices Advance(). Otherwise only a notification wakes it.
  void WaitUntil(ConditionVariable& condition, Mutex& mutex,
                 MonotonicTime deadline) const override
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    if (deadline == MonotonicTime::InfiniteFuture()) {
      condition.Wait(mutex);
    } else {
      condition.WaitFor(mutex, std::chrono::milliseconds(1));
    }
  }

 private:
  absl::Duration GetElapsed() const {
    const MutexLock lock(mutex_);
    return elapsed_;
  }

  const absl::Time start_ = absl::Now();
  mutable Mutex mutex_;
  absl::Duration elapsed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_FAKE_CLOCK_H_
