#ifndef SERVER_COMMANDS_FLAGS_H_
#define SERVER_COMMANDS_FLAGS_H_

#include <optional>
#include <string>

#include "server/commands/index_command.h"
#include "server/runtime/settings.h"

namespace traceq::server {

inline constexpr int kUsageExitCode = 2;  // For an invalid command line.

// The parsed command line, with defaults derived from the available resources.
struct Invocation {
  enum class Command { kServe, kIndex, kToken, kRelay };

  // Set if help or a usage error was printed and the process should exit.
  std::optional<int> exit_status;
  Command command = Command::kServe;
  Settings settings;
  IndexOptions index_options;
  std::string identity;     // For kToken.
  std::string socket_path;  // For kRelay.
};

Invocation ParseFlags(int argc, char** argv);

}  // namespace traceq::server

#endif  // SERVER_COMMANDS_FLAGS_H_
