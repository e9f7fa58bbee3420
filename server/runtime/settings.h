#ifndef SERVER_RUNTIME_SETTINGS_H_
#define SERVER_RUNTIME_SETTINGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace traceq::server {

// The values of the command-line flags. An empty path means that the flag was
// not set.
struct Settings {
  std::string root = {};
  std::string index_directory = {};
  uint64_t max_index_bytes = uint64_t{100} << 30;
  uint64_t memory_bytes = 0;  // For the daemon, and for each importer.
  int thread_count = 1;
  int max_importers = 1;  // Concurrent importer processes.

  std::vector<std::string> listen_addresses = {};
  std::string tokens_path = {};
  std::string grants_path = {};
  std::string tls_cert_path = {};
  std::string tls_key_path = {};
  std::string client_ca_path = {};

  std::string audit_log_path = {};
  std::string metrics_address = {};
  absl::Duration idle_timeout = absl::InfiniteDuration();
};

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_SETTINGS_H_
