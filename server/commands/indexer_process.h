// Process-wide resource limits and signal handlers of `traceqd index`. Each way
// in which they end the process removes its temporary file first.

#ifndef SERVER_COMMANDS_INDEXER_PROCESS_H_
#define SERVER_COMMANDS_INDEXER_PROCESS_H_

#include <cstdint>
#include <string>

namespace traceq::server {

// Removes the file at `temporary_path` and exits when the process receives a
// termination signal.
void InstallCleanupHandlers(std::string temporary_path);

struct IndexerLimits {
  uint64_t memory_bytes = 0;
  int thread_count = 0;
  uint64_t cpu_seconds = 0;

  // When a limit is exceeded, the process writes its message to
  // `error_descriptor` and exits with status 1.
  int error_descriptor = -1;
  std::string memory_limit_message;
  std::string cpu_limit_message;
};

void SetResourceLimits(IndexerLimits limits);

}  // namespace traceq::server

#endif  // SERVER_COMMANDS_INDEXER_PROCESS_H_
