// The heap memory of containers, excluding what their elements point to.

#ifndef STORAGE_QUERY_CORE_CONTAINER_BYTES_H_
#define STORAGE_QUERY_CORE_CONTAINER_BYTES_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace traceq {

template <typename T>
size_t GetContainerBytes(const std::vector<T>& elements) {
  return elements.capacity() * sizeof(T);
}

// Each slot has one control byte.
template <typename Key, typename Value>
size_t GetContainerBytes(const absl::flat_hash_map<Key, Value>& map) {
  return map.capacity() * (sizeof(std::pair<Key, Value>) + 1);
}

template <typename Key>
size_t GetContainerBytes(const absl::flat_hash_set<Key>& set) {
  return set.capacity() * (sizeof(Key) + 1);
}

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_CONTAINER_BYTES_H_
