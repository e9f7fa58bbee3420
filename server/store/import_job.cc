#include "server/store/import_job.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/runtime/log.h"
#include "server/runtime/metrics.h"
#include "server/runtime/remedies.h"
#include "storage/base/error.h"
#include "storage/base/posix.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {
namespace {

std::vector<std::string> BuildImporterArguments(
    const Settings& settings, const ImportJob::Options& options) {
  std::vector<std::string> arguments = {
      "traceqd",     "index",
      "--for-root",  settings.root,
      "--index-dir", settings.index_directory,
      "--memory",    absl::StrCat(settings.memory_bytes),
      "--threads",   absl::StrCat(settings.thread_count)};
  if (!options.confinement_directory.empty()) {
    arguments.emplace_back("--within");
    arguments.push_back(options.confinement_directory);
  }
  // The prefix keeps a path that starts with '-' from being parsed as a flag.
  arguments.push_back("./" + options.trace_path);
  return arguments;
}

std::string DescribeWaitStatus(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    return absl::StrCat("was terminated by signal ", WTERMSIG(wait_status));
  }
  return absl::StrCat("exited with status ", WEXITSTATUS(wait_status));
}

}  // namespace

ImportJob::ImportJob(const Settings& settings, Options options,
                     const Clock& clock)
    : settings_(settings),
      options_(std::move(options)),
      clock_(clock),
      thread_([this] { Run(); }) {}

ImportJob::~ImportJob() {
  const MutexLock lock(mutex_);
  is_cancelled_ = true;
  if (child_pid_ != 0) kill(child_pid_, SIGKILL);
}

ImportJob::State ImportJob::Wait(absl::Duration timeout) const {
  const MonotonicTime deadline = clock_.Now() + timeout;
  const MutexLock lock(mutex_);
  while (!state_.result.has_value() && clock_.Now() < deadline) {
    clock_.WaitUntil(finished_, mutex_, deadline);
  }
  return state_;
}

void ImportJob::Run() {
  const MonotonicTime start_time = clock_.Now();
  absl::Status result = RunChild();
  const absl::Duration duration = clock_.Now() - start_time;
  RecordImportMetrics(result.code(), duration);
  if (result.ok()) {
    const double seconds =
        absl::ToDoubleSeconds(absl::Trunc(duration, absl::Milliseconds(1)));
    LogInfo("indexed", {{"trace", options_.trace_path}, {"seconds", seconds}});
  } else {
    LogWarning("indexing failed", AddDaemonRemedy(result));
    RemoveStaleTemporaryFiles(settings_.index_directory, clock_);
  }
  options_.on_finished();
  const MutexLock lock(mutex_);
  state_.result = std::move(result);
  finished_.NotifyAll();
}

absl::Status ImportJob::RunChild() {
  ASSIGN_OR_RETURN(const File pipe, SpawnChild());
  const absl::Status reported_status = ReadReports(pipe);
  const absl::Status exit_status = ReapChild();
  return reported_status.ok() ? exit_status : reported_status;
}

absl::StatusOr<File> ImportJob::SpawnChild() {
  constexpr char kErrorContext[] = "cannot start the importer";
  std::array<int, 2> pipe_descriptors = {};
  if (pipe2(pipe_descriptors.data(), O_CLOEXEC) != 0) {
    return MakeErrnoStatus(kErrorContext);
  }
  File read_end(pipe_descriptors[0], "importer pipe");
  const File write_end(pipe_descriptors[1], "importer pipe");

  const MutexLock lock(mutex_);
  if (is_cancelled_) return absl::CancelledError("the daemon is shutting down");
  const absl::StatusOr<pid_t> pid = SpawnProcess(
      options_.program, BuildImporterArguments(settings_, options_),
      {.output = write_end.descriptor()});
  if (!pid.ok()) return AddErrorContext(kErrorContext, pid.status());
  child_pid_ = *pid;
  return read_end;
}

absl::Status ImportJob::ReadReports(const File& pipe) {
  absl::Status reported_status;
  std::string partial_line;
  std::array<char, 4096> buffer = {};
  while (true) {
    const ssize_t byte_count = TEMP_FAILURE_RETRY(
        read(pipe.descriptor(), buffer.data(), buffer.size()));
    if (byte_count <= 0) return reported_status;
    partial_line.append(buffer.data(), byte_count);
    std::vector<std::string> lines = absl::StrSplit(partial_line, '\n');
    partial_line = std::move(lines.back());
    lines.pop_back();
    for (const std::string& line : lines) {
      if (const auto progress = ParseProgressLine(line)) {
        const MutexLock lock(mutex_);
        state_.progress = *progress;
      } else if (const auto error = ParseErrorLine(line)) {
        reported_status = *error;
      }
    }
  }
}

absl::Status ImportJob::ReapChild() {
  pid_t child_pid = 0;
  {
    // The pid can be reused after waitpid(), so it must not be signalled again.
    const MutexLock lock(mutex_);
    child_pid = std::exchange(child_pid_, 0);
  }
  int wait_status = 0;
  TEMP_FAILURE_RETRY(waitpid(child_pid, &wait_status, 0));
  if (wait_status == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(
      options_.trace_path, ": the importer ", DescribeWaitStatus(wait_status),
      "; retry, and if the failure recurs, run `traceqd index` on the "
      "archive"));
}

}  // namespace traceq::server
