#ifndef SERVER_STORE_CANDIDATE_CACHE_H_
#define SERVER_STORE_CANDIDATE_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "storage/base/clock.h"
#include "storage/base/confined_directory.h"
#include "storage/base/file_version.h"
#include "storage/base/lru_cache.h"
#include "storage/base/mutex.h"
#include "storage/import/archive.h"

namespace traceq::server {

// Lists the archive candidates in directories. Caches those of large
// directories, so that each is read once for all pages of a listing.
// Thread-safe.
class CandidateCache {
 public:
  static constexpr size_t kMinEntriesToCache = 2000;
  static constexpr absl::Duration kTimeToLive = absl::Minutes(10);

  using CandidateList = std::vector<Archive::Candidate>;
  struct Listing {
    std::shared_ptr<const CandidateList> candidates;  // Sorted by name.
    size_t read_entry_count = 0;                      // 0 for a cache hit.
  };

  // The most recent listing is kept even if it exceeds `max_bytes`.
  CandidateCache(uint64_t max_bytes, const Clock& clock)
      : max_bytes_(max_bytes), clock_(clock) {}

  // With `allow_stale`, returns a cached listing even if `directory` has
  // changed since. An unreadable directory has no candidates.
  Listing List(const ConfinedDirectory& directory, bool allow_stale);

 private:
  // The boundary to which a directory is confined, and its real path.
  using Key = std::pair<std::string, std::string>;
  struct CacheEntry {
    std::shared_ptr<const CandidateList> candidates;
    FileVersion version;
    MonotonicTime expiry_time;
  };

  const uint64_t max_bytes_;
  const Clock& clock_;
  Mutex mutex_;
  LruCache<Key, CacheEntry> cache_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace traceq::server

#endif  // SERVER_STORE_CANDIDATE_CACHE_H_
