// Naming and removal of the files in an index directory. Files whose names do
// not match the index naming scheme are never modified.

#ifndef STORAGE_INDEX_FORMAT_INDEX_DIRECTORY_H_
#define STORAGE_INDEX_FORMAT_INDEX_DIRECTORY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "storage/base/clock.h"

namespace traceq {

// One of the partitions of an archive that are indexed separately.
struct Shard {
  static constexpr uint64_t kMaxCount = 1000;

  uint64_t index = 0;  // Zero-based.
  uint64_t count = 0;  // 0 for an unsharded index.
};

// Returns the path in `directory` of the index for the archive identified by
// `key`.
std::string GetIndexPath(const std::string& directory, const std::string& key);
// Returns the path of `shard` of the index at `path`, or `path` if
// `shard.count` is 0.
std::string GetShardPath(const std::string& path, uint64_t fingerprint,
                         Shard shard);
// Returns the temporary path at which this process writes the file for `path`.
std::string GetTemporaryPath(const std::string& path);

// Removes the shard files of the index at `path`, except those that match both
// `fingerprint` and `shard_count`.
void RemoveOtherShards(const std::string& path, uint64_t fingerprint = 0,
                       uint64_t shard_count = 0);
// Removes the temporary files of exited processes on this host, and those of
// any host that were last modified over 24 hours ago.
void RemoveStaleTemporaryFiles(const std::string& directory,
                               const Clock& clock = GetSystemClock());

// An index with its shards, or shards whose index is not yet published.
struct StoredIndex {
  std::string path;
  uint64_t size_bytes = 0;
  absl::Time last_use_time;
};

// Returns the indexes in `directory`, least recently used first.
std::vector<StoredIndex> ListIndexes(const std::string& directory);
void SetLastUseTime(const std::string& path, absl::Time time);
// Removes the index at `path` and its shards. Returns false if flock() shows
// that a process has it open, or if unlink() fails.
bool RemoveIndexUnlessOpen(const std::string& path);

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_INDEX_DIRECTORY_H_
