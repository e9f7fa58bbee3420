#include "storage/query/core/memory_reservation.h"

#include <cstdint>
#include <thread>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "storage/query/core/query_context.h"

namespace traceq::memory_reservation_test {
namespace {

constexpr uint64_t kStep = MemoryTracker::kStepBytes;

struct FakeBudget final : MemoryBudget {
  absl::Status GrowTo(uint64_t new_total_bytes) override {
    ++call_count;
    EXPECT_GT(new_total_bytes, total_bytes);
    if (new_total_bytes > limit_bytes) {
      return absl::ResourceExhaustedError("limit_bytes exceeded");
    }
    total_bytes = new_total_bytes;
    return absl::OkStatus();
  }
  void ShrinkTo(uint64_t new_total_bytes) override {
    ++call_count;
    EXPECT_LT(new_total_bytes, total_bytes);
    total_bytes = new_total_bytes;
  }

  uint64_t limit_bytes = 100 * kStep;
  uint64_t total_bytes = 0;
  int call_count = 0;
};

class MemoryReservationTest : public ::testing::Test {
 protected:
  FakeBudget budget_;
  QueryContext context_ = QueryContext(nullptr, &budget_);
};

TEST_F(MemoryReservationTest, ReservationsAddUpAndReleaseOnDestruction) {
  MemoryReservation first = context_.CreateReservation();
  ASSERT_TRUE(first.Resize(10 * kStep).ok());
  {
    MemoryReservation second = context_.CreateReservation();
    ASSERT_TRUE(second.Grow(20 * kStep).ok());
    ASSERT_TRUE(second.Grow(1).ok());
    EXPECT_EQ(second.bytes(), 20 * kStep + 1);
    EXPECT_EQ(budget_.total_bytes, 31 * kStep);
  }
  EXPECT_EQ(budget_.total_bytes, 11 * kStep);  // One step stays spare.
  ASSERT_TRUE(first.Resize(2 * kStep).ok());
  EXPECT_EQ(budget_.total_bytes, 3 * kStep);
}

TEST_F(MemoryReservationTest, RefusalChangesNothing) {
  MemoryReservation reservation = context_.CreateReservation();
  ASSERT_TRUE(reservation.Resize(99 * kStep + 1).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(reservation.Grow(kStep)));
  EXPECT_TRUE(absl::IsResourceExhausted(reservation.Grow(~uint64_t{0})));
  EXPECT_EQ(reservation.bytes(), 99 * kStep + 1);
  EXPECT_TRUE(reservation.Resize(budget_.limit_bytes).ok());
  EXPECT_EQ(budget_.total_bytes, budget_.limit_bytes);
}

TEST_F(MemoryReservationTest, CallsBudgetOncePerStep) {
  MemoryReservation reservation = context_.CreateReservation();
  while (reservation.bytes() < 4 * kStep) {
    ASSERT_TRUE(reservation.Grow(1024).ok());
  }
  EXPECT_EQ(budget_.call_count, 4);
  for (int i = 0; i < 100; ++i) {
    ASSERT_TRUE(reservation.Resize(4 * kStep + 1).ok());
    ASSERT_TRUE(reservation.Resize(4 * kStep - 1).ok());
  }
  EXPECT_EQ(budget_.call_count, 5);
}

TEST_F(MemoryReservationTest, MoveTransfersBytes) {
  MemoryReservation target = context_.CreateReservation();
  ASSERT_TRUE(target.Resize(50 * kStep).ok());
  {
    MemoryReservation source = context_.CreateReservation();
    ASSERT_TRUE(source.Resize(10 * kStep).ok());
    MemoryReservation intermediate = std::move(source);
    target = std::move(intermediate);
  }
  EXPECT_EQ(target.bytes(), 10 * kStep);
  EXPECT_EQ(budget_.total_bytes, 11 * kStep);
}

TEST_F(MemoryReservationTest, ConcurrentReservationsAddUp) {
  constexpr size_t kThreadCount = 4;
  std::vector<MemoryReservation> reservations;
  reservations.reserve(kThreadCount);
  for (size_t i = 0; i < kThreadCount; ++i) {
    reservations.push_back(context_.CreateReservation());
  }
  std::vector<std::jthread> threads;
  threads.reserve(kThreadCount);
  for (MemoryReservation& reservation : reservations) {
    threads.emplace_back([&reservation] {
      for (uint64_t i = 0; i < 20'000; ++i) {
        EXPECT_TRUE(reservation.Resize(i * 77'777 % (5 * kStep)).ok());
      }
      EXPECT_TRUE(reservation.Resize(10 * kStep).ok());
    });
  }
  threads.clear();
  EXPECT_GE(budget_.total_bytes, kThreadCount * 10 * kStep);
  EXPECT_LE(budget_.total_bytes, (kThreadCount * 10 + 1) * kStep);
  reservations.clear();
  EXPECT_EQ(budget_.total_bytes, kStep);
}

TEST(MemoryTracker, ReturnsSpareStepOnDestruction) {
  FakeBudget budget;
  {
    MemoryTracker tracker(&budget);
    ASSERT_TRUE(MemoryReservation(tracker).Resize(1).ok());
    EXPECT_EQ(budget.total_bytes, kStep);
  }
  EXPECT_EQ(budget.total_bytes, 0U);
}

TEST(MemoryTracker, IsUnlimitedWithoutBudget) {
  MemoryTracker tracker(nullptr);
  EXPECT_TRUE(MemoryReservation(tracker).Resize(uint64_t{1} << 50).ok());
}

}  // namespace
}  // namespace traceq::memory_reservation_test
