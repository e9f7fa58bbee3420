// Wrappers for system calls that need a loop or several steps.

#ifndef STORAGE_BASE_POSIX_H_
#define STORAGE_BASE_POSIX_H_

#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace traceq {

// Writes all of `bytes`, continuing after short and interrupted writes. Returns
// false, with errno set, on failure. Async-signal-safe.
inline bool WriteAll(int descriptor, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written_bytes =
        TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written_bytes < 0) return false;
    bytes.remove_prefix(written_bytes);
  }
  return true;
}

// The descriptors that a child process gets as its standard streams. With -1 it
// inherits the parent's.
struct StandardStreams {
  int input = -1;
  int output = -1;
  int error = -1;
};

// Starts `program`, which is searched in PATH unless it contains a slash.
// `arguments` begin with the name that the child sees as argv[0]. If
// `signal_mask` is null, the child inherits that of the calling thread.
inline absl::StatusOr<pid_t> SpawnProcess(
    const std::string& program, std::span<const std::string> arguments,
    StandardStreams streams = {}, const sigset_t* signal_mask = nullptr) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    argv.push_back(const_cast<char*>(argument.c_str()));
  }
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&actions](int source, int target) {
    if (source >= 0) posix_spawn_file_actions_adddup2(&actions, source, target);
  };
  redirect(streams.input, STDIN_FILENO);
  redirect(streams.output, STDOUT_FILENO);
  redirect(streams.error, STDERR_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (signal_mask != nullptr) {
    posix_spawnattr_setsigmask(&attributes, signal_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  }

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, program.c_str(), &actions, &attributes,
                                 argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot run " + program);
  return pid;
}

}  // namespace traceq

#endif  // STORAGE_BASE_POSIX_H_
