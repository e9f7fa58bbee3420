#include "server/grpc/listeners.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proto/address.h"
#include "server/grpc/credentials.h"
#include "server/grpc/socket_claim.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

std::optional<std::string> ParseSocketPath(absl::string_view address) {
  if (absl::ConsumePrefix(&address, "unix://") ||
      absl::ConsumePrefix(&address, "unix:")) {
    return std::string(address);
  }
  return std::nullopt;
}

bool IsHostAndPort(const std::string& address) {
  // gRPC would take "unix-abstract:1" as a socket that any user can reach.
  if (address.starts_with("unix-")) return false;
  const size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string::npos) return false;
  uint32_t port = 0;
  return absl::SimpleAtoi(address.substr(colon + 1), &port) &&
         port <= UINT16_MAX;
}

absl::Status ValidateTcpAddress(const std::string& address,
                                const Settings& settings) {
  const auto make_error = [&](absl::string_view reason) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot listen on ", address, ": ", reason));
  };
  if (!IsHostAndPort(address))
    return make_error("--listen must be unix:PATH or HOST:PORT");
  if (settings.tokens_path.empty() && settings.client_ca_path.empty()) {
    return make_error(
        "TCP requires authentication, because other users can connect even on "
        "loopback; run `traceqd token NAME --tokens FILE` and pass --tokens "
        "FILE and --access FILE. For a single user, omit --listen and connect "
        "with --server ssh://HOST");
  }
  if (settings.grants_path.empty()) {
    return make_error(
        "TCP requires grants; pass --access FILE, with lines such as "
        "\"alice: projects/climate\"");
  }
  if (!wire::IsLoopback(address) && settings.tls_cert_path.empty()) {
    return make_error(
        "a non-loopback address requires TLS; pass --tls-cert FILE and "
        "--tls-key FILE");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Listeners::ValidateSettings(const Settings& settings) {
  const bool has_cert = !settings.tls_cert_path.empty();
  const bool has_key = !settings.tls_key_path.empty();
  if (has_cert != has_key || (!has_cert && !settings.client_ca_path.empty())) {
    return absl::InvalidArgumentError(
        "TLS needs both --tls-cert FILE and --tls-key FILE, and --client-ca "
        "needs TLS");
  }
  for (const std::string& address : settings.listen_addresses) {
    if (!ParseSocketPath(address))
      RETURN_IF_ERROR(ValidateTcpAddress(address, settings));
  }
  return has_cert ? ValidateTlsFiles(settings) : absl::OkStatus();
}

absl::Status Listeners::AddListeningPorts(grpc::ServerBuilder& builder,
                                          const Services& services) {
  std::vector<std::string> addresses = services.settings.listen_addresses;
  if (addresses.empty()) {
    ASSIGN_OR_RETURN(const std::string path, wire::GetDefaultSocketPath());
    addresses.push_back("unix:" + path);
  }
  for (const std::string& address : addresses) {
    if (const std::optional<std::string> path = ParseSocketPath(address)) {
      RETURN_IF_ERROR(AddUnixSocket(builder, *path));
      continue;
    }
    addresses_.push_back({address.substr(0, address.rfind(':'))});
    builder.AddListeningPort(
        address, CreateTcpCredentials(services.settings, services.access),
        &addresses_.back().port);
  }
  // With SO_REUSEPORT, a second daemon could bind the port and receive some of
  // the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  return absl::OkStatus();
}

absl::Status Listeners::AddUnixSocket(grpc::ServerBuilder& builder,
                                      const std::string& path) {
  ASSIGN_OR_RETURN(File lock, ClaimSocket(path));
  socket_locks_.push_back(std::move(lock));
  addresses_.push_back({"unix:" + path});
  builder.AddListeningPort(addresses_.back().name,
                           grpc::InsecureServerCredentials());

  // Clients that connect through ssh run this symlink; see relay.sh.
  namespace fs = std::filesystem;
  const std::string relay_link = path + ".relay";
  std::error_code error;
  if (fs::is_symlink(relay_link, error)) fs::remove(relay_link, error);
  const fs::path executable = fs::read_symlink("/proc/self/exe", error);
  fs::create_symlink(executable, relay_link, error);
  if (!error) relay_links_.push_back(relay_link);
  return absl::OkStatus();
}

void Listeners::RemoveRelayLinks() const {
  for (const std::string& relay_link : relay_links_) unlink(relay_link.c_str());
}

std::string Listeners::FormatAddresses() const {
  std::string text;
  for (const auto& [name, port] : addresses_) {
    if (!text.empty()) text += ' ';
    text += name;
    if (port != 0) absl::StrAppend(&text, ":", port);
  }
  return text;
}

}  // namespace traceq::server
