#ifndef SERVER_STORE_CATALOG_WALKER_H_
#define SERVER_STORE_CATALOG_WALKER_H_

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/auth/access_scope.h"
#include "server/store/candidate_cache.h"
#include "server/store/trace_store.h"
#include "storage/base/confined_directory.h"
#include "storage/import/archive.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// A depth-first traversal that fills one page of a listing. Does not follow
// symlinks to directories, which could form cycles.
class CatalogWalker {
 public:
  struct Limits {
    int max_traces = 0;
    // A page ends after this many directory entries, even if it has no trace.
    size_t max_entries = 0;
  };

  CatalogWalker(const TraceStore& store, CandidateCache& candidate_cache,
                Limits limits)
      : store_(store), candidate_cache_(candidate_cache), limits_(limits) {}

  // Traverses `directory`, starting at the entry whose relative path has the
  // components `resume_path`. Returns false if the page is full; current_path()
  // is then the next entry.
  bool VisitDirectory(const ConfinedDirectory& directory,
                      std::span<const std::string> resume_path);

  // Like VisitDirectory(), for a `directory` that is an ancestor of grants.
  // Visits only the granted subdirectories.
  bool VisitGrants(const AccessScope& scope,
                   const std::filesystem::path& directory,
                   std::span<const std::string> resume_path);

  const std::vector<std::string>& current_path() const { return current_path_; }
  v1::ListTracesResponse TakePage() { return std::move(page_); }

 private:
  bool IsPageFull() const;
  // `resume_path` is relative to `candidate`. Returns false if the page is
  // full.
  bool VisitCandidate(const ConfinedDirectory& directory,
                      const Archive::Candidate& candidate,
                      std::span<const std::string> resume_path);
  void AddTrace(const Archive& archive);

  const TraceStore& store_;
  CandidateCache& candidate_cache_;
  const Limits limits_;
  v1::ListTracesResponse page_;
  size_t page_bytes_ = 0;
  std::vector<std::string> current_path_;
  size_t visited_entry_count_ = 0;
  bool has_advanced_ = false;  // Past the entry at which the page started.
};

}  // namespace traceq::server

#endif  // SERVER_STORE_CATALOG_WALKER_H_
