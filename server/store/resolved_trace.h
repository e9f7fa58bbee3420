#ifndef SERVER_STORE_RESOLVED_TRACE_H_
#define SERVER_STORE_RESOLVED_TRACE_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace traceq::server {

// One version of an archive.
struct ResolvedTrace {
  std::string name = {};  // The anchor's path via the requested path.
  std::string path = {};  // Relative to the root, with symlinks resolved.
  absl::string_view format = {};
  std::string index_path = {};
  uint64_t fingerprint = 0;
};

}  // namespace traceq::server

#endif  // SERVER_STORE_RESOLVED_TRACE_H_
