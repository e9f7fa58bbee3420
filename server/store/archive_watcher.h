#ifndef SERVER_STORE_ARCHIVE_WATCHER_H_
#define SERVER_STORE_ARCHIVE_WATCHER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/store/resolved_trace.h"
#include "storage/base/clock.h"
#include "storage/base/confined_directory.h"
#include "storage/base/file_version.h"
#include "storage/base/lru_cache.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// Caches the current version of recently used archives, so that a query does
// not have to stat their files. Polls, because cluster file systems provide no
// change notifications. Thread-safe.
class ArchiveWatcher {
 public:
  static constexpr size_t kMaxWatchedArchives = 256;
  // How long Find() trusts a version after it was last checked.
  static constexpr absl::Duration kTrustInterval = absl::Seconds(2);

  ArchiveWatcher(std::string index_directory, const Clock& clock)
      : index_directory_(std::move(index_directory)), clock_(clock) {}

  // Resolves `path` under `root`. Scans the archive's files only if there is no
  // trusted version or `force_rescan` is true.
  absl::StatusOr<ResolvedTrace> Find(const ConfinedDirectory& root,
                                     const std::string& path,
                                     bool force_rescan);

  // Checks the watched archives and extends the trust in those that are
  // unchanged. Call it several times per kTrustInterval.
  void Poll();

 private:
  // The directory to which the root is confined, and the requested path.
  using Key = std::pair<std::string, std::string>;
  // Changes when the archive is replaced, removed or gains a file. Cheap to
  // compute, but does not detect a write to one of its member files.
  using StatSignature = std::array<FileVersion, 4>;

  // The result of calling stat() on all files of an archive.
  struct Scan {
    ResolvedTrace trace;
    StatSignature stat_signature;
    absl::Duration duration;
    MonotonicTime end_time;
  };

  struct Watch {
    void ReplaceScan(Scan new_scan);

    const ConfinedDirectory root;
    const std::string path;
    // Guarded by `mutex_`.
    Scan scan;
    MonotonicTime trusted_until = {};
    MonotonicTime last_use_time = {};
  };

  static StatSignature ComputeStatSignature(const ConfinedDirectory& root,
                                            const std::string& path,
                                            const ResolvedTrace& trace);
  absl::StatusOr<Scan> ScanArchive(const ConfinedDirectory& root,
                                   const std::string& path) const;
  // Returns false if the archive was replaced or removed.
  bool Revalidate(Watch& watch) ABSL_LOCKS_EXCLUDED(mutex_);

  const std::string index_directory_;
  const Clock& clock_;
  Mutex mutex_;
  // Each entry has size 1. Poll() updates a Watch through its pointer, which
  // does not count as a use.
  LruCache<Key, std::shared_ptr<Watch>> watches_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace traceq::server

#endif  // SERVER_STORE_ARCHIVE_WATCHER_H_
