#include "server/execution/admission.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <string_view>
#include <tuple>
#include <utility>

#include "storage/base/error.h"
#include "storage/query/core/record_reader.h"

namespace traceq::server {
namespace {

// The memory of a waiting or preempted call: gRPC's buffers and one message.
constexpr uint64_t kBytesPerCall = 512 << 10;
constexpr uint64_t kMaxCalls = 4096;

absl::Status MakeCallLimitError(std::string_view subject, size_t max_calls) {
  return AttachDetails(
      absl::ResourceExhaustedError(std::format(
          "{} is at its limit of {} calls; retry when some have ended", subject,
          max_calls)),
      {.reason = error_reasons::kLimitExceeded,
       .value = std::to_string(max_calls)});
}

absl::Status MakeMemoryLimitError(uint64_t bytes, uint64_t used_bytes,
                                  uint64_t max_bytes) {
  // Rounds up, so that `bytes` is never shown as equal to a lower limit.
  const uint64_t mebibytes = ((bytes - 1) >> 20) + 1;
  std::string message = std::format("cannot reserve {} MiB: ", mebibytes);
  if (bytes > max_bytes) {
    message += std::format(
        "queries have a limit of {} MiB; select a shorter window or fewer "
        "locations",
        max_bytes >> 20);
  } else {
    message +=
        std::format("other calls use {} of {} MiB; retry when they have ended",
                    used_bytes >> 20, max_bytes >> 20);
  }
  return AttachDetails(absl::ResourceExhaustedError(message),
                       {.reason = error_reasons::kMemoryLimit,
                        .value = std::to_string(max_bytes)});
}

}  // namespace

AdmissionController::AdmissionController(uint64_t memory_bytes,
                                         size_t thread_count,
                                         const Clock& clock)
    : memory_bytes_(memory_bytes),
      max_calls_(std::min(memory_bytes / 4 / kBytesPerCall, kMaxCalls)),
      thread_count_(thread_count),
      clock_(clock),
      short_pool_{.budget_bytes = memory_bytes / 12},
      long_pool_{.budget_bytes = memory_bytes / 4},
      last_call_time_(clock.Now()),
      timer_thread_([this] { RunTimer(); }) {}

AdmissionController::~AdmissionController() {
  {
    const MutexLock lock(mutex_);
    is_stopping_ = true;
    timer_changed_.NotifyOne();
  }
  timer_thread_.join();
}

absl::StatusOr<std::unique_ptr<AdmissionController::Reservation>>
AdmissionController::AdmitCall(const std::string& identity, WakeCallback wake) {
  const MutexLock lock(mutex_);
  if (call_count_ >= max_calls_)
    return MakeCallLimitError("the daemon", max_calls_);
  IdentityUsage& usage = usage_by_identity_[identity];
  const size_t max_identity_calls = std::max<size_t>(1, max_calls_ / 2);
  if (!identity.empty() && usage.call_count >= max_identity_calls)
    return MakeCallLimitError("identity " + identity, max_identity_calls);
  ++usage.call_count;
  ++call_count_;
  return std::unique_ptr<Reservation>(
      new Reservation(*this, identity, usage, std::move(wake)));
}

absl::Duration AdmissionController::GetIdleDuration() const {
  const MutexLock lock(mutex_);
  if (call_count_ > 0) return absl::ZeroDuration();
  return clock_.Now() - last_call_time_;
}

std::vector<MetricSample> AdmissionController::CollectMetrics() const {
  const MutexLock lock(mutex_);
  return {{"traceq_calls", "Calls in progress", call_count_},
          {"traceq_calls_waiting", "Calls that wait for memory", waiter_count_},
          {"traceq_calls_displaced_total", "Preemptions of stalled calls",
           preemption_count_},
          {"traceq_memory_reserved_bytes", "Memory reserved by calls",
           short_pool_.reserved_bytes + long_pool_.reserved_bytes},
          {"traceq_memory_limit_bytes", "The daemon's memory limit",
           memory_bytes_}};
}

AdmissionController::Pool& AdmissionController::GetPool(uint64_t part_bytes) {
  return part_bytes > QueryResult::kSmallPartBytes ? long_pool_ : short_pool_;
}

AdmissionController::Reservation* AdmissionController::FindNextWaiter(
    const Pool& pool) {
  const auto get_order = [](const Reservation& call) {
    return std::tuple(call.usage_.long_bytes, call.arrival_number_);
  };
  Reservation* next = nullptr;
  for (const auto& [usage, queue] : pool.wait_queues) {
    Reservation* first = queue.begin()->second;
    if (next == nullptr || get_order(*first) < get_order(*next)) next = first;
  }
  return next;
}

// An identity's first reservation may exceed its share.
bool AdmissionController::IsOverShare(const Pool& pool, const Reservation& call,
                                      uint64_t bytes) const {
  if (&pool != &long_pool_ || call.identity_.empty()) return false;
  const uint64_t used_bytes = call.usage_.long_bytes;
  return used_bytes > 0 && used_bytes + bytes > pool.budget_bytes / 2;
}

// A request larger than the budget is granted when the pool is unused.
bool AdmissionController::CanGrant(const Pool& pool, const Reservation& call,
                                   uint64_t bytes) const {
  if (pool.reserved_bytes == 0) return true;
  return pool.reserved_bytes + bytes <= pool.budget_bytes &&
         !IsOverShare(pool, call, bytes);
}

// Counts one core for each other long call that is within its stall timeout.
bool AdmissionController::HasIdleCores(const Reservation& call) const {
  const StalledCalls& stalled_calls = long_pool_.stalled_calls;
  const size_t expired_count = std::distance(
      stalled_calls.begin(), stalled_calls.upper_bound(clock_.Now()));
  size_t active_count = long_pool_.holder_count - expired_count;
  if (call.pool_ == &long_pool_) --active_count;
  return active_count < thread_count_;
}

void AdmissionController::SetMemory(Reservation& call, Pool& pool,
                                    uint64_t base_bytes, uint64_t extra_bytes) {
  const uint64_t old_bytes = call.reserved_bytes();
  const uint64_t new_bytes = base_bytes + extra_bytes;
  Pool& old_pool = *call.pool_;
  old_pool.reserved_bytes -= old_bytes;
  if (old_bytes > 0) --old_pool.holder_count;
  if (&old_pool == &long_pool_) call.usage_.long_bytes -= old_bytes;

  pool.reserved_bytes += new_bytes;
  if (new_bytes > 0) ++pool.holder_count;
  if (&pool == &long_pool_) call.usage_.long_bytes += new_bytes;

  if (new_bytes == 0 || &pool != &old_pool) ClearStall(call);
  call.pool_ = &pool;
  call.base_bytes_ = base_bytes;
  call.extra_bytes_ = extra_bytes;
}

void AdmissionController::Enqueue(Reservation& call, uint64_t part_bytes) {
  call.requested_bytes_ = part_bytes;
  call.arrival_number_ = arrival_count_++;
  WaitQueue& queue = GetPool(part_bytes).wait_queues[&call.usage_];
  queue.emplace(call.arrival_number_, &call);
  ++waiter_count_;
}

void AdmissionController::Dequeue(Reservation& call) {
  if (call.requested_bytes_ == 0) return;
  auto& wait_queues = GetPool(call.requested_bytes_).wait_queues;
  WaitQueue& queue = wait_queues[&call.usage_];
  queue.erase(call.arrival_number_);
  if (queue.empty()) wait_queues.erase(&call.usage_);
  call.requested_bytes_ = 0;
  --waiter_count_;
}

void AdmissionController::ClearStall(Reservation& call) {
  if (!call.stall_entry_) return;
  Pool& pool = *call.pool_;
  pool.stalled_calls.erase(*call.stall_entry_);
  call.stall_entry_.reset();
  if (pool.victim == &call) pool.victim = nullptr;
}

void AdmissionController::Schedule() {
  if (waiter_count_ == 0) return;
  Schedule(short_pool_);
  Schedule(long_pool_);
}

void AdmissionController::Schedule(Pool& pool) {
  while (Reservation* waiter = FindNextWaiter(pool)) {
    const uint64_t part_bytes = waiter->requested_bytes_;
    if (!CanGrant(pool, *waiter, part_bytes)) {
      RequestPreemption(pool, *waiter);
      return;
    }
    Dequeue(*waiter);
    SetMemory(*waiter, pool, part_bytes, waiter->extra_bytes_);
    waiter->wake_();
  }
}

// Preempts one call at a time, so that no more calls restart than necessary.
void AdmissionController::RequestPreemption(Pool& pool,
                                            const Reservation& waiter) {
  if (pool.victim != nullptr) return;
  const bool is_over_share = IsOverShare(pool, waiter, waiter.requested_bytes_);
  for (const auto& [deadline, call] : pool.stalled_calls) {
    if (is_over_share && &call->usage_ != &waiter.usage_) continue;
    if (deadline <= clock_.Now()) {
      pool.victim = call;
      call->wake_();
    } else if (deadline < timer_deadline_) {
      timer_deadline_ = deadline;
      timer_changed_.NotifyOne();
    }
    return;
  }
}

void AdmissionController::RunTimer() {
  const MutexLock lock(mutex_);
  while (!is_stopping_) {
    if (clock_.Now() >= timer_deadline_) {
      timer_deadline_ = MonotonicTime::InfiniteFuture();
      Schedule();
    }
    clock_.WaitUntil(timer_changed_, mutex_, timer_deadline_);
  }
}

AdmissionController::Reservation::Reservation(AdmissionController& controller,
                                              std::string identity,
                                              IdentityUsage& usage,
                                              WakeCallback wake)
    : controller_(controller),
      identity_(std::move(identity)),
      usage_(usage),
      wake_(std::move(wake)),
      pool_(&controller.short_pool_) {}

AdmissionController::Reservation::~Reservation() {
  const MutexLock lock(controller_.mutex_);
  controller_.Dequeue(*this);
  controller_.SetMemory(*this, *pool_, 0, 0);
  controller_.last_call_time_ = controller_.clock_.Now();
  --controller_.call_count_;
  --usage_.call_count;
  if (usage_.call_count == 0) controller_.usage_by_identity_.erase(identity_);
  controller_.Schedule();
}

bool AdmissionController::Reservation::Acquire(uint64_t part_bytes) {
  const MutexLock lock(controller_.mutex_);
  if (base_bytes_ >= part_bytes) return true;
  controller_.Dequeue(*this);
  controller_.SetMemory(*this, *pool_, 0, extra_bytes_);
  Pool& pool = controller_.GetPool(part_bytes);
  if (pool.wait_queues.empty() &&
      controller_.CanGrant(pool, *this, part_bytes)) {
    controller_.SetMemory(*this, pool, part_bytes, extra_bytes_);
  } else {
    controller_.Enqueue(*this, part_bytes);
  }
  controller_.Schedule();
  return requested_bytes_ == 0;
}

bool AdmissionController::Reservation::IsWaiting() const {
  const MutexLock lock(controller_.mutex_);
  return requested_bytes_ > 0;
}

size_t AdmissionController::Reservation::AcquireConcurrentParts(
    size_t max_part_count) {
  if (max_part_count <= 1) return 1;
  const MutexLock lock(controller_.mutex_);
  if (!controller_.HasIdleCores(*this)) return 1;
  for (size_t part_count = max_part_count; part_count > 1; --part_count) {
    const uint64_t bytes = part_count * base_bytes_;
    if (bytes <= pool_->budget_bytes / 2 &&
        controller_.CanGrant(*pool_, *this, bytes - base_bytes_)) {
      controller_.SetMemory(*this, *pool_, bytes, extra_bytes_);
      return part_count;
    }
  }
  return 1;
}

void AdmissionController::Reservation::Release() {
  const MutexLock lock(controller_.mutex_);
  if (pool_->victim == this) ++controller_.preemption_count_;
  controller_.Dequeue(*this);
  controller_.SetMemory(*this, *pool_, 0, extra_bytes_);
  controller_.Schedule();
}

absl::Status AdmissionController::Reservation::GrowTo(uint64_t total_bytes) {
  const MutexLock lock(controller_.mutex_);
  // A short call becomes a long one when its query outgrows a small part.
  Pool& long_pool = controller_.long_pool_;
  const bool is_long = pool_ == &long_pool && reserved_bytes() > 0;
  Pool& pool = is_long ? long_pool : controller_.GetPool(total_bytes);
  if (&pool == &long_pool) {
    const uint64_t max_bytes = controller_.memory_bytes_ / 2;
    const uint64_t bytes =
        base_bytes_ + std::min(total_bytes, UINT64_MAX - base_bytes_);
    uint64_t used_bytes = long_pool.reserved_bytes;
    if (is_long) used_bytes -= reserved_bytes();
    if (bytes > max_bytes || used_bytes + bytes > max_bytes)
      return MakeMemoryLimitError(bytes, used_bytes, max_bytes);
  }
  controller_.SetMemory(*this, pool, base_bytes_, total_bytes);
  controller_.Schedule();
  return absl::OkStatus();
}

void AdmissionController::Reservation::ShrinkTo(uint64_t total_bytes) {
  const MutexLock lock(controller_.mutex_);
  controller_.SetMemory(*this, *pool_, base_bytes_, total_bytes);
  controller_.Schedule();
}

void AdmissionController::Reservation::BeginStall(absl::Duration timeout) {
  const MutexLock lock(controller_.mutex_);
  if (stall_entry_ || base_bytes_ == 0) return;
  stall_entry_ =
      pool_->stalled_calls.emplace(controller_.clock_.Now() + timeout, this);
  controller_.Schedule();
}

void AdmissionController::Reservation::EndStall() {
  const MutexLock lock(controller_.mutex_);
  ClearStall(*this);
  controller_.Schedule();
}

bool AdmissionController::Reservation::IsPreemptionRequested() const {
  const MutexLock lock(controller_.mutex_);
  return pool_->victim == this;
}

}  // namespace traceq::server
