#include "server/store/candidate_cache.h"

namespace traceq::server {

CandidateCache::Listing CandidateCache::List(const ConfinedDirectory& directory,
                                             bool allow_stale) {
  const Key key = {directory.boundary(), directory.real_path()};
  const FileVersion version = directory.GetFileVersion(".");
  const MonotonicTime now = clock_.Now();
  {
    const MutexLock lock(mutex_);
    cache_.EraseIf(
        [now](const auto& entry) { return entry.value.expiry_time < now; });
    if (const CacheEntry* cached = cache_.Find(key)) {
      if (allow_stale || cached->version == version) {
        return {.candidates = cached->candidates};
      }
      cache_.Erase(key);
    }
  }

  const std::vector<ConfinedDirectory::Entry> directory_entries =
      directory.List().value_or(std::vector<ConfinedDirectory::Entry>());
  const auto candidates = std::make_shared<const CandidateList>(
      Archive::ListCandidates(directory, directory_entries));
  if (directory_entries.size() >= kMinEntriesToCache) {
    // The factor 2 estimates the heap storage of the names.
    const uint64_t bytes = sizeof(CacheEntry) +
                           2 * sizeof(Archive::Candidate) * candidates->size();
    const MutexLock lock(mutex_);
    cache_.Insert(key, {candidates, version, now + kTimeToLive}, bytes);
    cache_.EvictTo(max_bytes_,
                   [&key](const auto& entry) { return entry.key != key; });
  }
  return {.candidates = candidates,
          .read_entry_count = directory_entries.size()};
}

}  // namespace traceq::server
