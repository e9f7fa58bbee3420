#ifndef SERVER_EXECUTION_ADMISSION_H_
#define SERVER_EXECUTION_ADMISSION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/metrics.h"
#include "storage/base/clock.h"
#include "storage/base/mutex.h"
#include "storage/query/core/memory_reservation.h"

namespace traceq::server {

// Divides concurrency slots and query memory among identities. Short and long
// results have separate memory pools and queues, so a short one never waits for
// a long one. Each identity is limited to half of the slots and half of the
// long pool, except the daemon's owner, whose identity is empty. No method
// blocks. Thread-safe.
class AdmissionController {
 public:
  class Reservation;

  // Tells a call that it has been granted memory, or that it should release its
  // memory. It runs on any thread with the controller's mutex held, so it must
  // only schedule the call.
  using WakeCallback = std::move_only_function<void()>;

  AdmissionController(uint64_t memory_bytes, size_t thread_count,
                      const Clock& clock);
  ~AdmissionController();

  // Takes a concurrency slot for `identity`. Returns RESOURCE_EXHAUSTED if the
  // daemon or the identity is at its call limit.
  absl::StatusOr<std::unique_ptr<Reservation>> AdmitCall(
      const std::string& identity, WakeCallback wake);

  // Returns the time since the last call ended, or zero if a call is active.
  absl::Duration GetIdleDuration() const;
  std::vector<MetricSample> CollectMetrics() const;

 private:
  struct IdentityUsage {
    size_t call_count = 0;
    uint64_t long_bytes = 0;
  };

  // Keyed by arrival number.
  using WaitQueue = std::map<uint64_t, Reservation*>;
  // Keyed by the time from which a call may be preempted.
  using StalledCalls = std::multimap<MonotonicTime, Reservation*>;

  struct Pool {
    uint64_t budget_bytes = 0;
    uint64_t reserved_bytes = 0;
    size_t holder_count = 0;  // Calls with memory from this pool.
    // Has no empty queue.
    absl::flat_hash_map<const IdentityUsage*, WaitQueue> wait_queues = {};
    StalledCalls stalled_calls = {};
    // The stalled call that has been asked to release its memory.
    Reservation* victim = nullptr;
  };

  // Unless noted otherwise, private methods require `mutex_`.

  Pool& GetPool(uint64_t part_bytes);
  // Returns the waiter whose identity has the fewest bytes of the long pool,
  // the earliest among equals, or null.
  static Reservation* FindNextWaiter(const Pool& pool);
  bool IsOverShare(const Pool& pool, const Reservation& call,
                   uint64_t bytes) const;
  bool CanGrant(const Pool& pool, const Reservation& call,
                uint64_t bytes) const;
  bool HasIdleCores(const Reservation& call) const;

  // Moves all memory of `call` to `pool`, with the new sizes.
  void SetMemory(Reservation& call, Pool& pool, uint64_t base_bytes,
                 uint64_t extra_bytes);
  void Enqueue(Reservation& call, uint64_t part_bytes);
  void Dequeue(Reservation& call);
  static void ClearStall(Reservation& call);

  // Grants memory to waiters in order. For the first one that does not fit,
  // asks a stalled call to release its memory. Runs after every state change.
  void Schedule();
  void Schedule(Pool& pool);
  void RequestPreemption(Pool& pool, const Reservation& waiter);
  // Runs Schedule() at `timer_deadline_`. Takes `mutex_`.
  void RunTimer();

  const uint64_t memory_bytes_;
  const size_t max_calls_;
  const size_t thread_count_;
  const Clock& clock_;

  // Guards the members below, and the mutable members of every Reservation.
  mutable Mutex mutex_;
  absl::node_hash_map<std::string, IdentityUsage> usage_by_identity_;
  Pool short_pool_;
  Pool long_pool_;
  size_t call_count_ = 0;
  size_t waiter_count_ = 0;
  uint64_t arrival_count_ = 0;
  uint64_t preemption_count_ = 0;
  MonotonicTime last_call_time_;

  // The earliest time at which a waiter may preempt a stalled call.
  MonotonicTime timer_deadline_ = MonotonicTime::InfiniteFuture();
  ConditionVariable timer_changed_;
  bool is_stopping_ = false;
  std::thread timer_thread_;
};

// A call's concurrency slot and memory. The memory is a base, for the result
// parts that the call reads, plus what its query reserves through MemoryBudget.
class AdmissionController::Reservation final : public MemoryBudget {
 public:
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() override;

  // Returns true if the call has, or is granted at once, a base of at least
  // `part_bytes`. Otherwise the call loses its base and waits in a queue, and
  // is woken when it has been granted the memory.
  bool Acquire(uint64_t part_bytes);
  bool IsWaiting() const;

  // Multiplies the base, so that up to `max_part_count` parts can be read
  // concurrently, as far as memory and cores are idle. Returns the multiplier.
  size_t AcquireConcurrentParts(size_t max_part_count);

  // Releases the base and leaves the queue, but keeps the concurrency slot.
  void Release();

  // Returns RESOURCE_EXHAUSTED if long calls together would exceed half of the
  // daemon's memory.
  absl::Status GrowTo(uint64_t total_bytes) override;
  void ShrinkTo(uint64_t total_bytes) override;

  // Marks the call as blocked by its client, unless it is already. After
  // `timeout`, a waiter may request its preemption, which wakes it.
  void BeginStall(absl::Duration timeout);
  // Also withdraws a preemption request.
  void EndStall();
  // If true, the call should destroy its query and call Release().
  bool IsPreemptionRequested() const;

 private:
  friend class AdmissionController;

  Reservation(AdmissionController& controller, std::string identity,
              IdentityUsage& usage, WakeCallback wake);

  uint64_t reserved_bytes() const { return base_bytes_ + extra_bytes_; }

  AdmissionController& controller_;
  const std::string identity_;
  IdentityUsage& usage_;
  WakeCallback wake_;

  Pool* pool_;  // The pool that reserved_bytes() is counted in.
  uint64_t base_bytes_ = 0;
  uint64_t extra_bytes_ = 0;

  uint64_t requested_bytes_ = 0;  // Nonzero while in a wait queue.
  uint64_t arrival_number_ = 0;
  std::optional<StalledCalls::iterator> stall_entry_;  // In `pool_`.
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_ADMISSION_H_
