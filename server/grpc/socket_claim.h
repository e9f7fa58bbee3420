#ifndef SERVER_GRPC_SOCKET_CLAIM_H_
#define SERVER_GRPC_SOCKET_CLAIM_H_

#include <string>

#include "absl/status/statusor.h"
#include "storage/base/file.h"

namespace traceq::server {

// Verifies that `path` is neither another daemon's socket nor a non-socket
// file, because gRPC unlinks `path` before listening on it. Returns the locked
// file PATH.lock; the claim lasts while it is open.
absl::StatusOr<File> ClaimSocket(const std::string& path);

// Connects to the Unix socket at `path`, passing `flags` to socket(). On
// failure, sets errno and returns a File without a descriptor.
File ConnectToSocket(const std::string& path, int flags);

}  // namespace traceq::server

#endif  // SERVER_GRPC_SOCKET_CLAIM_H_
