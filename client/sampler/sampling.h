#ifndef CLIENT_SAMPLER_SAMPLING_H_
#define CLIENT_SAMPLER_SAMPLING_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/sampler/variable.h"

namespace traceq::sampler {

inline constexpr int kUsageExitCode = 2;  // Invalid arguments.

struct SamplingOptions {
  std::vector<Variable> variables;
  std::string output_path;
  absl::Duration period;
  // If set, a variable that is unreadable at startup begins with a gap instead
  // of causing an error.
  bool allow_gaps_at_start = false;
  std::vector<std::string> command;
};

// Samples until `options.command` exits or, without a command, until a signal
// arrives. Returns the command's exit code, or a failure code if that is 0 and
// sampling failed.
int RunSampler(const SamplingOptions& options);

}  // namespace traceq::sampler

#endif  // CLIENT_SAMPLER_SAMPLING_H_
