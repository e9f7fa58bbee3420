#ifndef SERVER_RUNTIME_CONFIG_TEXT_H_
#define SERVER_RUNTIME_CONFIG_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace traceq::server {

// Returns the text of a configuration file without a byte-order mark and with
// "\n" line endings. Returns FAILED_PRECONDITION if it contains a NUL byte, as
// UTF-16 does.
absl::StatusOr<std::string> NormalizeConfigText(absl::string_view text);

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_CONFIG_TEXT_H_
