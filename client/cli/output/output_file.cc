#include "client/cli/output/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "storage/base/clock.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq::cli {
namespace {

namespace fs = std::filesystem;

// The file that the signal handlers remove.
std::string* const kTemporaryPath = new std::string();

void InstallCleanupHandlers() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(signal_number, SIG_IGN) == SIG_IGN) continue;
    std::signal(signal_number, [](int received_signal) {
      unlink(kTemporaryPath->c_str());
      std::signal(received_signal, SIG_DFL);
      std::raise(received_signal);
    });
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

absl::Status WriteToDescriptor(int descriptor, const std::string& path,
                               absl::FunctionRef<absl::Status(Output&)> write) {
  Output output(descriptor, path);
  const absl::Status status = write(output);
  output.Flush();
  return output.status().ok() ? status : output.status();
}

// Describes errno.
absl::Status MakeWriteError(const std::string& path) {
  return absl::FailedPreconditionError(
      absl::StrCat(MakeErrnoStatus("cannot write " + path).message(),
                   "; choose another path"));
}

absl::Status WriteToSpecialFile(
    const std::string& path, absl::FunctionRef<absl::Status(Output&)> write) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return MakeWriteError(path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return WriteToDescriptor(descriptor, path, write);
}

// `existing_mode` has the permissions of the file at `path`, if there is one.
absl::Status WriteAndRename(const std::string& path,
                            std::optional<mode_t> existing_mode,
                            absl::FunctionRef<absl::Status(Output&)> write) {
  // Replaces the target of a symbolic link, not the link.
  std::error_code ignored_error;
  const fs::path target =
      existing_mode ? fs::canonical(path, ignored_error) : fs::path(path);
  const int64_t nanoseconds = absl::ToUnixNanos(GetSystemClock().GetWallTime());
  *kTemporaryPath =
      target.parent_path() /
      absl::StrCat(".traceq-", getpid(), "-", nanoseconds, ".tmp");
  InstallCleanupHandlers();
  const int descriptor =
      open(kTemporaryPath->c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
           existing_mode.value_or(DEFFILEMODE));
  if (descriptor < 0) return MakeWriteError(path);
  const absl::Cleanup remover = [descriptor] {
    close(descriptor);
    unlink(kTemporaryPath->c_str());
  };
  // Restores the bits that the umask cleared. It may fail, harmlessly, on a
  // file system that has no permissions.
  if (existing_mode) fchmod(descriptor, *existing_mode);
  RETURN_IF_ERROR(WriteToDescriptor(descriptor, path, write));
  if (fdatasync(descriptor) != 0 ||
      rename(kTemporaryPath->c_str(), target.c_str()) != 0) {
    return MakeWriteError(path);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteFileAtomically(
    const std::string& path, absl::FunctionRef<absl::Status(Output&)> write) {
  if (path == "-") return WriteToDescriptor(STDOUT_FILENO, "the output", write);
  struct stat file_stat = {};
  if (stat(path.c_str(), &file_stat) != 0) {
    return WriteAndRename(path, std::nullopt, write);
  }
  if (!S_ISREG(file_stat.st_mode)) return WriteToSpecialFile(path, write);
  if (access(path.c_str(), W_OK) != 0) return MakeWriteError(path);
  return WriteAndRename(path, file_stat.st_mode & ACCESSPERMS, write);
}

}  // namespace traceq::cli
