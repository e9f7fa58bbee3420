#ifndef SERVER_COMMANDS_RELAY_H_
#define SERVER_COMMANDS_RELAY_H_

#include <string>

#include "absl/status/status.h"

namespace traceq::server {

// Forwards stdin and stdout to and from the daemon at `socket_path`, until
// either side closes.
absl::Status RunRelay(const std::string& socket_path);

}  // namespace traceq::server

#endif  // SERVER_COMMANDS_RELAY_H_
