#ifndef SERVER_EXECUTION_TRACE_SOURCE_H_
#define SERVER_EXECUTION_TRACE_SOURCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/store/trace_store.h"

namespace traceq::server {

// The traces that one call may read.
class TraceSource {
 public:
  virtual ~TraceSource() = default;

  // Blocks while the trace at `path` is being indexed.
  virtual absl::StatusOr<OpenTrace> Open(
      const std::string& path, TraceStore::IndexingCallback on_indexing) = 0;

  // Deletes the corrupt index of `trace`, so that Open() rebuilds it.
  virtual void DiscardIndex(const OpenTrace& trace) = 0;

  // Returns an error if access to an opened trace has been revoked.
  virtual absl::Status RecheckAccess() = 0;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_TRACE_SOURCE_H_
