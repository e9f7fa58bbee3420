#ifndef STORAGE_BASE_CLOCK_H_
#define STORAGE_BASE_CLOCK_H_

#include <algorithm>
#include <chrono>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "storage/base/mutex.h"

namespace traceq {

// A time for timeouts and intervals, which setting the system's date does not
// affect. Its origin is arbitrary, and its arithmetic saturates.
class MonotonicTime {
 public:
  static MonotonicTime InfiniteFuture() {
    return MonotonicTime() + absl::InfiniteDuration();
  }
  static MonotonicTime InfinitePast() {
    return MonotonicTime() - absl::InfiniteDuration();
  }

  friend MonotonicTime operator+(MonotonicTime time, absl::Duration duration) {
    time.since_origin_ += duration;
    return time;
  }
  friend MonotonicTime operator-(MonotonicTime time, absl::Duration duration) {
    time.since_origin_ -= duration;
    return time;
  }
  friend absl::Duration operator-(MonotonicTime end, MonotonicTime start) {
    return end.since_origin_ - start.since_origin_;
  }
  friend bool operator==(MonotonicTime a, MonotonicTime b) {
    return a.since_origin_ == b.since_origin_;
  }
  friend std::strong_ordering operator<=>(MonotonicTime a, MonotonicTime b) {
    if (a.since_origin_ < b.since_origin_) return std::strong_ordering::less;
    if (a.since_origin_ > b.since_origin_) return std::strong_ordering::greater;
    return std::strong_ordering::equal;
  }

 private:
  absl::Duration since_origin_;
};

// The source of time for all timeouts. Tests substitute a FakeClock.
// Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual MonotonicTime Now() const = 0;

  // The date and time. Only for logs, and for comparison with file timestamps.
  virtual absl::Time GetWallTime() const = 0;

  // Waits until `condition` is notified or `deadline` is reached. It may also
  // return spuriously.
  virtual void WaitUntil(ConditionVariable& condition, Mutex& mutex,
                         MonotonicTime deadline) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) = 0;
};

class SystemClock final : public Clock {
 public:
  MonotonicTime Now() const override {
    const std::chrono::nanoseconds since_origin =
        std::chrono::steady_clock::now().time_since_epoch();
    return MonotonicTime() + absl::FromChrono(since_origin);
  }

  absl::Time GetWallTime() const override { return absl::Now(); }

  void WaitUntil(ConditionVariable& condition, Mutex& mutex,
                 MonotonicTime deadline) const override
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    // The bounds keep an infinite deadline from overflowing std::chrono.
    const absl::Duration timeout =
        std::clamp(deadline - Now(), absl::ZeroDuration(), absl::Hours(24));
    condition.WaitFor(mutex, absl::ToChronoNanoseconds(timeout));
  }
};

inline const Clock& GetSystemClock() {
  static const Clock* const kClock = new SystemClock();
  return *kClock;
}

// A flag that is set once, and that threads can wait for. Thread-safe.
class Notification {
 public:
  void Notify() {
    const MutexLock lock(mutex_);
    is_notified_ = true;
    notified_.NotifyAll();
  }

  bool IsNotified() const {
    const MutexLock lock(mutex_);
    return is_notified_;
  }

  // Returns false if `timeout` expires first.
  bool WaitFor(absl::Duration timeout,
               const Clock& clock = GetSystemClock()) const {
    const MonotonicTime deadline = clock.Now() + timeout;
    const MutexLock lock(mutex_);
    while (!is_notified_ && clock.Now() < deadline) {
      clock.WaitUntil(notified_, mutex_, deadline);
    }
    return is_notified_;
  }

 private:
  mutable Mutex mutex_;
  mutable ConditionVariable notified_;
  bool is_notified_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace traceq

#endif  // STORAGE_BASE_CLOCK_H_
