#include "storage/index/reader/block_cache.h"

#include <vector>

namespace traceq {

std::shared_ptr<const void> BlockCache::Find(Key key) {
  const MutexLock lock(mutex_);
  const std::shared_ptr<const void>* value = blocks_.Find(key);
  if (value == nullptr) {
    ++miss_count_;
    return nullptr;
  }
  ++hit_count_;
  return *value;
}

BlockCache::Stats BlockCache::stats() const {
  const MutexLock lock(mutex_);
  return {.bytes = blocks_.total_bytes(),
          .hits = hit_count_,
          .misses = miss_count_};
}

void BlockCache::Insert(Key key, std::shared_ptr<const void> value,
                        size_t bytes) {
  // Declared before the lock, so that blocks are freed after it is released.
  std::vector<std::shared_ptr<const void>> evicted_values;
  const MutexLock lock(mutex_);
  if (blocks_.Find(key) != nullptr) return;
  blocks_.Insert(key, std::move(value), bytes);
  blocks_.EvictTo(capacity_bytes_, [&](const Blocks::Entry& entry) {
    evicted_values.push_back(entry.value);
    return true;
  });
}

}  // namespace traceq
