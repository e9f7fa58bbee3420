#ifndef STORAGE_BASE_LRU_CACHE_H_
#define STORAGE_BASE_LRU_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace traceq {

// A map that orders its entries by their last use and tracks their total size.
// The owner decides when to evict. Not thread-safe.
template <typename Key, typename Value>
class LruCache {
 public:
  struct Entry {
    Key key;
    Value value;
    uint64_t bytes;
  };

  size_t size() const { return entries_.size(); }
  uint64_t total_bytes() const { return total_bytes_; }
  // The least recently used entry is first.
  const std::list<Entry>& entries() const { return entries_; }

  // Marks the entry as the most recently used. Null if `key` is absent. The
  // pointer is valid until that entry is removed.
  Value* Find(const Key& key) {
    const auto found = entries_by_key_.find(key);
    if (found == entries_by_key_.end()) return nullptr;
    entries_.splice(entries_.end(), entries_, found->second);
    return &found->second->value;
  }

  // Replaces any entry with the same key.
  Value& Insert(const Key& key, Value value, uint64_t bytes) {
    Erase(key);
    entries_.push_back({key, std::move(value), bytes});
    entries_by_key_.emplace(key, std::prev(entries_.end()));
    total_bytes_ += bytes;
    return entries_.back().value;
  }

  void Erase(const Key& key) {
    const auto found = entries_by_key_.find(key);
    if (found != entries_by_key_.end()) EraseEntry(found->second);
  }

  // Removes every entry for which `should_erase(const Entry&)` is true.
  template <typename Predicate>
  void EraseIf(Predicate should_erase) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto current = entry++;
      if (should_erase(std::as_const(*current))) EraseEntry(current);
    }
  }

  // Removes the least recently used entries until total_bytes() is at most
  // `max_bytes`, skipping those for which `can_evict(const Entry&)` is false.
  // Returns whether that size was reached.
  template <typename Predicate>
  bool EvictTo(uint64_t max_bytes, Predicate can_evict) {
    auto entry = entries_.begin();
    while (total_bytes_ > max_bytes && entry != entries_.end()) {
      const auto current = entry++;
      if (can_evict(std::as_const(*current))) EraseEntry(current);
    }
    return total_bytes_ <= max_bytes;
  }

  void EvictTo(uint64_t max_bytes) {
    EvictTo(max_bytes, [](const Entry&) { return true; });
  }

 private:
  using EntryIterator = std::list<Entry>::iterator;

  void EraseEntry(EntryIterator entry) {
    total_bytes_ -= entry->bytes;
    entries_by_key_.erase(entry->key);
    entries_.erase(entry);
  }

  std::list<Entry> entries_;
  absl::flat_hash_map<Key, EntryIterator> entries_by_key_;
  uint64_t total_bytes_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_BASE_LRU_CACHE_H_
