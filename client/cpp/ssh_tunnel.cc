#include "client/cpp/ssh_tunnel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <format>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proto/address.h"
#include "storage/base/error.h"
#include "storage/base/posix.h"

namespace traceq::client {

absl::StatusOr<std::unique_ptr<SshTunnel>> SshTunnel::Open(
    const Endpoint& endpoint, bool may_prompt, MonotonicTime deadline,
    const Clock& clock) {
  std::array<int, 2> sockets = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return MakeErrnoStatus("cannot run ssh");
  }
  const auto [parent_socket, child_socket] = sockets;
  auto tunnel = std::make_unique<SshTunnel>();
  tunnel->socket_ = parent_socket;
  const absl::StatusOr<pid_t> pid =
      SpawnProcess("ssh", BuildSshCommand(endpoint, may_prompt),
                   {.input = child_socket, .output = child_socket});
  close(child_socket);
  if (!pid.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat(pid.status().message(), "; install an OpenSSH client"));
  }
  tunnel->pid_ = *pid;
  if (!tunnel->WaitForHandshake(deadline, clock)) {
    return absl::UnavailableError(std::format(
        "ssh to {} ended before the relay handshake; see its stderr",
        endpoint.address));
  }
  fcntl(parent_socket, F_SETFL, O_NONBLOCK);
  return tunnel;
}

// Skips any output of login scripts before the handshake. Reads one byte at a
// time so that no data after the handshake is consumed.
bool SshTunnel::WaitForHandshake(MonotonicTime deadline,
                                 const Clock& clock) const {
  std::string line;
  while (!absl::EndsWith(line, wire::kRelayHandshake)) {
    pollfd poll_request = {.fd = socket_, .events = POLLIN, .revents = 0};
    const auto timeout_ms = static_cast<int>(std::clamp<int64_t>(
        absl::ToInt64Milliseconds(deadline - clock.Now()), 0, INT_MAX));
    if (TEMP_FAILURE_RETRY(poll(&poll_request, 1, timeout_ms)) != 1) {
      return false;
    }
    char byte = 0;
    if (TEMP_FAILURE_RETRY(read(socket_, &byte, 1)) != 1) return false;
    if (line.ends_with('\n')) line.clear();
    line += byte;
  }
  return true;
}

SshTunnel::~SshTunnel() {
  if (socket_ >= 0) close(socket_);
  if (pid_ == 0) return;
  kill(pid_, SIGTERM);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

}  // namespace traceq::client
