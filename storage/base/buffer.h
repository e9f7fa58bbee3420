#ifndef STORAGE_BASE_BUFFER_H_
#define STORAGE_BASE_BUFFER_H_

#include <cstddef>
#include <memory>
#include <vector>

namespace traceq {

// NOLINTBEGIN(readability-identifier-naming): names required by the standard.
template <typename T>
struct UninitializedAllocator : std::allocator<T> {
  template <typename U>
  struct rebind {
    using other = UninitializedAllocator<U>;
  };
  template <typename U>
  void construct(U* /*pointer*/) {}
  template <typename U>
  void construct(U* pointer, const U& value) {
    *pointer = value;
  }
};
// NOLINTEND(readability-identifier-naming)

// A vector of trivial values whose resize() leaves new elements uninitialized,
// for hot loops that overwrite them immediately.
template <typename T>
using Buffer = std::vector<T, UninitializedAllocator<T>>;

// Appends `count` uninitialized elements and returns a pointer to the first.
template <typename T>
T* GrowBuffer(Buffer<T>& buffer, size_t count) {
  buffer.resize(buffer.size() + count);
  return buffer.data() + buffer.size() - count;
}

}  // namespace traceq

#endif  // STORAGE_BASE_BUFFER_H_
