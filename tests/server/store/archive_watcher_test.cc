#include "server/store/archive_watcher.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/time/time.h"
#include "gtest/gtest.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/test_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::traceq::testing::FakeClock;
using ::traceq::testing::ValueOrThrow;

// Advances a FakeClock by `step` on each reading, so that a scan appears to
// take that long.
class SteppingClock final : public Clock {
 public:
  SteppingClock(FakeClock& clock, absl::Duration step)
      : clock_(clock), step_(step) {}

  MonotonicTime Now() const override {
    clock_.Advance(step_);
    return clock_.Now();
  }
  absl::Time GetWallTime() const override { return clock_.GetWallTime(); }
  void WaitUntil(ConditionVariable& condition, Mutex& mutex,
                 MonotonicTime deadline) const override
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    clock_.WaitUntil(condition, mutex, deadline);
  }

 private:
  FakeClock& clock_;
  const absl::Duration step_;
};

class ArchiveWatcherTest : public ::testing::Test {
 protected:
  ArchiveWatcherTest() {
    traceq::testing::TestTrace trace;
    trace.DefineRegion(0, "main");
    trace.AddCall(0, 1, 2, 0);
    trace.WriteOtf2(directory_ / "run");
  }

  uint64_t FindFingerprint(ArchiveWatcher& watcher,
                           const std::string& path = "run") const {
    return ValueOrThrow(watcher.Find(root_, path, /*force_rescan=*/false))
        .fingerprint;
  }
  uint64_t FindFingerprint(const std::string& path = "run") {
    return FindFingerprint(watcher_, path);
  }
  // Changes the archive in a way that only a scan detects.
  void AppendToEventFile() const {
    std::ofstream(directory_ / "run/traces/0.evt", std::ios::app) << 'x';
  }

  const traceq::testing::TempDirectory directory_;
  const ConfinedDirectory root_ =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
  FakeClock clock_;
  ArchiveWatcher watcher_{"/indexes", clock_};
};

TEST_F(ArchiveWatcherTest, ResolvesSymlinkToSameIndex) {
  std::filesystem::create_symlink("run", directory_ / "latest");
  const ResolvedTrace trace =
      ValueOrThrow(watcher_.Find(root_, "latest", false));
  EXPECT_EQ(trace.name, "latest/traces.otf2");
  EXPECT_EQ(trace.path, "run/traces.otf2");
  EXPECT_TRUE(trace.index_path.starts_with("/indexes/"));
  EXPECT_EQ(trace.index_path,
            ValueOrThrow(watcher_.Find(root_, "run", false)).index_path);
}

TEST_F(ArchiveWatcherTest, TrustsVersionUntilIntervalEnds) {
  const uint64_t old_fingerprint = FindFingerprint();
  AppendToEventFile();
  clock_.Advance(ArchiveWatcher::kTrustInterval - absl::Nanoseconds(1));
  EXPECT_EQ(FindFingerprint(), old_fingerprint);
  clock_.Advance(absl::Nanoseconds(1));
  EXPECT_NE(FindFingerprint(), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, ForcedRescanReplacesTrustedVersion) {
  const uint64_t old_fingerprint = FindFingerprint();
  AppendToEventFile();
  EXPECT_NE(ValueOrThrow(watcher_.Find(root_, "run", true)).fingerprint,
            old_fingerprint);
  EXPECT_NE(FindFingerprint(), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, PollExtendsTrustWithoutScanning) {
  const uint64_t old_fingerprint = FindFingerprint();
  AppendToEventFile();
  clock_.Advance(absl::Milliseconds(500));
  watcher_.Poll();
  clock_.Advance(ArchiveWatcher::kTrustInterval - absl::Nanoseconds(1));
  EXPECT_EQ(FindFingerprint(), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, PollDetectsWriteAfterOneSecond) {
  const uint64_t old_fingerprint = FindFingerprint();
  AppendToEventFile();
  clock_.Advance(absl::Seconds(1));
  watcher_.Poll();
  EXPECT_NE(FindFingerprint(), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, PollDetectsRemovalImmediately) {
  FindFingerprint();
  std::filesystem::remove_all(directory_ / "run");
  EXPECT_TRUE(watcher_.Find(root_, "run", false).ok());
  watcher_.Poll();
  EXPECT_TRUE(absl::IsNotFound(watcher_.Find(root_, "run", false).status()));
}

TEST_F(ArchiveWatcherTest, ScanIntervalIs100TimesScanDuration) {
  const SteppingClock slow_clock(clock_, absl::Milliseconds(100));
  ArchiveWatcher watcher("/indexes", slow_clock);
  const uint64_t old_fingerprint = FindFingerprint(watcher);
  AppendToEventFile();
  clock_.Advance(absl::Seconds(9));
  watcher.Poll();
  EXPECT_EQ(FindFingerprint(watcher), old_fingerprint);
  clock_.Advance(absl::Seconds(1));
  watcher.Poll();
  EXPECT_NE(FindFingerprint(watcher), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, StopsWatchingUnusedArchive) {
  const uint64_t old_fingerprint = FindFingerprint();
  for (int second = 0; second < 31; ++second) {
    clock_.Advance(absl::Seconds(1));
    watcher_.Poll();
  }
  AppendToEventFile();
  EXPECT_NE(FindFingerprint(), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, EvictsLeastRecentlyUsedBeyondLimit) {
  const uint64_t old_fingerprint = FindFingerprint("run");
  FindFingerprint("./run");
  FindFingerprint("run");
  std::string other_path = "./run";
  for (size_t i = 1; i < ArchiveWatcher::kMaxWatchedArchives; ++i) {
    other_path += '/';
    FindFingerprint(other_path);
  }
  AppendToEventFile();
  EXPECT_EQ(FindFingerprint("run"), old_fingerprint);
  EXPECT_NE(FindFingerprint("./run"), old_fingerprint);
}

TEST_F(ArchiveWatcherTest, DoesNotShareVersionAcrossConfinements) {
  std::filesystem::create_directory(directory_ / "home");
  std::filesystem::create_symlink("../run", directory_ / "home/link");
  FindFingerprint("home/link");
  const ConfinedDirectory confined_root =
      root_.ConfineTo(root_.real_path() / "home");
  EXPECT_TRUE(absl::IsPermissionDenied(
      watcher_.Find(confined_root, "home/link", false).status()));
}

}  // namespace
}  // namespace traceq::server
