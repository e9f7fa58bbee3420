#include "storage/query/core/memory_reservation.h"

#include <algorithm>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// Larger sizes are clamped to this one, which exceeds any budget, so that sums
// do not overflow.
constexpr uint64_t kMaxReservationBytes = uint64_t{1} << 56;

}  // namespace

MemoryTracker::~MemoryTracker() {
  if (granted_bytes_ > 0) budget_->ShrinkTo(0);
}

absl::Status MemoryTracker::Acquire(uint64_t bytes) {
  if (budget_ == nullptr) return absl::OkStatus();
  uint64_t spare = spare_bytes_.load();
  while (spare >= bytes) {
    if (spare_bytes_.compare_exchange_weak(spare, spare - bytes)) {
      return absl::OkStatus();
    }
  }

  // Takes all spare bytes, so that no other thread uses them meanwhile.
  const MutexLock lock(mutex_);
  spare = spare_bytes_.exchange(0);
  if (spare < bytes) {
    const uint64_t step_count = (bytes - spare + kStepBytes - 1) / kStepBytes;
    const uint64_t additional_bytes = step_count * kStepBytes;
    absl::Status status = budget_->GrowTo(granted_bytes_ + additional_bytes);
    if (!status.ok()) {
      spare_bytes_ += spare;
      return status;
    }
    granted_bytes_ += additional_bytes;
    spare += additional_bytes;
  }
  spare_bytes_ += spare - bytes;
  return absl::OkStatus();
}

void MemoryTracker::Release(uint64_t bytes) {
  if (budget_ == nullptr) return;
  // One step stays spare, so that a total that oscillates around a multiple of
  // kStepBytes does not call the budget each time.
  const uint64_t new_spare = spare_bytes_.fetch_add(bytes) + bytes;
  if (new_spare < 2 * kStepBytes) return;

  const MutexLock lock(mutex_);
  uint64_t spare = spare_bytes_.exchange(0);
  if (spare >= 2 * kStepBytes) {
    const uint64_t surplus_bytes = (spare / kStepBytes - 1) * kStepBytes;
    spare -= surplus_bytes;
    granted_bytes_ -= surplus_bytes;
    budget_->ShrinkTo(granted_bytes_);
  }
  spare_bytes_ += spare;
}

MemoryReservation::MemoryReservation(MemoryReservation&& other) noexcept
    : tracker_(other.tracker_), bytes_(std::exchange(other.bytes_, 0)) {}

MemoryReservation& MemoryReservation::operator=(
    MemoryReservation&& other) noexcept {
  if (this == &other) return *this;
  Release();
  tracker_ = other.tracker_;
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

absl::Status MemoryReservation::Resize(uint64_t bytes) {
  bytes = std::min(bytes, kMaxReservationBytes);
  if (bytes > bytes_) {
    RETURN_IF_ERROR(tracker_->Acquire(bytes - bytes_));
  } else if (bytes < bytes_) {
    tracker_->Release(bytes_ - bytes);
  }
  bytes_ = bytes;
  return absl::OkStatus();
}

absl::Status MemoryReservation::Grow(uint64_t additional_bytes) {
  return Resize(bytes_ + std::min(additional_bytes, kMaxReservationBytes));
}

void MemoryReservation::Release() {
  if (bytes_ > 0) tracker_->Release(bytes_);
  bytes_ = 0;
}

}  // namespace traceq
