#ifndef CLIENT_SAMPLER_SUPERVISOR_H_
#define CLIENT_SAMPLER_SUPERVISOR_H_

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace traceq::sampler {

// Receives signals synchronously, forwards them to the command and detects its
// exit. The constructor blocks those signals for the rest of the process.
class Supervisor {
 public:
  Supervisor();

  // The command starts with the process's original signal mask.
  absl::Status StartCommand(std::span<const std::string> command);

  // Waits up to `timeout` for a signal. Returns the exit code if sampling must
  // stop. May return nullopt before the timeout expires.
  std::optional<int> WaitForExit(absl::Duration timeout) const;

 private:
  sigset_t signals_ = {};
  sigset_t original_mask_ = {};
  pid_t child_pid_ = 0;  // 0 without a command.
};

}  // namespace traceq::sampler

#endif  // CLIENT_SAMPLER_SUPERVISOR_H_
