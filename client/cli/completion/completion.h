#ifndef CLIENT_CLI_COMPLETION_COMPLETION_H_
#define CLIENT_CLI_COMPLETION_COMPLETION_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cli/core/command.h"

namespace traceq::cli {

// Returns the sorted completions of the last element of `words`, the command
// line without the program name. Trace, region, location and metric names come
// from the daemon, if it responds within a short timeout. `common_flags` apply
// to every command; those that occur in `words` are set before `connect` is
// called.
std::vector<std::string> GetCompletions(
    std::span<const Command> commands, std::span<const Flag> common_flags,
    std::span<const std::string> words,
    absl::FunctionRef<absl::StatusOr<client::Client>()> connect);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_COMPLETION_COMPLETION_H_
