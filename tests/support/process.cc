#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/posix.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {

namespace {

File OpenOrThrow(const fs::path& path, int flags) {
  File file(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), path);
  if (file.descriptor() < 0) ValueOrThrow(MakeErrnoStatus(path.string()));
  return file;
}

}  // namespace

StringList ProcessResult::GetLines() const {
  return absl::StrSplit(stdout_text, '\n', absl::SkipEmpty());
}

Process::Process(const StringList& command, bool discard_output) {
  const fs::path output_path =
      discard_output ? "/dev/null" : directory_ / "out";
  const File input = OpenOrThrow("/dev/null", O_RDONLY);
  const File output = OpenOrThrow(output_path, O_WRONLY | O_CREAT);
  const File error = OpenOrThrow(directory_ / "err", O_WRONLY | O_CREAT);
  pid_ = ValueOrThrow(SpawnProcess(
      command.at(0), command,
      {input.descriptor(), output.descriptor(), error.descriptor()}));
}

Process::~Process() {
  if (exit_code_) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

bool Process::IsRunning() const {
  if (exit_code_) return false;
  siginfo_t info = {};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid == 0;
}

size_t Process::GetPeakRssBytes() const {
  if (exit_code_) return peak_rss_bytes_;
  constexpr std::string_view kKey = "VmHWM:";
  const std::string status = ReadFile(absl::StrCat("/proc/", pid_, "/status"));
  const size_t key_offset = status.find(kKey);
  if (key_offset == std::string::npos) {
    throw std::runtime_error(absl::StrCat(
        "cannot read the peak RSS of process ", pid_, ": it has exited"));
  }
  return std::stoull(status.substr(key_offset + kKey.size())) << 10;
}

ProcessResult Process::Wait() {
  if (!exit_code_) Reap();
  return {*exit_code_, ReadFile(directory_ / "out"), ReadStderr()};
}

ProcessResult Process::Stop(int signal) {
  if (!exit_code_) kill(pid_, signal);
  return Wait();
}

void Process::Reap() {
  int wait_status = 0;
  rusage usage = {};
  if (TEMP_FAILURE_RETRY(wait4(pid_, &wait_status, 0, &usage)) < 0) {
    ValueOrThrow(
        MakeErrnoStatus(absl::StrCat("cannot wait for process ", pid_)));
  }
  peak_rss_bytes_ = static_cast<size_t>(usage.ru_maxrss) << 10;
  exit_code_ = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                      : 128 + WTERMSIG(wait_status);
}

std::string GetProgramPath(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").replace_filename(name);
}

bool IsInstalled(const std::string& program) {
  return RunShell("command -v " + program).exit_code == 0;
}

}  // namespace traceq::testing
