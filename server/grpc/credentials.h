// The daemon's TLS and token authentication on TCP.

#ifndef SERVER_GRPC_CREDENTIALS_H_
#define SERVER_GRPC_CREDENTIALS_H_

#include <memory>

#include "absl/status/status.h"
#include "server/auth/access.h"
#include "server/execution/call.h"
#include "server/runtime/settings.h"

namespace grpc {
class ServerContext;
class ServerCredentials;
}  // namespace grpc

namespace traceq::server {

// Checks the certificate, key and client CA files at startup, because gRPC
// silently accepts invalid ones and then fails every handshake.
absl::Status ValidateTlsFiles(const Settings& settings);

// Returns credentials that reject each call that `access` cannot authenticate.
// They use TLS if `settings` has a certificate. `access` must outlive them.
std::shared_ptr<grpc::ServerCredentials> CreateTcpCredentials(
    const Settings& settings, const AccessControl& access);

Peer GetPeer(const grpc::ServerContext& context);

}  // namespace traceq::server

#endif  // SERVER_GRPC_CREDENTIALS_H_
