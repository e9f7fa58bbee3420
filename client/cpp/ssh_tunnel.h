#ifndef CLIENT_CPP_SSH_TUNNEL_H_
#define CLIENT_CPP_SSH_TUNNEL_H_

#include <sys/types.h>

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "client/cpp/endpoint.h"
#include "storage/base/clock.h"

namespace traceq::client {

// An ssh child process, run with the user's configuration, that relays to a
// remote daemon's Unix socket. The destructor terminates the process.
class SshTunnel {
 public:
  // Blocks until the relay has connected to the daemon, or until `deadline`.
  static absl::StatusOr<std::unique_ptr<SshTunnel>> Open(
      const Endpoint& endpoint, bool may_prompt, MonotonicTime deadline,
      const Clock& clock);

  SshTunnel() = default;
  SshTunnel(const SshTunnel&) = delete;
  SshTunnel& operator=(const SshTunnel&) = delete;
  ~SshTunnel();

  // Transfers ownership of the socket descriptor to the caller.
  int ReleaseSocket() { return std::exchange(socket_, -1); }

 private:
  // Returns false if ssh closes its output or `deadline` is reached first.
  bool WaitForHandshake(MonotonicTime deadline, const Clock& clock) const;

  pid_t pid_ = 0;
  int socket_ = -1;
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_SSH_TUNNEL_H_
