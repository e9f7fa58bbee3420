#include "server/commands/indexer_process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <new>
#include <utility>

#include "storage/base/posix.h"

namespace traceq::server {
namespace {

// Preformatted for the signal and new handlers, which must not allocate.
struct FatalErrorState {
  std::string temporary_path;
  IndexerLimits limits;
};
FatalErrorState* const kFatalErrorState = new FatalErrorState();

[[noreturn]] void ExitWithError(const std::string& message) {
  unlink(kFatalErrorState->temporary_path.c_str());
  WriteAll(kFatalErrorState->limits.error_descriptor, message);
  _exit(1);
}

[[noreturn]] void ExitOnSignal(int signal_number) {
  unlink(kFatalErrorState->temporary_path.c_str());
  _exit(128 + signal_number);
}

}  // namespace

void InstallCleanupHandlers(std::string temporary_path) {
  kFatalErrorState->temporary_path = std::move(temporary_path);
  for (const int signal_number : {SIGINT, SIGTERM, SIGPIPE}) {
    std::signal(signal_number, ExitOnSignal);
  }
  // Preserves the disposition set by nohup.
  const bool ignores_hangup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!ignores_hangup) std::signal(SIGHUP, ExitOnSignal);
  // Makes a write beyond RLIMIT_FSIZE fail instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // The daemon's children inherit its blocked SIGINT and SIGTERM.
  sigset_t empty_mask;
  sigemptyset(&empty_mask);
  pthread_sigmask(SIG_SETMASK, &empty_mask, nullptr);
}

void SetResourceLimits(IndexerLimits limits) {
  const rlimit cpu_limit = {limits.cpu_seconds, limits.cpu_seconds + 1};
  // RLIMIT_DATA includes thread stacks (8 MiB each), which are mostly
  // untouched.
  const rlim_t max_data_bytes =
      limits.memory_bytes + (static_cast<rlim_t>(limits.thread_count) << 23);
  [[maybe_unused]] const rlimit data_limit = {max_data_bytes, max_data_bytes};

  kFatalErrorState->limits = std::move(limits);
  std::set_new_handler(
      [] { ExitWithError(kFatalErrorState->limits.memory_limit_message); });
  std::signal(SIGXCPU, [](int) {
    ExitWithError(kFatalErrorState->limits.cpu_limit_message);
  });
  setrlimit(RLIMIT_CPU, &cpu_limit);
#ifndef TRACEQ_SANITIZED
  setrlimit(RLIMIT_DATA, &data_limit);
#endif
}

}  // namespace traceq::server
