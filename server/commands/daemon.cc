#include "server/commands/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <future>
#include <memory>
#include <tuple>
#include <vector>

#include "absl/strings/str_join.h"
#include "grpc/health/v1/health.pb.h"
#include "server/grpc/listeners.h"
#include "server/grpc/service.h"
#include "server/runtime/idle_monitor.h"
#include "server/runtime/log.h"
#include "server/runtime/metrics.h"
#include "storage/base/clock.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

// How long running calls may continue after shutdown begins.
constexpr std::chrono::nanoseconds kGracePeriod =
    std::chrono::milliseconds(500);
constexpr int kMaxRequestBytes = 1 << 20;
// For reflection, which is the only synchronous service.
constexpr int kMaxThreads = 256;

// Affects each ServerBuilder that is created afterwards.
void EnableHealthAndReflection() {
  grpc::EnableDefaultHealthCheckService(true);
  // Links in the health service's descriptor so that reflection finds it.
  std::ignore = grpc::health::v1::HealthCheckRequest::descriptor();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

void SetServerLimits(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  // A compressed request could expand far beyond kMaxRequestBytes.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP}) {
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  }
  // Keepalive pings detect dead peers and stop firewalls from dropping idle
  // connections.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 30'000);
}

void RaiseDescriptorLimit() {
  rlimit file_limit = {};
  getrlimit(RLIMIT_NOFILE, &file_limit);
  file_limit.rlim_cur = file_limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &file_limit);
}

// Returns SIGINT and SIGTERM, which it blocks so that WaitForShutdown()
// receives them. Must be called before any thread starts.
sigset_t ConfigureSignals() {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // The token, grant and TLS files reload automatically, so the conventional
  // reload signal, SIGHUP, must not terminate the daemon.
  for (const int signal_number : {SIGPIPE, SIGHUP, SIGXFSZ}) {
    std::signal(signal_number, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);
  return stop_signals;
}

std::vector<MetricSample> CollectMetrics(const Services& services) {
  std::vector<MetricSample> samples = services.store.CollectMetrics();
  samples.append_range(services.admission.CollectMetrics());
  return samples;
}

void LogServing(const Settings& settings, const Listeners& listeners,
                int metrics_port) {
  LogInfo("serving",
          {{"root", settings.root},
           {"listen", listeners.FormatAddresses()},
           {"index_dir", settings.index_directory},
           {"memory_mib", static_cast<double>(settings.memory_bytes >> 20)},
           {"threads", static_cast<double>(settings.thread_count)},
           {"metrics_port", static_cast<double>(metrics_port)}});
}

// Blocks until one of `stop_signals` arrives or the idle timeout expires, and
// returns the cause.
const char* WaitForShutdown(const sigset_t& stop_signals,
                            const Services& services) {
  IdleMonitor monitor(services.settings.idle_timeout, services.clock);
  while (true) {
    const IdleMonitor::Decision decision =
        monitor.Check(std::min(services.admission.GetIdleDuration(),
                               services.store.GetIdleDuration()));
    if (decision.should_exit) return "idle";
    if (decision.should_trim_heap) malloc_trim(0);
    const timespec timeout = absl::ToTimespec(decision.next_check_delay);
    if (sigtimedwait(&stop_signals, nullptr, &timeout) > 0) return "signal";
  }
}

// Cancels the calls that are still running after kGracePeriod. Exits the
// process if they do not end within another kGracePeriod.
void ShutDownServer(grpc::Server& server, RpcService& service,
                    const Listeners& listeners) {
  server.GetHealthCheckService()->Shutdown();
  const auto shutdown = std::async(std::launch::async, [&] {
    // Unlike a time point, a GPR_TIMESPAN does not depend on the wall clock.
    server.Shutdown(gpr_timespec{.tv_sec = 0,
                                 .tv_nsec = kGracePeriod.count(),
                                 .clock_type = GPR_TIMESPAN});
    service.WaitForCalls();
  });
  // Shutdown() can block for a long time on stalled clients. Exiting is safe:
  // importers terminate with their parent, and there is no other state to save.
  if (shutdown.wait_for(2 * kGracePeriod) == std::future_status::timeout) {
    listeners.RemoveRelayLinks();
    _exit(0);
  }
}

}  // namespace

absl::Status RunDaemon(Settings settings) {
  const sigset_t stop_signals = ConfigureSignals();
  umask(S_IRWXG | S_IRWXO);  // Creates the socket with owner-only access.

  // Never paired with grpc_shutdown(), which can wait 10 s for a poller.
  grpc_init();

  RETURN_IF_ERROR(Listeners::ValidateSettings(settings));
  ASSIGN_OR_RETURN(const ConfinedDirectory root,
                   ConfinedDirectory::OpenRoot(settings.root));
  settings.root = root.real_path();
  Services services(settings, root, GetSystemClock());
  RETURN_IF_ERROR(services.access.ValidateFiles());
  if (!settings.audit_log_path.empty()) {
    RETURN_IF_ERROR(LogAudit(settings.audit_log_path, "started", {}));
  }

  int metrics_port = 0;
  std::shared_ptr<void> metrics_server;
  if (!settings.metrics_address.empty()) {
    const auto collect_samples = [&services] {
      return CollectMetrics(services);
    };
    ASSIGN_OR_RETURN(
        metrics_server,
        ServeMetrics(settings.metrics_address, collect_samples, metrics_port));
  }

  EnableHealthAndReflection();
  grpc::ServerBuilder builder;
  Listeners listeners;
  RETURN_IF_ERROR(listeners.AddListeningPorts(builder, services));
  SetServerLimits(builder);
  RaiseDescriptorLimit();
  const std::unique_ptr<RpcService> service =
      RpcService::Register(builder, services);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::UnavailableError(
        "cannot listen on " +
        absl::StrJoin(settings.listen_addresses, " and ") +
        "; choose a free address with --listen");
  }
  service->Start();
  server->GetHealthCheckService()->SetServingStatus("traceq.v1.TraceService",
                                                    true);
  LogServing(settings, listeners, metrics_port);

  const char* cause = WaitForShutdown(stop_signals, services);
  LogInfo("stopping", {{"cause", cause}});
  ShutDownServer(*server, *service, listeners);
  return absl::OkStatus();
}

}  // namespace traceq::server
