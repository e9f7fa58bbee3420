// Tests the daemon's socket, root confinement and index lifecycle.

#include "tests/support/daemon.h"

#include <csignal>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

void WriteCalls(const fs::path& directory, Ticks call_count) {
  TestTrace trace;
  for (Ticks t = 0; t < call_count; ++t)
    trace.AddCall(0, 100 * t, 100 * t + t % 97, t % 5);
  trace.WriteOtf2(directory);
}

size_t CountIndexBuilds(Daemon& daemon) {
  return StringList(
             absl::StrSplit(daemon.process().ReadStderr(), "\"indexed\""))
             .size() -
         1;
}

TEST(Daemon, CreatesPrivateSocketAndRejectsSecondDaemon) {
  Daemon daemon;
  EXPECT_EQ(fs::status(daemon.socket()).permissions() &
                (fs::perms::group_all | fs::perms::others_all),
            fs::perms::none);
  for (const bool is_lock_removed : {false, true}) {
    if (is_lock_removed) fs::remove(daemon.socket().string() + ".lock");
    const ProcessResult second_result =
        RunProgram({GetProgramPath("traceqd"), daemon.root(), "--listen",
                    daemon.address()});
    EXPECT_EQ(second_result.exit_code, 1);
    EXPECT_THAT(second_result.stderr_text, HasSubstr("another daemon"));
    EXPECT_EQ(daemon.RunCli({"ls"}).exit_code, 0);
  }
  EXPECT_EQ(daemon.process().Stop(SIGTERM).exit_code, 0);
  EXPECT_FALSE(fs::exists(daemon.socket()));
  EXPECT_THAT(daemon.RunCli({"ls"}).stderr_text,
              HasSubstr("cannot connect to a daemon"));
}

TEST(Daemon, RefusesToListenOnRegularFileOrUnauthenticatedTcp) {
  const TempDirectory directory;
  WriteFile(directory / "thesis", "precious");
  EXPECT_EQ(RunProgram({GetProgramPath("traceqd"), directory.path(), "--listen",
                        "unix:" + (directory / "thesis").string()})
                .exit_code,
            1);
  EXPECT_EQ(ReadFile(directory / "thesis"), "precious");
  EXPECT_EQ(RunProgram({GetProgramPath("traceqd"), directory.path(), "--listen",
                        "127.0.0.1:0"})
                .exit_code,
            2);
}

TEST(Daemon, ClientConnectsToDefaultSocket) {
  const TempDirectory home;
  const auto add_home_environment = [&](StringList command) {
    command.insert(command.begin(),
                   {"env", "-i", "XDG_RUNTIME_DIR=" + home.path().string(),
                    "HOME=" + home.path().string()});
    return command;
  };
  const Process daemon(add_home_environment(
      {GetProgramPath("traceqd"), GetSourceDirectory() / "docs/sample"}));
  EXPECT_TRUE(WaitUntil([&] {
    return RunProgram(add_home_environment(
                          {GetProgramPath("traceq"), "index", "melt"}))
               .exit_code == 0;
  }));
  EXPECT_THAT(ListFileNames(home / ".cache/traceq"), SizeIs(1));
  fs::permissions(home / "traceq", fs::perms::all);
  EXPECT_THAT(RunProgram(add_home_environment({GetProgramPath("traceq"), "ls"}))
                  .stderr_text,
              HasSubstr("must be a private directory"));
}

TEST(Daemon, RejectsPathsAndSymlinksOutsideRoot) {
  const TempDirectory directory;
  WriteCalls(directory / "secret", 3);
  WriteCalls(directory / "root/own", 1);
  WriteCalls(directory / "root/linked", 1);
  fs::create_directory_symlink(directory / "secret", directory / "root/door");
  fs::create_directory_symlink(directory / "root/own",
                               directory / "root/latest");
  fs::create_symlink(directory / "secret/traces.otf2",
                     directory / "root/anchor.otf2");
  fs::remove(directory / "root/linked/traces/0.evt");
  fs::create_symlink("../../../secret/traces/0.evt",
                     directory / "root/linked/traces/0.evt");
  const Daemon daemon(directory / "root");
  for (const std::string& path :
       StringList{"../secret", "../absent", "own/../../secret", "door",
                  "door/traces.otf2", "door/absent", "anchor.otf2",
                  directory / "secret"}) {
    EXPECT_TRUE(
        absl::IsPermissionDenied(daemon.client().GetTrace(path).status()))
        << path;
  }
  EXPECT_EQ(daemon.RunCli({"ls", "door"}).exit_code, 1);
  for (const std::string& path :
       StringList{"latest", "own/", "./own/traces.otf2", "own/traces",
                  directory / "root/own"}) {
    EXPECT_EQ(ValueOrThrow(daemon.client().GetTrace(path)).events(), 2) << path;
  }
  // An index built without root confinement must not expose files outside the
  // root either.
  EXPECT_THAT(
      RunProgram({GetProgramPath("traceqd"), "index", directory / "root/linked",
                  "--index-dir", daemon.index_directory()})
          .stdout_text,
      HasSubstr("6 events"));
  const v1::TraceInfo linked_info =
      ValueOrThrow(daemon.client().GetTrace("linked"));
  EXPECT_EQ(linked_info.events(), 0);
  EXPECT_FALSE(linked_info.summary().complete());
}

TEST(Daemon, SharesImportJobAmongCallersAndReusesIndexAfterRestart) {
  Daemon daemon;
  WriteCalls(daemon.root() / "t", 200'000);
  std::vector<std::future<uint64_t>> callers;
  std::atomic<int> completion_report_count = 0;
  const client::CallOptions options = {[&](const v1::Gauge& bytes) {
    completion_report_count +=
        bytes.maximum() > 0 && bytes.current() == bytes.maximum() ? 1 : 0;
  }};
  callers.reserve(8);
  for (int i = 0; i < 8; ++i) {
    callers.push_back(std::async(std::launch::async, [&] {
      return ValueOrThrow(daemon.client().GetTrace("t", options)).events();
    }));
  }
  for (auto& caller : callers) EXPECT_EQ(caller.get(), 400'000);
  EXPECT_EQ(CountIndexBuilds(daemon), 1);
  EXPECT_GT(completion_report_count, 0);
  daemon.Start();
  EXPECT_THAT(daemon.QueryCsvRows({"ls"}, {"state"}), ElementsAre("indexed"));
  EXPECT_EQ(ValueOrThrow(daemon.client().GetTrace("t")).events(), 400'000);
  EXPECT_EQ(CountIndexBuilds(daemon), 0);
}

TEST(Daemon, UsesPrebuiltIndex) {
  Daemon daemon;
  WriteCalls(daemon.root() / "t", 5);
  EXPECT_EQ(
      RunProgram({GetProgramPath("traceqd"), "index", daemon.root() / "t",
                  "--index-dir", daemon.index_directory(), "--threads", "3"})
          .exit_code,
      0);
  EXPECT_EQ(ValueOrThrow(daemon.client().GetTrace("t/traces.otf2")).events(),
            10);
  EXPECT_EQ(CountIndexBuilds(daemon), 0);
}

TEST(Daemon, DetectsReplacedOrRemovedArchive) {
  const Daemon daemon;
  WriteCalls(daemon.root() / "t", 1);
  EXPECT_EQ(ValueOrThrow(daemon.client().GetTrace("t")).events(), 2);
  WriteCalls(daemon.root() / "t", 4);
  EXPECT_TRUE(WaitUntil([&] {
    return ValueOrThrow(daemon.client().GetTrace("t")).events() == 8;
  }));
  EXPECT_THAT(ListFileNames(daemon.index_directory()), SizeIs(1));
  fs::remove_all(daemon.root() / "t");
  EXPECT_TRUE(WaitUntil([&] {
    return absl::IsNotFound(daemon.client().GetTrace("t").status());
  }));
}

TEST(Daemon, RebuildsCorruptIndexOnOpenOrMidStream) {
  Daemon daemon;
  WriteCalls(daemon.root() / "t", 100'000);
  const ProcessResult expected = daemon.RunCli({"events", "t"});
  const fs::path index_path =
      daemon.index_directory() / ListFileNames(daemon.index_directory()).at(0);
  const size_t index_bytes = fs::file_size(index_path);
  const auto flip_bit = [&](size_t offset) {
    OverwriteBytes(
        index_path, offset,
        std::string(1, static_cast<char>(ReadFile(index_path)[offset] ^ 4)));
  };
  const std::vector<std::function<void()>> corruptions = {
      // Overwrites large ranges, because a small one could hit only the
      // summaries between chunks, which an event query does not read.
      [&] { OverwriteBytes(index_path, 0, std::string(index_bytes / 4, 'x')); },
      [&] {
        OverwriteBytes(index_path, index_bytes / 3,
                       std::string(index_bytes / 3, 'x'));
      },
      [&] { flip_bit(index_bytes - 100); },
      [&] { flip_bit(index_bytes - 16); },  // The format version.
      [&] { fs::resize_file(index_path, index_bytes / 2); },
      [&] { fs::resize_file(index_path, 0); }};
  for (const auto& corrupt_index : corruptions) {
    corrupt_index();
    daemon.Start();
    const ProcessResult actual = daemon.RunCli({"events", "t"});
    EXPECT_EQ(actual.exit_code, 0) << actual.stderr_text;
    EXPECT_TRUE(actual.stdout_text == expected.stdout_text);
    EXPECT_EQ(CountIndexBuilds(daemon), 1);
  }
}

TEST(Daemon, FailedImportReportsCauseAndRemovesTemporaryFiles) {
  const TempDirectory directory;
  WriteCalls(directory / "t", 100'000);
  const ProcessResult result =
      RunShell(absl::StrCat("ulimit -f 1; ", GetProgramPath("traceqd"),
                            " index ", (directory / "t").string(),
                            " --index-dir ", (directory / "index").string()));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.stderr_text, HasSubstr("--index-dir"));
  EXPECT_THAT(ListFileNames(directory / "index"), IsEmpty());

  const Daemon daemon(directory.path());
  WriteFile(daemon.index_directory(), "a file in place of the directory");
  EXPECT_THAT(daemon.RunCli({"info", "t"}).stderr_text,
              HasSubstr("cannot write to the index directory"));
  fs::remove(daemon.index_directory());
  EXPECT_THAT(daemon.RunCli({"info", "t"}).stdout_text, Not(IsEmpty()));
}

}  // namespace
}  // namespace traceq::testing
