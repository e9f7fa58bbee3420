#ifndef SERVER_STORE_CATALOG_H_
#define SERVER_STORE_CATALOG_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "server/auth/access_scope.h"
#include "server/store/candidate_cache.h"
#include "server/store/trace_store.h"
#include "storage/base/clock.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// Lists the traces under the root. Each request traverses only enough
// directories for one page, starting at its page token. Thread-safe.
class Catalog {
 public:
  Catalog(const TraceStore& store, uint64_t memory_bytes, const Clock& clock)
      : store_(store), candidate_cache_(memory_bytes / 16, clock) {}

  absl::StatusOr<v1::ListTracesResponse> List(
      const AccessScope& scope, const v1::ListTracesRequest& request);

  // Returns suggestions of traces with names similar to `path`, for appending
  // to a NOT_FOUND message. Uses a bounded traversal.
  std::string SuggestTraces(const AccessScope& scope, const std::string& path);

 private:
  // Ends the page after `max_entries` directory entries.
  absl::StatusOr<v1::ListTracesResponse> ListPage(
      const AccessScope& scope, const v1::ListTracesRequest& request,
      size_t max_entries);
  // Returns the first page of the nearest ancestor of `path` that can be
  // listed, or an empty page.
  v1::ListTracesResponse ListNearestAncestor(const AccessScope& scope,
                                             std::filesystem::path path);

  const TraceStore& store_;
  CandidateCache candidate_cache_;
};

}  // namespace traceq::server

#endif  // SERVER_STORE_CATALOG_H_
