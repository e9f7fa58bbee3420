#ifndef SERVER_COMMANDS_DAEMON_H_
#define SERVER_COMMANDS_DAEMON_H_

#include "absl/status/status.h"
#include "server/runtime/settings.h"

namespace traceq::server {

// Serves until SIGINT or SIGTERM, or until idle for `settings.idle_timeout`.
absl::Status RunDaemon(Settings settings);

}  // namespace traceq::server

#endif  // SERVER_COMMANDS_DAEMON_H_
