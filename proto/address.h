// Address conventions shared by the daemon and its clients.

#ifndef PROTO_ADDRESS_H_
#define PROTO_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"

namespace traceq::wire {

// Returns the default socket path, in a directory with mode 0700 that is
// created if necessary. Fails if another user owns or can access the directory,
// since that user could impersonate the daemon.
absl::StatusOr<std::string> GetDefaultSocketPath();

// Returns whether the host of `address` (HOST:PORT) is "localhost" or a
// loopback IP address.
bool IsLoopback(absl::string_view address);

// The line that `traceqd relay` writes once it has connected to the daemon.
inline constexpr absl::string_view kRelayHandshake = "traceq relay 1\n";

}  // namespace traceq::wire

#endif  // PROTO_ADDRESS_H_
