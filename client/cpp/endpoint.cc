#include "client/cpp/endpoint.h"

#include <algorithm>
#include <format>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/environment.h"
#include "proto/address.h"
#include "relay_script.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq::client {
namespace {

constexpr char kSshPrefix[] = "ssh://";

// The remote shell parses the socket path, so it must have no metacharacter.
bool IsSocketPathCharacter(char character) {
  return absl::ascii_isalnum(character) ||
         absl::StrContains("_./+-", character);
}

absl::StatusOr<Endpoint> ParseSshEndpoint(const std::string& address) {
  const std::string host_and_path = address.substr(sizeof(kSshPrefix) - 1);
  const std::string host = host_and_path.substr(0, host_and_path.find('/'));
  std::string socket_path = host_and_path.substr(host.size());
  while (socket_path.ends_with('/')) socket_path.pop_back();
  if (host.empty() || host.starts_with('-') ||
      !std::ranges::all_of(socket_path, IsSocketPathCharacter)) {
    return MakeInvalidValueError(
        "address", "must have the form ssh://[USER@]HOST[:PORT][/SOCKET]",
        address);
  }
  return Endpoint{.scheme = Endpoint::Scheme::kSsh,
                  .address = address,
                  .ssh_destination = kSshPrefix + host,
                  .ssh_socket_path = std::move(socket_path)};
}

}  // namespace

absl::StatusOr<Endpoint> ParseEndpoint(std::string address) {
  address = GetValueOrEnv(address, "TRACEQ_SERVER");
  if (address.empty()) {
    ASSIGN_OR_RETURN(address, wire::GetDefaultSocketPath());
  }
  if (address.starts_with('/') || address.starts_with('.')) {
    address = "unix:" + address;
  }
  if (address.starts_with(kSshPrefix)) return ParseSshEndpoint(address);
  if (address.starts_with("unix:")) {
    return Endpoint{.scheme = Endpoint::Scheme::kUnix,
                    .address = address,
                    .is_local = true};
  }
  return Endpoint{.scheme = Endpoint::Scheme::kTcp,
                  .address = address,
                  .is_local = wire::IsLoopback(address)};
}

v1::Encoding GetDefaultEncoding(const Endpoint& endpoint) {
  return endpoint.is_local ? v1::ENCODING_COLUMNS
                           : v1::ENCODING_COMPRESSED_COLUMNS;
}

std::vector<std::string> BuildSshCommand(const Endpoint& endpoint,
                                         bool may_prompt) {
  const std::string remote_command =
      std::format("sh -c '{}' sh {}", kRelayScript, endpoint.ssh_socket_path);
  std::vector<std::string> command = {"ssh", "-T", "--",
                                      endpoint.ssh_destination, remote_command};
  if (!may_prompt) command.insert(command.begin() + 1, "-oBatchMode=yes");
  return command;
}

absl::Status MakeConnectionError(const Endpoint& endpoint,
                                 absl::string_view cause) {
  const absl::Status status = absl::UnavailableError(absl::StrCat(
      "cannot connect to a daemon at ", endpoint.address, " (", cause, ")"));
  if (endpoint.scheme == Endpoint::Scheme::kTcp) {
    return AttachDetails(
        AddRemedy(status,
                  "check the address and, if the daemon uses TLS, the CA "
                  "certificate"),
        {.field = "ca_file"});
  }
  return AttachDetails(
      AddRemedy(status,
                "start one with `traceqd ROOT`, or use another address"),
      {.field = "address", .value = endpoint.address});
}

}  // namespace traceq::client
