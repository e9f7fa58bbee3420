#include "storage/base/posix.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <string>

#include "gmock/gmock.h"
#include "storage/base/file.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

File CreateOutputFile(const fs::path& path) {
  return {open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU), path};
}

int WaitForChild(pid_t pid) {
  int wait_status = 0;
  EXPECT_EQ(waitpid(pid, &wait_status, 0), pid);
  return wait_status;
}

TEST(WriteAll, WritesAllBytes) {
  const TempDirectory directory;
  const std::string bytes(1 << 20, 'x');
  EXPECT_TRUE(
      WriteAll(CreateOutputFile(directory / "file").descriptor(), bytes));
  EXPECT_TRUE(ReadFile(directory / "file") == bytes);
}

// The first write fills the pipe and is short, so only a second one can fail.
TEST(WriteAll, ContinuesAfterShortWriteAndSetsErrno) {
  std::array<int, 2> descriptors = {};
  ASSERT_EQ(pipe2(descriptors.data(), O_NONBLOCK | O_CLOEXEC), 0);
  const File read_end(descriptors[0], "read_end");
  const File write_end(descriptors[1], "write_end");
  const std::string bytes(fcntl(write_end.descriptor(), F_GETPIPE_SZ) + 1, 'x');
  const bool is_written = WriteAll(write_end.descriptor(), bytes);
  const int error = errno;
  EXPECT_FALSE(is_written);
  EXPECT_EQ(error, EAGAIN);
}

TEST(SpawnProcess, PassesArgumentsAndRedirectsStreams) {
  const TempDirectory directory;
  WriteFile(directory / "input", "from stdin");
  const File input(open((directory / "input").c_str(), O_RDONLY | O_CLOEXEC),
                   "input");
  const File output = CreateOutputFile(directory / "output");
  const File error = CreateOutputFile(directory / "error");
  const std::vector<std::string> arguments = {
      "custom_name", "-c", "cat; printf %s \"$0\" >&2; exit 3"};
  const pid_t pid = ValueOrThrow(SpawnProcess(
      "sh", arguments,
      {input.descriptor(), output.descriptor(), error.descriptor()}));
  const int wait_status = WaitForChild(pid);
  EXPECT_EQ(WEXITSTATUS(wait_status), 3);
  EXPECT_EQ(ReadFile(directory / "output"), "from stdin");
  EXPECT_EQ(ReadFile(directory / "error"), "custom_name");
}

TEST(SpawnProcess, SetsSignalMask) {
  const TempDirectory directory;
  const File output = CreateOutputFile(directory / "output");
  sigset_t signal_mask;
  sigemptyset(&signal_mask);
  sigaddset(&signal_mask, SIGINT);
  const std::vector<std::string> arguments = {"cat", "/proc/self/status"};
  WaitForChild(ValueOrThrow(SpawnProcess(
      "cat", arguments, {.output = output.descriptor()}, &signal_mask)));
  EXPECT_THAT(ReadFile(directory / "output"),
              ::testing::HasSubstr("SigBlk:\t0000000000000002\n"));
}

TEST(SpawnProcess, NamesMissingProgram) {
  const TempDirectory directory;
  const std::vector<std::string> arguments = {directory / "absent"};
  const absl::Status status = SpawnProcess(arguments[0], arguments).status();
  EXPECT_TRUE(absl::IsNotFound(status)) << status;
  EXPECT_THAT(status.ToString(),
              ::testing::HasSubstr("cannot run " + arguments[0]));
}

}  // namespace
}  // namespace traceq::testing
