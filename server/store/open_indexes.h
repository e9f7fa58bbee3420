#ifndef SERVER_STORE_OPEN_INDEXES_H_
#define SERVER_STORE_OPEN_INDEXES_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/metrics.h"
#include "server/runtime/settings.h"
#include "server/store/resolved_trace.h"
#include "storage/base/clock.h"
#include "storage/base/lru_cache.h"
#include "storage/base/mutex.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/reader/block_cache.h"
#include "storage/index/reader/index.h"

namespace traceq::server {

// An LRU cache of open indexes. An index is idle if no caller holds it, and
// only idle indexes are evicted, from memory or from the index directory.
// Thread-safe.
class OpenIndexes {
 public:
  static constexpr size_t kMaxIdleIndexes = 64;
  static constexpr absl::Duration kIdleTimeout = absl::Minutes(10);

  // Tests pass `wrap_file` to inject faults into the index files.
  OpenIndexes(const Settings& settings, const Clock& clock,
              FileWrapper wrap_file = nullptr)
      : settings_(settings),
        clock_(clock),
        wrap_file_(std::move(wrap_file)),
        block_cache_(settings.memory_bytes / 5) {}

  // Returns the index of `trace`, opening it if necessary, or null if there is
  // no usable one. Returns RESOURCE_EXHAUSTED if it does not fit in a quarter
  // of `settings.memory_bytes`, together with the indexes in use.
  absl::StatusOr<std::shared_ptr<const Index>> Find(const ResolvedTrace& trace);

  // Evicts the corrupt `index` and deletes its file at `path`.
  void Discard(const std::string& path, const Index& index);

  // Closes the indexes beyond kMaxIdleIndexes or kIdleTimeout. Then deletes the
  // least recently used index files until the directory is within
  // `settings.max_index_bytes`. Never deletes the most recently used one.
  void EvictIndexes();

  std::vector<MetricSample> CollectMetrics() const;

 private:
  struct OpenIndex {
    bool is_idle() const { return index.use_count() == 1; }

    std::shared_ptr<const Index> index;
    MonotonicTime last_use_time;
  };
  // Keyed by index path, and sized by memory usage.
  using Cache = LruCache<std::string, OpenIndex>;

  std::shared_ptr<const Index> FindOpenIndex(const ResolvedTrace& trace);
  // Closes idle indexes until the index of `trace`, of `bytes`, fits.
  absl::Status EnsureCapacity(const ResolvedTrace& trace, uint64_t bytes);
  // Closes the least recently used idle indexes until at most `max_idle_count`
  // are idle, and all open indexes use at most `max_bytes`.
  void CloseIdleIndexes(size_t max_idle_count, uint64_t max_bytes)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Stores `use_time` in the file's timestamp, which orders the index directory
  // for all daemons that share it.
  void PersistUseTime(const std::string& path, MonotonicTime use_time) const;
  void TrimIndexDirectory();
  // Returns false if the index at `path` is in use.
  bool CloseUnlessInUse(const std::string& path);

  const Settings& settings_;
  const Clock& clock_;
  const FileWrapper wrap_file_;
  BlockCache block_cache_;
  std::atomic<uint64_t> directory_bytes_ = 0;
  // Serializes opening, so that concurrent callers do not each load a copy of
  // the same index.
  Mutex open_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  Cache indexes_ ABSL_GUARDED_BY(mutex_);
  // EvictIndexes() has persisted all uses before this time.
  MonotonicTime last_persist_time_ ABSL_GUARDED_BY(mutex_) =
      MonotonicTime::InfinitePast();
};

}  // namespace traceq::server

#endif  // SERVER_STORE_OPEN_INDEXES_H_
