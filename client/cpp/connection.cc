#include "client/cpp/connection.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "client/cpp/retry_policy.h"
#include "proto/error_metadata.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq::client {
namespace {

constexpr int kKeepaliveTimeoutMs = 20'000;

std::shared_ptr<grpc::ChannelCredentials> CreateChannelCredentials(
    const Credentials& credentials) {
  if (!credentials.uses_tls) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls_options;
  tls_options.pem_root_certs = credentials.ca;
  tls_options.pem_cert_chain = credentials.cert;
  tls_options.pem_private_key = credentials.key;
  return grpc::SslCredentials(tls_options);
}

// Returns "" if the daemon did not send `key`.
std::string GetTrailingMetadata(const grpc::ClientContext& context,
                                const char* key) {
  const auto& metadata = context.GetServerTrailingMetadata();
  const auto entry = metadata.find(key);
  if (entry == metadata.end()) return "";
  return {entry->second.data(), entry->second.size()};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Connection>> Connection::Create(
    std::string address, const ConnectOptions& options, const Clock& clock) {
  // Never paired with grpc_shutdown(), which can block for 10 s on a poller.
  static std::once_flag once;
  std::call_once(once, grpc_init);

  ASSIGN_OR_RETURN(Endpoint endpoint, ParseEndpoint(std::move(address)));
  ASSIGN_OR_RETURN(const Credentials credentials,
                   LoadCredentials(endpoint, options));
  ASSIGN_OR_RETURN(const absl::Duration keepalive_interval,
                   GetKeepaliveInterval());
  return std::make_shared<Connection>(std::move(endpoint), credentials,
                                      keepalive_interval, options, clock);
}

Connection::Connection(Endpoint endpoint, const Credentials& credentials,
                       absl::Duration keepalive_interval,
                       ConnectOptions options, const Clock& clock)
    : endpoint_(std::move(endpoint)),
      token_(credentials.token),
      channel_credentials_(CreateChannelCredentials(credentials)),
      keepalive_interval_(keepalive_interval),
      options_(std::move(options)),
      clock_(clock) {}

absl::StatusOr<std::shared_ptr<const Connection::Transport>>
Connection::OpenTransport(MonotonicTime deadline) const {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A private subchannel does not inherit another channel's reconnect backoff.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(
      GRPC_ARG_KEEPALIVE_TIME_MS,
      static_cast<int>(absl::ToInt64Milliseconds(keepalive_interval_)));
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A host name may resolve to several replicas.
  if (endpoint_.scheme == Endpoint::Scheme::kTcp) {
    arguments.SetLoadBalancingPolicyName("round_robin");
  }

  auto transport = std::make_shared<Transport>();
  if (endpoint_.scheme == Endpoint::Scheme::kSsh) {
    ASSIGN_OR_RETURN(
        transport->tunnel,
        SshTunnel::Open(endpoint_, options_.may_prompt, deadline, clock_));
    transport->channel = grpc::CreateCustomInsecureChannelFromFd(
        "ssh", transport->tunnel->ReleaseSocket(), arguments);
  } else {
    transport->channel = grpc::CreateCustomChannel(
        endpoint_.address, channel_credentials_, arguments);
  }
  return transport;
}

absl::StatusOr<std::shared_ptr<const Connection::Transport>>
Connection::BeginCall(const CallOptions& options,
                      grpc::ClientContext& context) {
  if (options.deadline != absl::InfiniteFuture()) {
    context.set_deadline(absl::ToChronoTime(options.deadline));
  }
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  const MutexLock lock(mutex_);
  if (transport_ == nullptr) {
    ASSIGN_OR_RETURN(transport_, OpenTransport(GetCallDeadline(options)));
  }
  return transport_;
}

absl::Status Connection::EndCall(const Transport& transport,
                                 const grpc::ClientContext& context,
                                 const grpc::Status& status) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (IsDisconnection(code)) {
    const MutexLock lock(mutex_);
    if (transport_.get() == &transport) transport_ = nullptr;
    return MakeConnectionError(endpoint_, status.error_message());
  }
  return AttachDetails(
      {code, status.error_message()},
      {.reason = GetTrailingMetadata(context, wire::kReasonMetadataKey),
       .field = GetTrailingMetadata(context, wire::kFieldMetadataKey),
       .value = GetTrailingMetadata(context, wire::kValueMetadataKey)});
}

// CallOptions::deadline is a wall time, which is how gRPC takes it.
MonotonicTime Connection::GetCallDeadline(const CallOptions& options) const {
  return clock_.Now() + (options.deadline - clock_.GetWallTime());
}

MonotonicTime Connection::GetRetryDeadline(const CallOptions& options) const {
  return std::min(GetCallDeadline(options), clock_.Now() + options_.retry_for);
}

}  // namespace traceq::client
