#include "server/store/catalog_walker.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/status/statusor.h"
#include "storage/base/status_macros.h"
#include "storage/model/definitions.h"

namespace traceq::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxListingPageBytes = 1 << 20;
// The cost of opening a candidate, in directory entries read.
constexpr size_t kEntriesPerOpen = 10;
constexpr size_t kMaxDirectoryDepth = 64;

absl::StatusOr<ConfinedDirectory> OpenGrant(const AccessScope& scope,
                                            const fs::path& path) {
  ASSIGN_OR_RETURN(const ConfinedDirectory root, scope.GetConfinedRoot(path));
  return root.OpenSubdirectory(scope.ToRelativePath(path));
}

}  // namespace

bool CatalogWalker::VisitDirectory(const ConfinedDirectory& directory,
                                   std::span<const std::string> resume_path) {
  const bool is_resuming = !resume_path.empty();
  const CandidateCache::Listing listing =
      candidate_cache_.List(directory, /*allow_stale=*/is_resuming);
  visited_entry_count_ += listing.read_entry_count;

  const std::string first_name = is_resuming ? resume_path.front() : "";
  const auto first = std::ranges::lower_bound(*listing.candidates, first_name,
                                              {}, &Archive::Candidate::name);
  for (const Archive::Candidate& candidate :
       std::ranges::subrange(first, listing.candidates->end())) {
    current_path_.push_back(candidate.name);
    if (IsPageFull()) return false;
    std::span<const std::string> remaining_path;
    if (is_resuming && candidate.name == first_name) {
      remaining_path = resume_path.subspan(1);
    } else {
      has_advanced_ = true;
    }
    if (!VisitCandidate(directory, candidate, remaining_path)) return false;
    current_path_.pop_back();
  }
  return true;
}

bool CatalogWalker::VisitGrants(const AccessScope& scope,
                                const fs::path& directory,
                                std::span<const std::string> resume_path) {
  for (const fs::path& grant : scope.ListGrantsUnder(directory)) {
    current_path_.assign(grant.begin(), grant.end());
    std::span<const std::string> remaining_path;
    if (std::ranges::starts_with(resume_path, current_path_)) {
      remaining_path = resume_path.subspan(current_path_.size());
    } else if (std::ranges::lexicographical_compare(current_path_,
                                                    resume_path)) {
      continue;  // An earlier page has listed this grant.
    }
    const absl::StatusOr<ConfinedDirectory> granted_directory =
        OpenGrant(scope, directory / grant);
    if (!granted_directory.ok()) continue;
    if (!VisitDirectory(*granted_directory, remaining_path)) return false;
  }
  return true;
}

bool CatalogWalker::IsPageFull() const {
  // Requiring `has_advanced_` guarantees that every page makes progress.
  return page_.traces_size() == limits_.max_traces ||
         page_bytes_ > kMaxListingPageBytes ||
         (visited_entry_count_ > limits_.max_entries && has_advanced_);
}

bool CatalogWalker::VisitCandidate(const ConfinedDirectory& directory,
                                   const Archive::Candidate& candidate,
                                   std::span<const std::string> resume_path) {
  visited_entry_count_ += kEntriesPerOpen;
  const bool is_subdirectory = candidate.format == nullptr;
  if (!is_subdirectory) {
    const std::optional<Archive> archive =
        Archive::ValidateCandidate(directory, candidate);
    if (archive.has_value()) AddTrace(*archive);
    return true;
  }
  if (current_path_.size() >= kMaxDirectoryDepth) return true;
  const absl::StatusOr<ConfinedDirectory> subdirectory =
      directory.OpenSubdirectory(candidate.name);
  if (!subdirectory.ok()) return true;
  return VisitDirectory(*subdirectory, resume_path);
}

void CatalogWalker::AddTrace(const Archive& archive) {
  v1::TraceEntry& entry = *page_.add_traces();
  entry.set_trace(ToUtf8(archive.name()));
  entry.set_format(std::string(archive.format()));
  entry.set_state(store_.GetIndexState(archive));
  page_bytes_ += entry.trace().size();
}

}  // namespace traceq::server
