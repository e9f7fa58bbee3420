// The rules that depend on a daemon's address. The Python package has the same
// rules; tests/client/connection_cases.json tests both.

#ifndef CLIENT_CPP_ENDPOINT_H_
#define CLIENT_CPP_ENDPOINT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "traceq/v1/service.pb.h"

namespace traceq::client {

// A parsed daemon address.
struct Endpoint {
  enum class Scheme { kUnix, kSsh, kTcp };

  Scheme scheme = Scheme::kUnix;
  // "unix:PATH", "ssh://[USER@]HOST[:PORT][/SOCKET]" or "HOST:PORT".
  std::string address = {};
  // Whether the daemon is on this machine.
  bool is_local = false;
  // For kSsh: "ssh://[USER@]HOST[:PORT]", and SOCKET with its leading slash.
  std::string ssh_destination = {};
  std::string ssh_socket_path = {};
};

// An empty `address` defaults to $TRACEQ_SERVER, and then to the user's default
// socket. One that starts with '/' or '.' is the path of a Unix socket.
absl::StatusOr<Endpoint> ParseEndpoint(std::string address);

// Returns the encoding for a request that selects none. On the local machine,
// compression costs more time than it saves.
v1::Encoding GetDefaultEncoding(const Endpoint& endpoint);

// Returns the command line that relays its standard input and output to the
// socket of a kSsh `endpoint`.
std::vector<std::string> BuildSshCommand(const Endpoint& endpoint,
                                         bool may_prompt);

// Returns UNAVAILABLE, with gRPC's `cause` and a remedy that suits `endpoint`.
absl::Status MakeConnectionError(const Endpoint& endpoint,
                                 absl::string_view cause);

}  // namespace traceq::client

#endif  // CLIENT_CPP_ENDPOINT_H_
