// Accounting of the memory that a query allocates in proportion to its input.

#ifndef STORAGE_QUERY_CORE_MEMORY_RESERVATION_H_
#define STORAGE_QUERY_CORE_MEMORY_RESERVATION_H_

#include <atomic>
#include <cstdint>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "storage/base/mutex.h"

namespace traceq {

// Grants memory to one query. Calls are serialized, but come from any thread.
class MemoryBudget {
 public:
  virtual ~MemoryBudget() = default;

  // Raises the query's total to `total_bytes`, without waiting for memory.
  // After an error the total is unchanged.
  virtual absl::Status GrowTo(uint64_t total_bytes) = 0;
  // Lowers the query's total to `total_bytes`.
  virtual void ShrinkTo(uint64_t total_bytes) = 0;
};

// Adds up the reservations of one query. It takes memory from the budget in
// whole steps, so most calls only update one atomic counter. Thread-safe.
class MemoryTracker {
 public:
  static constexpr uint64_t kStepBytes = 256 << 10;

  // A null `budget` is unlimited. Otherwise it must outlive the tracker.
  explicit MemoryTracker(MemoryBudget* budget) : budget_(budget) {}
  ~MemoryTracker();

 private:
  friend class MemoryReservation;

  absl::Status Acquire(uint64_t bytes);
  void Release(uint64_t bytes);

  MemoryBudget* const budget_;
  Mutex mutex_;
  uint64_t granted_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // The part of `granted_bytes_` that no reservation holds.
  std::atomic<uint64_t> spare_bytes_ = 0;
};

// Holds an amount of a query's memory until it is destroyed. The reservations
// of a query add up. Each is used by one thread at a time, and must not outlive
// its tracker.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryTracker& tracker) : tracker_(&tracker) {}
  // A move leaves `other` empty.
  MemoryReservation(MemoryReservation&& other) noexcept;
  MemoryReservation& operator=(MemoryReservation&& other) noexcept;
  ~MemoryReservation() { Release(); }

  uint64_t bytes() const { return bytes_; }

  // Both return the budget's error if it refuses, and then change nothing.
  // Shrinking always succeeds.
  absl::Status Resize(uint64_t bytes);
  absl::Status Grow(uint64_t additional_bytes);

  void Release();

 private:
  MemoryTracker* tracker_;
  uint64_t bytes_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_MEMORY_RESERVATION_H_
