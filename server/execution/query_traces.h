#ifndef SERVER_EXECUTION_QUERY_TRACES_H_
#define SERVER_EXECUTION_QUERY_TRACES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/execution/trace_source.h"
#include "storage/index/reader/index.h"

namespace traceq::server {

// The traces that a query has opened. They stay open across its restarts, so
// that it continues on the same versions.
class QueryTraces {
 public:
  explicit QueryTraces(TraceSource& source) : source_(source) {}

  // Opens the trace at `path`, unless it is open already.
  absl::StatusOr<const Index*> Open(const std::string& path,
                                    TraceStore::IndexingCallback on_indexing);

  // Identifies the versions of all open traces.
  uint64_t ComputeFingerprint() const;
  // Returns ABORTED unless ComputeFingerprint() equals `expected_fingerprint`.
  absl::Status CheckFingerprint(uint64_t expected_fingerprint) const;

  bool HasDataLoss() const;

  // Discards the corrupt index at `index_path`, and closes all traces.
  void DiscardIndex(const std::string& index_path);

 private:
  struct Entry {
    std::string requested_path;
    OpenTrace trace;
  };

  TraceSource& source_;
  std::vector<Entry> entries_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_QUERY_TRACES_H_
