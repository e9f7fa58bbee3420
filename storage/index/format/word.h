#ifndef STORAGE_INDEX_FORMAT_WORD_H_
#define STORAGE_INDEX_FORMAT_WORD_H_

#include <cstdint>
#include <span>
#include <type_traits>

namespace traceq {

// A struct that consists only of 64-bit words. Each word is stored as a column.
template <typename T>
concept WordStruct = std::is_trivially_copyable_v<T> && alignof(T) == 8;

// Return the bytes of `structs`, for blocks that store them without encoding.
template <WordStruct T>
std::span<const uint8_t> AsBytes(std::span<const T> structs) {
  return {reinterpret_cast<const uint8_t*>(structs.data()),
          structs.size_bytes()};
}
template <WordStruct T>
std::span<uint8_t> AsWritableBytes(std::span<T> structs) {
  return {reinterpret_cast<uint8_t*>(structs.data()), structs.size_bytes()};
}

// An enum or bool member of a WordStruct. It converts to and from `T`, and
// occupies a whole word, so that the struct has no padding bytes.
template <typename T>
class Word {
 public:
  constexpr Word() = default;
  // NOLINTBEGIN(google-explicit-constructor): a Word<T> stands for a T.
  constexpr Word(T value) : bits_(static_cast<uint64_t>(value)) {}
  constexpr operator T() const { return get(); }
  // NOLINTEND(google-explicit-constructor)

  constexpr T get() const { return static_cast<T>(bits_); }

 private:
  uint64_t bits_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_WORD_H_
