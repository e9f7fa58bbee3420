#include "server/execution/admission.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "storage/base/error.h"
#include "tests/server/execution/admission_metrics.h"
#include "tests/support/fake_clock.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// With 192 MiB, the long pool has 48 MiB (24 MiB for one identity), the short
// pool 16 MiB, and queries can grow to 96 MiB. The call limit is 96.
class AdmissionTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kMiB = 1 << 20;
  static constexpr absl::Duration kStallTimeout = absl::Seconds(1);

  struct TestCall {
    bool Acquire(uint64_t mebibytes) const {
      return reservation->Acquire(mebibytes * kMiB);
    }

    std::atomic<int> wake_count = 0;
    Notification first_wake;
    std::unique_ptr<server::AdmissionController::Reservation> reservation;
  };

  std::unique_ptr<TestCall> Admit(const std::string& identity = "") {
    auto call = std::make_unique<TestCall>();
    call->reservation =
        ValueOrThrow(admission_.AdmitCall(identity, [call = call.get()] {
          ++call->wake_count;
          call->first_wake.Notify();
        }));
    return call;
  }

  std::unique_ptr<TestCall> AdmitHolder(uint64_t mebibytes,
                                        const std::string& identity = "") {
    std::unique_ptr<TestCall> call = Admit(identity);
    EXPECT_TRUE(call->Acquire(mebibytes));
    return call;
  }

  std::unique_ptr<TestCall> AdmitWaiter(uint64_t mebibytes,
                                        const std::string& identity = "") {
    std::unique_ptr<TestCall> call = Admit(identity);
    EXPECT_FALSE(call->Acquire(mebibytes));
    return call;
  }

  uint64_t GetReservedMebibytes() const {
    return GetAdmissionMetric(admission_, "traceq_memory_reserved_bytes") /
           kMiB;
  }
  uint64_t GetPreemptionCount() const {
    return GetAdmissionMetric(admission_, "traceq_calls_displaced_total");
  }

  FakeClock clock_;
  server::AdmissionController admission_{192 * kMiB, /*thread_count=*/2,
                                         clock_};
};

TEST_F(AdmissionTest, LimitsCallsPerIdentityAndInTotal) {
  std::vector<std::unique_ptr<TestCall>> calls;
  calls.reserve(96);
  for (int i = 0; i < 48; ++i) calls.push_back(Admit("alice"));
  const absl::Status identity_error =
      admission_.AdmitCall("alice", [] {}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(identity_error));
  EXPECT_EQ(GetErrorDetails(identity_error).value, "48");

  for (int i = 0; i < 48; ++i) calls.push_back(Admit("bob"));
  const absl::Status total_error =
      admission_.AdmitCall("carol", [] {}).status();
  EXPECT_EQ(GetErrorDetails(total_error).reason, error_reasons::kLimitExceeded);
  EXPECT_EQ(GetErrorDetails(total_error).value, "96");

  calls.front() = nullptr;
  EXPECT_TRUE(admission_.AdmitCall("alice", [] {}).ok());
}

TEST_F(AdmissionTest, OwnerMayUseAllSlotsAndTheWholeLongPool) {
  std::vector<std::unique_ptr<TestCall>> calls;
  calls.reserve(96);
  for (int i = 0; i < 12; ++i) calls.push_back(AdmitHolder(4));
  for (int i = 12; i < 96; ++i) calls.push_back(Admit());
  EXPECT_FALSE(calls.back()->Acquire(4));
  EXPECT_FALSE(admission_.AdmitCall("", [] {}).ok());
}

TEST_F(AdmissionTest, GrantsInArrivalOrderAndWakesOnlyGrantedCalls) {
  const auto first_holder = AdmitHolder(20);
  const auto second_holder = AdmitHolder(20);
  const auto large = AdmitWaiter(28);
  const auto small = AdmitWaiter(4);  // It would fit, but arrived later.
  EXPECT_EQ(GetAdmissionMetric(admission_, "traceq_calls_waiting"), 2);

  first_holder->reservation->Release();
  EXPECT_EQ(large->wake_count, 1);
  EXPECT_FALSE(large->reservation->IsWaiting());
  EXPECT_EQ(small->wake_count, 0);
  EXPECT_TRUE(large->Acquire(28));
  EXPECT_EQ(GetReservedMebibytes(), 48);

  second_holder->reservation->Release();
  EXPECT_EQ(small->wake_count, 1);
  EXPECT_EQ(GetAdmissionMetric(admission_, "traceq_calls_waiting"), 0);
}

TEST_F(AdmissionTest, GrantsFirstToIdentityWithLeastMemory) {
  const auto alice_holder = AdmitHolder(8, "alice");
  const auto first_holder = AdmitHolder(32);
  const auto second_holder = AdmitHolder(8);
  const auto alice = AdmitWaiter(8, "alice");
  const auto bob = AdmitWaiter(8, "bob");
  second_holder->reservation->Release();
  EXPECT_FALSE(bob->reservation->IsWaiting());
  EXPECT_TRUE(alice->reservation->IsWaiting());
}

TEST_F(AdmissionTest, IdentityOverItsShareWaitsWithoutBlockingOthers) {
  auto holder = AdmitHolder(20, "alice");
  const auto waiter = AdmitWaiter(8, "alice");
  const auto bob = AdmitHolder(8, "bob");
  EXPECT_TRUE(waiter->reservation->IsWaiting());
  holder = nullptr;
  EXPECT_FALSE(waiter->reservation->IsWaiting());
}

TEST_F(AdmissionTest, ShortCallsDoNotWaitForLongOnes) {
  const auto holder = AdmitHolder(48);
  const auto waiter = AdmitWaiter(4);
  ASSERT_TRUE(holder->reservation->GrowTo(48 * kMiB).ok());
  const auto short_call = AdmitHolder(2);
  EXPECT_TRUE(short_call->reservation->GrowTo(kMiB).ok());
}

TEST_F(AdmissionTest, RequestAboveBudgetIsGrantedWhenPoolIsUnused) {
  const auto holder = AdmitHolder(4);
  const auto oversized = AdmitWaiter(60, "alice");
  holder->reservation->Release();
  EXPECT_EQ(oversized->wake_count, 1);
  EXPECT_EQ(GetReservedMebibytes(), 60);
}

TEST_F(AdmissionTest, EndedWaiterUnblocksTheNextOne) {
  const auto holder = AdmitHolder(40);
  auto large = AdmitWaiter(28);
  const auto small = AdmitWaiter(4);
  large = nullptr;
  EXPECT_EQ(small->wake_count, 1);
  EXPECT_EQ(GetReservedMebibytes(), 44);
}

TEST_F(AdmissionTest, LargerRequestReplacesTheBase) {
  const auto holder = AdmitHolder(40);
  const auto call = AdmitHolder(2);
  EXPECT_TRUE(call->Acquire(8));
  EXPECT_EQ(GetReservedMebibytes(), 48);
  EXPECT_FALSE(call->Acquire(16));
  EXPECT_EQ(GetReservedMebibytes(), 40);
}

TEST_F(AdmissionTest, TimerRequestsPreemptionAfterStallTimeout) {
  const auto stalled = AdmitHolder(48);
  stalled->reservation->BeginStall(kStallTimeout);
  clock_.Advance(kStallTimeout - absl::Milliseconds(1));
  const auto waiter = AdmitWaiter(4);
  EXPECT_FALSE(stalled->reservation->IsPreemptionRequested());

  clock_.Advance(absl::Milliseconds(1));
  ASSERT_TRUE(stalled->first_wake.WaitFor(absl::Seconds(20)));
  EXPECT_TRUE(stalled->reservation->IsPreemptionRequested());
  // Only the stalled call itself releases its memory.
  EXPECT_TRUE(waiter->reservation->IsWaiting());
  stalled->reservation->Release();
  EXPECT_EQ(waiter->wake_count, 1);
  EXPECT_EQ(GetPreemptionCount(), 1);
}

TEST_F(AdmissionTest, PreemptsOnlyNecessaryCallsByEarliestDeadline) {
  std::vector<std::unique_ptr<TestCall>> stalled;
  for (int i = 0; i < 3; ++i) {
    stalled.push_back(AdmitHolder(16));
    stalled[i]->reservation->BeginStall((3 - i) * kStallTimeout);
  }
  clock_.Advance(3 * kStallTimeout);
  const auto waiter = AdmitWaiter(32);
  for (const int i : {2, 1}) {
    EXPECT_TRUE(stalled[i]->reservation->IsPreemptionRequested());
    EXPECT_FALSE(stalled[i - 1]->reservation->IsPreemptionRequested());
    stalled[i]->reservation->Release();
  }
  EXPECT_FALSE(waiter->reservation->IsWaiting());
  EXPECT_EQ(stalled[0]->wake_count, 0);
}

TEST_F(AdmissionTest, IdentityOverItsSharePreemptsOnlyItsOwnCalls) {
  const auto bob = AdmitHolder(20, "bob");
  const auto alice = AdmitHolder(20, "alice");
  bob->reservation->BeginStall(kStallTimeout);
  alice->reservation->BeginStall(2 * kStallTimeout);
  clock_.Advance(2 * kStallTimeout);
  const auto waiter = AdmitWaiter(8, "alice");
  EXPECT_TRUE(alice->reservation->IsPreemptionRequested());
  EXPECT_EQ(bob->wake_count, 0);
}

TEST_F(AdmissionTest, EndOfStallMovesPreemptionRequestToNextCall) {
  const auto first = AdmitHolder(24);
  const auto second = AdmitHolder(24);
  first->reservation->BeginStall(kStallTimeout);
  second->reservation->BeginStall(2 * kStallTimeout);
  clock_.Advance(2 * kStallTimeout);
  const auto waiter = AdmitWaiter(8);
  first->reservation->EndStall();
  EXPECT_FALSE(first->reservation->IsPreemptionRequested());
  EXPECT_TRUE(second->reservation->IsPreemptionRequested());
  EXPECT_EQ(GetPreemptionCount(), 0);
}

TEST_F(AdmissionTest, QueriesGrowToHalfOfMemoryTogetherAndShrink) {
  const auto first = AdmitHolder(4);
  const auto second = AdmitHolder(4);
  ASSERT_TRUE(first->reservation->GrowTo(60 * kMiB).ok());
  const absl::Status contended = second->reservation->GrowTo(29 * kMiB);
  EXPECT_TRUE(absl::IsResourceExhausted(contended));
  EXPECT_EQ(contended.message(),
            "cannot reserve 33 MiB: other calls use 64 of 96 MiB; retry when "
            "they have ended");
  EXPECT_EQ(GetErrorDetails(contended).reason, error_reasons::kMemoryLimit);
  EXPECT_THAT(std::string(first->reservation->GrowTo(UINT64_MAX).message()),
              ::testing::HasSubstr("limit of 96 MiB"));
  EXPECT_EQ(GetReservedMebibytes(), 68);
  EXPECT_TRUE(second->reservation->GrowTo(28 * kMiB).ok());

  const auto waiter = AdmitWaiter(4);
  first->reservation->ShrinkTo(0);
  EXPECT_EQ(waiter->wake_count, 1);
  EXPECT_EQ(GetReservedMebibytes(), 40);
}

TEST_F(AdmissionTest, GrownShortCallLeavesTheShortPool) {
  std::vector<std::unique_ptr<TestCall>> holders;
  holders.reserve(8);
  for (int i = 0; i < 8; ++i) holders.push_back(AdmitHolder(2));
  const auto waiter = AdmitWaiter(2);
  ASSERT_TRUE(holders[0]->reservation->GrowTo(10 * kMiB).ok());
  EXPECT_EQ(waiter->wake_count, 1);
  EXPECT_FALSE(Admit()->Acquire(40));
}

TEST_F(AdmissionTest, GrantsConcurrentPartsWhileMemoryAndCoresAreIdle) {
  const auto first = AdmitHolder(4);
  EXPECT_EQ(first->reservation->AcquireConcurrentParts(9), 6);
  const auto second = AdmitHolder(4);
  EXPECT_EQ(second->reservation->AcquireConcurrentParts(2), 2);
  const auto third = AdmitHolder(4);
  EXPECT_EQ(third->reservation->AcquireConcurrentParts(9), 1);

  first->reservation->BeginStall(kStallTimeout);
  clock_.Advance(kStallTimeout);
  EXPECT_EQ(third->reservation->AcquireConcurrentParts(9), 4);
  EXPECT_EQ(GetReservedMebibytes(), 48);
}

TEST_F(AdmissionTest, IdleDurationStartsWhenLastCallEnds) {
  auto call = Admit();
  clock_.Advance(absl::Seconds(5));
  EXPECT_EQ(admission_.GetIdleDuration(), absl::ZeroDuration());
  call = nullptr;
  clock_.Advance(absl::Seconds(2));
  EXPECT_EQ(admission_.GetIdleDuration(), absl::Seconds(2));
}

}  // namespace
}  // namespace traceq::testing
