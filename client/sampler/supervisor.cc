#include "client/sampler/supervisor.h"

#include <sys/wait.h>

#include <algorithm>

#include "storage/base/posix.h"
#include "storage/base/status_macros.h"

namespace traceq::sampler {

Supervisor::Supervisor() {
  sigemptyset(&signals_);
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1,
                                  SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ}) {
    struct sigaction action = {};
    sigaction(signal_number, nullptr, &action);
    // Keep SIGHUP ignored under nohup.
    if (signal_number == SIGHUP && action.sa_handler == SIG_IGN) continue;
    sigaddset(&signals_, signal_number);
  }
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &signals_, &original_mask_);
}

absl::Status Supervisor::StartCommand(std::span<const std::string> command) {
  ASSIGN_OR_RETURN(child_pid_,
                   SpawnProcess(command.front(), command, {}, &original_mask_));
  return absl::OkStatus();
}

std::optional<int> Supervisor::WaitForExit(absl::Duration timeout) const {
  const timespec timeout_spec =
      absl::ToTimespec(std::max(timeout, absl::ZeroDuration()));
  siginfo_t info = {};
  const int signal_number = sigtimedwait(&signals_, &info, &timeout_spec);
  if (signal_number < 0 || signal_number == SIGPIPE ||
      signal_number == SIGXFSZ) {
    return std::nullopt;
  }
  if (child_pid_ == 0) {
    if (signal_number == SIGCHLD) return std::nullopt;
    return 0;
  }
  // A signal from the terminal (SI_KERNEL) has already reached the command.
  if (signal_number != SIGCHLD && info.si_code != SI_KERNEL) {
    kill(child_pid_, signal_number);
  }
  int wait_status = 0;
  if (waitpid(child_pid_, &wait_status, WNOHANG) != child_pid_) {
    return std::nullopt;
  }
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  return 128 + WTERMSIG(wait_status);
}

}  // namespace traceq::sampler
