#include "server/store/import_scheduler.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <format>
#include <future>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/posix.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::testing::HasSubstr;
using ::traceq::testing::ReadFile;
using ::traceq::testing::ValueOrThrow;
using ::traceq::testing::WriteFile;

// The importer is a shell script.
class ImportSchedulerTest : public ::testing::Test {
 protected:
  // The script runs in `directory_`.
  void WriteImporter(const std::string& script) const {
    WriteFile(program_, std::format("#!/bin/sh\ncd '{}'\n{}\n",
                                    directory_.path().string(), script));
    std::filesystem::permissions(program_, std::filesystem::perms::owner_all);
  }
  // Each importer then runs until it gets a line from FinishOneImporter().
  void WriteBlockingImporter() {
    const std::string fifo_path = directory_ / "fifo";
    ASSERT_EQ(mkfifo(fifo_path.c_str(), 0600), 0);
    fifo_ = File(open(fifo_path.c_str(), O_RDWR | O_CLOEXEC), fifo_path);
    WriteImporter("read line < fifo");
  }
  void FinishOneImporter() const { WriteAll(fifo_.descriptor(), "\n"); }

  absl::Status Import(const std::string& path, const std::string& identity,
                      ImportScheduler::ProgressCallback on_progress) {
    return scheduler_.Import(root_, {.path = path, .index_path = path},
                             identity, on_progress);
  }
  absl::Status Import(const std::string& path) {
    return Import(path, "", [](uint64_t, uint64_t) { return true; });
  }
  // Requests an import, and cancels the wait after one progress interval.
  // Returns whether a job for `path` is running.
  bool TryStartImport(const std::string& path, const std::string& identity) {
    int call_count = 0;
    auto result = std::async(std::launch::async, [&] {
      return Import(path, identity,
                    [&](uint64_t, uint64_t) { return ++call_count == 1; });
    });
    while (result.wait_for(std::chrono::milliseconds(1)) !=
           std::future_status::ready) {
      clock_.Advance(ImportScheduler::kProgressInterval);
    }
    EXPECT_TRUE(absl::IsCancelled(result.get()));
    return scheduler_.IsImporting(path);
  }

  const traceq::testing::TempDirectory directory_;
  const std::string program_ = directory_ / "importer";
  ConfinedDirectory root_ =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
  File fifo_;
  Settings settings_ = {.index_directory = directory_ / "indexes",
                        .max_importers = 4};
  traceq::testing::FakeClock clock_;
  // Its destructor kills the importers that are still blocked.
  ImportScheduler scheduler_{settings_, program_, clock_};
};

TEST_F(ImportSchedulerTest, ReportsCompletionAfterSuccess) {
  WriteFile(directory_ / "output", FormatProgressLine({3, 10}));
  WriteImporter("cat output");
  ImportProgress last_progress;
  EXPECT_TRUE(Import("a", "", [&](uint64_t done_bytes, uint64_t total_bytes) {
                last_progress = {done_bytes, total_bytes};
                return true;
              }).ok());
  EXPECT_EQ(last_progress, (ImportProgress{10, 10}));
  EXPECT_EQ(scheduler_.CountRunningJobs(), 0U);
}

TEST_F(ImportSchedulerTest, ReturnsErrorOfChildWithDetails) {
  // The line is longer than one read from the pipe.
  const absl::Status error =
      AttachDetails(absl::FailedPreconditionError("disk full"),
                    {.reason = error_reasons::kIndexUnwritable,
                     .path = std::string(9000, 'x')});
  WriteFile(directory_ / "output",
            FormatProgressLine({3, 10}) + FormatErrorLine(error));
  WriteImporter("cat output; exit 1");
  EXPECT_EQ(Import("a"), error);
}

TEST_F(ImportSchedulerTest, ReportsChildThatFailsWithoutError) {
  WriteImporter("exit 7");
  EXPECT_THAT(Import("a").ToString(),
              HasSubstr("INTERNAL: a: the importer exited with status 7"));
  WriteImporter("kill -9 $$");
  EXPECT_THAT(Import("a").ToString(), HasSubstr("terminated by signal 9"));
  std::filesystem::remove(program_);
  EXPECT_THAT(Import("a").ToString(), HasSubstr("cannot start the importer"));
}

TEST_F(ImportSchedulerTest, PassesConfinementToChild) {
  WriteImporter("echo \"$@\" > arguments");
  const std::filesystem::path grant = root_.real_path() / "home";
  root_ = root_.ConfineTo(grant);
  ASSERT_TRUE(Import("-a").ok());
  EXPECT_THAT(ReadFile(directory_ / "arguments"),
              HasSubstr("--within " + grant.string() + " ./-a"));
}

TEST_F(ImportSchedulerTest, CallersShareJobThatOutlivesCancellation) {
  WriteBlockingImporter();
  EXPECT_TRUE(TryStartImport("a", "alice"));
  EXPECT_TRUE(TryStartImport("a", "bob"));
  EXPECT_EQ(scheduler_.CountRunningJobs(), 1U);
}

TEST_F(ImportSchedulerTest, LimitsJobsPerIdentityAndInTotal) {
  WriteBlockingImporter();
  EXPECT_TRUE(TryStartImport("a", "alice"));
  EXPECT_TRUE(TryStartImport("b", "alice"));
  EXPECT_FALSE(TryStartImport("c", "alice"));
  EXPECT_TRUE(TryStartImport("d", "bob"));
  EXPECT_TRUE(TryStartImport("e", "carol"));
  EXPECT_FALSE(TryStartImport("f", "dave"));
}

TEST_F(ImportSchedulerTest, OwnerMayUseAllJobs) {
  WriteBlockingImporter();
  for (const char* path : {"a", "b", "c", "d"}) {
    EXPECT_TRUE(TryStartImport(path, ""));
  }
  EXPECT_FALSE(TryStartImport("e", ""));
}

TEST_F(ImportSchedulerTest, StartsWaitingImportWhenJobEnds) {
  settings_.max_importers = 1;
  WriteBlockingImporter();
  ASSERT_TRUE(TryStartImport("a", ""));
  auto result = std::async(std::launch::async, [this] { return Import("b"); });
  FinishOneImporter();
  FinishOneImporter();
  EXPECT_TRUE(result.get().ok());
  EXPECT_EQ(scheduler_.CountRunningJobs(), 0U);
}

TEST_F(ImportSchedulerTest, IsIdleSinceLastJobEnded) {
  WriteImporter("true");
  clock_.Advance(absl::Seconds(5));
  EXPECT_EQ(scheduler_.GetIdleDuration(), absl::Seconds(5));
  ASSERT_TRUE(Import("a").ok());
  clock_.Advance(absl::Seconds(2));
  EXPECT_EQ(scheduler_.GetIdleDuration(), absl::Seconds(2));

  WriteBlockingImporter();
  ASSERT_TRUE(TryStartImport("b", ""));
  EXPECT_EQ(scheduler_.GetIdleDuration(), absl::ZeroDuration());
}

}  // namespace
}  // namespace traceq::server
