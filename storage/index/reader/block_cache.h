#ifndef STORAGE_INDEX_READER_BLOCK_CACHE_H_
#define STORAGE_INDEX_READER_BLOCK_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "storage/base/lru_cache.h"
#include "storage/base/mutex.h"

namespace traceq {

// LRU cache of the decoded blocks of all open indexes, limited to
// `capacity_bytes`. An evicted block stays alive while a reader references it.
// Thread-safe.
class BlockCache {
 public:
  // (cache id of the open index, block offset in that index).
  using Key = std::pair<uint64_t, uint64_t>;

  struct Stats {
    uint64_t bytes = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
  };

  explicit BlockCache(size_t capacity_bytes)
      : capacity_bytes_(capacity_bytes) {}

  size_t capacity_bytes() const { return capacity_bytes_; }

  Stats stats() const;

  // Returns null on a cache miss.
  std::shared_ptr<const void> Find(Key key);
  // Keeps the existing value if `key` is present.
  void Insert(Key key, std::shared_ptr<const void> value, size_t bytes);

 private:
  using Blocks = LruCache<Key, std::shared_ptr<const void>>;

  const size_t capacity_bytes_;
  mutable Mutex mutex_;
  Blocks blocks_ ABSL_GUARDED_BY(mutex_);
  uint64_t hit_count_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t miss_count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_READER_BLOCK_CACHE_H_
