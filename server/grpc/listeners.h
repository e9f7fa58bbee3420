#ifndef SERVER_GRPC_LISTENERS_H_
#define SERVER_GRPC_LISTENERS_H_

#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/execution/services.h"
#include "storage/base/file.h"

namespace grpc {
class ServerBuilder;
}  // namespace grpc

namespace traceq::server {

// The daemon's listening addresses and their access policy: a Unix socket
// accepts the daemon's owner, and TCP accepts authenticated identities.
class Listeners {
 public:
  ~Listeners() { RemoveRelayLinks(); }

  // Rejects `settings` that would allow unauthenticated access or send
  // credentials in plaintext beyond loopback.
  static absl::Status ValidateSettings(const Settings& settings);

  absl::Status AddListeningPorts(grpc::ServerBuilder& builder,
                                 const Services& services);

  // Returns the space-separated addresses. Includes the bound ports once the
  // server has started.
  std::string FormatAddresses() const;

  // Removes the PATH.relay symlinks created next to the Unix sockets.
  void RemoveRelayLinks() const;

 private:
  struct Address {
    std::string name;  // For TCP, the host without the port.
    int port = 0;
  };

  absl::Status AddUnixSocket(grpc::ServerBuilder& builder,
                             const std::string& path);

  // A deque, because gRPC writes each bound port through a pointer.
  std::deque<Address> addresses_;
  std::vector<File> socket_locks_;
  std::vector<std::string> relay_links_;
};

}  // namespace traceq::server

#endif  // SERVER_GRPC_LISTENERS_H_
