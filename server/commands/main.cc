#include <malloc.h>

#include <algorithm>
#include <iostream>
#include <string>

#include "absl/synchronization/mutex.h"
#include "server/auth/tokens.h"
#include "server/commands/daemon.h"
#include "server/commands/flags.h"
#include "server/commands/index_command.h"
#include "server/commands/relay.h"
#include "server/runtime/remedies.h"
#include "storage/base/parallel.h"

namespace traceq::server {
namespace {

constexpr int kFailureExitCode = 1;

// Batches are allocated and freed at a high rate. Unless malloc retains the
// freed memory, page faults dominate the run time.
void ConfigureMalloc(const Settings& settings) {
  const int arena_count = 2 * settings.thread_count;
  const auto retained_bytes = static_cast<int>(std::clamp<uint64_t>(
      settings.memory_bytes / 8 / arena_count, 4 << 20, 64 << 20));
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  mallopt(M_MMAP_THRESHOLD, retained_bytes / 2);
  mallopt(M_TRIM_THRESHOLD, retained_bytes);
  mallopt(M_ARENA_MAX, arena_count);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Prints `status` if it is an error, and returns the corresponding exit status.
int ReportExitStatus(const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << "traceqd: " << AddDaemonRemedy(status).message() << '\n';
  return absl::IsInvalidArgument(status) ? kUsageExitCode : kFailureExitCode;
}

int RunCommand(const Invocation& invocation) {
  using Command = Invocation::Command;
  const Settings& settings = invocation.settings;
  if (invocation.exit_status) return *invocation.exit_status;
  if (invocation.command == Command::kRelay) {
    return ReportExitStatus(RunRelay(invocation.socket_path));
  }
  if (invocation.command == Command::kToken) {
    const absl::StatusOr<std::string> token =
        AddToken(settings.tokens_path, invocation.identity);
    if (token.ok()) std::cout << *token << '\n';
    return ReportExitStatus(token.status());
  }
  SetThreadCount(settings.thread_count);
  ConfigureMalloc(settings);
  // gRPC and protobuf use absl::Mutex, and Debian's Abseil is built with
  // lock-order tracking, which is slow.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (invocation.command == Command::kIndex) {
    return RunIndexCommand(settings, invocation.index_options);
  }
  return ReportExitStatus(RunDaemon(settings));
}

}  // namespace
}  // namespace traceq::server

int main(int argc, char** argv) {
  return traceq::server::RunCommand(traceq::server::ParseFlags(argc, argv));
}
