#ifndef CLIENT_CLI_CORE_REMEDIES_H_
#define CLIENT_CLI_CORE_REMEDIES_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "client/cli/core/command.h"

namespace traceq::cli {

// Returns the message of `status`, followed by the remedy that its ErrorDetails
// imply: the command that lists the valid names, or the flag that sets the
// field. `common_flags` are those of every command.
std::string FormatError(const absl::Status& status,
                        std::span<const Flag> command_flags,
                        std::span<const Flag> common_flags);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CORE_REMEDIES_H_
