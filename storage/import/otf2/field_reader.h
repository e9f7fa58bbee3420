#ifndef STORAGE_IMPORT_OTF2_FIELD_READER_H_
#define STORAGE_IMPORT_OTF2_FIELD_READER_H_

#include <bit>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "storage/model/types.h"

namespace traceq::otf2 {

static_assert(std::endian::native == std::endian::little);

// Every input buffer has this many readable bytes after its end, so that all of
// a record's fixed fields need only one bounds check: FieldReader::ok().
inline constexpr size_t kPaddingBytes = 256;

// Decodes OTF2-encoded values from one record.
class FieldReader {
 public:
  FieldReader(const uint8_t* begin, const uint8_t* end, bool big_endian)
      : next_(begin), end_(end), big_endian_(big_endian) {}

  // Whether every value read so far was well-formed and within the record.
  bool ok() const { return !malformed_ && next_ <= end_; }
  bool at_end() const { return next_ >= end_; }
  void SetMalformed() { malformed_ = true; }

  uint8_t ReadByte() { return *next_++; }

  // Reads an unsigned integer of `byte_count` bytes, in [1, 8].
  uint64_t ReadFixed(unsigned byte_count) {
    uint64_t word;
    std::memcpy(&word, next_, sizeof(word));
    next_ += byte_count;
    const unsigned unused_bits = 64 - 8 * byte_count;
    if (big_endian_) return std::byteswap(word) >> unused_bits;
    return word << unused_bits >> unused_bits;
  }

  // Reads a length byte followed by that many bytes. A length of 0xFF encodes
  // the value with all `bit_count` bits set.
  uint64_t ReadCompressed(unsigned bit_count) {
    const unsigned byte_count = ReadByte();
    if (byte_count - 1 < bit_count / 8) [[likely]] {
      return ReadFixed(byte_count);
    }
    if (byte_count == 0xFF) return ~uint64_t{0} >> (64 - bit_count);
    if (byte_count != 0) SetMalformed();
    return 0;
  }

  // Reads a NUL-terminated string.
  absl::string_view ReadText() {
    const auto* text = reinterpret_cast<const char*>(next_);
    const size_t size = at_end() ? 0 : strnlen(text, end_ - next_);
    next_ += size + 1;
    return {text, size};
  }

  // Reads a value of `type` in the model's representation. Local ids are not
  // mapped to global ids.
  uint64_t ReadValue(Type type) {
    const TypeSpec& spec = GetTypeSpec(type);
    const bool is_fixed_width = spec.bit_width < 32 ||
                                spec.reading == Reading::kFloating ||
                                spec.reading == Reading::kTime;
    uint64_t value = 0;
    if (is_fixed_width) {
      value = ReadFixed(spec.bit_width / 8);
    } else {
      value = ReadCompressed(spec.bit_width);
    }
    const unsigned unused_bits = 64 - spec.bit_width;
    if (spec.reading == Reading::kSigned) {
      return static_cast<int64_t>(value << unused_bits) >> unused_bits;
    }
    const bool is_undefined =
        IsReference(type) && value == kUndefined >> unused_bits;
    return is_undefined ? kUndefined : value;
  }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
  bool big_endian_;
  bool malformed_ = false;
};

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_FIELD_READER_H_
