#include "server/grpc/credentials.h"

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>
#include <openssl/ssl.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/runtime/metrics.h"

namespace traceq::server {
namespace {

constexpr unsigned kCertificateReloadSeconds = 1;

Peer ReadPeer(const grpc::AuthMetadataProcessor::InputMetadata& metadata,
              const grpc::AuthContext* context) {
  Peer peer;
  if (const auto header = metadata.find("authorization");
      header != metadata.end()) {
    peer.authorization.assign(header->second.data(), header->second.size());
  }
  if (context == nullptr) return peer;
  // The TLS handshake has already verified the client certificate, if any.
  const std::vector<grpc::string_ref> names =
      context->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  if (names.size() == 1)
    peer.common_name.assign(names[0].data(), names[0].size());
  return peer;
}

// Rejects unauthenticated calls, including health checks and reflection, before
// reading the request.
class AuthProcessor final : public grpc::AuthMetadataProcessor {
 public:
  explicit AuthProcessor(const AccessControl& access) : access_(access) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata,
                       grpc::AuthContext* context, OutputMetadata* /*consumed*/,
                       OutputMetadata* /*response*/) override {
    const Peer peer = ReadPeer(metadata, context);
    const absl::Status status =
        access_.Authenticate(peer.authorization, peer.common_name).status();
    if (status.ok()) return grpc::Status::OK;
    RecordCallMetrics("unknown", status.code(), absl::ZeroDuration());
    return {grpc::UNAUTHENTICATED, std::string(status.message())};
  }

 private:
  const AccessControl& access_;
};

// Current gRPC deprecates these TLS options, but Debian's has no others.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::shared_ptr<grpc::ServerCredentials> CreateTransportCredentials(
    const Settings& settings) {
  namespace tls = grpc::experimental;
  // Local credentials are plaintext like insecure ones, but they support an
  // AuthProcessor and reject non-loopback peers.
  if (settings.tls_cert_path.empty())
    return tls::LocalServerCredentials(LOCAL_TCP);
  tls::TlsServerCredentialsOptions options(
      std::make_shared<tls::FileWatcherCertificateProvider>(
          settings.tls_key_path, settings.tls_cert_path,
          settings.client_ca_path, kCertificateReloadSeconds));
  options.watch_identity_key_cert_pairs();
  if (!settings.client_ca_path.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(
        GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}
#pragma GCC diagnostic pop

absl::Status MakeTlsFileError(absl::string_view flag, const std::string& path,
                              absl::string_view expected_contents) {
  return absl::FailedPreconditionError(
      absl::StrCat(flag, " must be a readable PEM file with ",
                   expected_contents, ", got ", path));
}

}  // namespace

absl::Status ValidateTlsFiles(const Settings& settings) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls(
      SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  // An encrypted key must fail instead of prompting for its passphrase.
  SSL_CTX_set_default_passwd_cb(tls.get(),
                                [](char*, int, int, void*) { return 0; });
  const std::string& cert_path = settings.tls_cert_path;
  if (SSL_CTX_use_certificate_chain_file(tls.get(), cert_path.c_str()) != 1)
    return MakeTlsFileError("--tls-cert", cert_path, "a certificate");

  const std::string& key_path = settings.tls_key_path;
  if (SSL_CTX_use_PrivateKey_file(tls.get(), key_path.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    return MakeTlsFileError("--tls-key", key_path,
                            "the certificate's key and no passphrase");
  }

  const std::string& ca_path = settings.client_ca_path;
  if (!ca_path.empty() &&
      SSL_CTX_load_verify_locations(tls.get(), ca_path.c_str(), nullptr) != 1) {
    return MakeTlsFileError("--client-ca", ca_path, "certificates");
  }
  return absl::OkStatus();
}

std::shared_ptr<grpc::ServerCredentials> CreateTcpCredentials(
    const Settings& settings, const AccessControl& access) {
  std::shared_ptr<grpc::ServerCredentials> credentials =
      CreateTransportCredentials(settings);
  credentials->SetAuthMetadataProcessor(
      std::make_shared<AuthProcessor>(access));
  return credentials;
}

Peer GetPeer(const grpc::ServerContext& context) {
  const std::string address = context.peer();
  if (address.starts_with("unix:")) return {true, "unix"};
  Peer peer = ReadPeer(context.client_metadata(), context.auth_context().get());
  peer.address = address;
  return peer;
}

}  // namespace traceq::server
