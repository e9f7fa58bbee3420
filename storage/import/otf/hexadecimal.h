// Parsers for the numbers of OTF files, which are lowercase hexadecimal.

#ifndef STORAGE_IMPORT_OTF_HEXADECIMAL_H_
#define STORAGE_IMPORT_OTF_HEXADECIMAL_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace traceq::otf {

// Parses lowercase hexadecimal digits into `value` and advances `next`. Returns
// false unless there are 1 to 16 digits.
inline bool ReadHex(const char*& next, uint64_t& value) {
  static constexpr auto kDigits = [] {
    std::array<int8_t, 256> digits = {};
    digits.fill(-1);
    for (int8_t i = 0; i < 16; ++i) {
      digits[static_cast<uint8_t>("0123456789abcdef"[i])] = i;
    }
    return digits;
  }();
  const char* const start = next;
  const char* cursor = next;
  uint64_t result = 0;
  while (true) {
    const int digit = int{kDigits[static_cast<uint8_t>(*cursor)]};
    if (digit < 0) break;
    result = result << 4 | digit;
    ++cursor;
  }
  next = cursor;
  value = result;
  const ptrdiff_t digit_count = cursor - start;
  return digit_count >= 1 && digit_count <= 16;
}

// Like ReadHex(), but faster for long numbers such as timestamps. Eight bytes
// at `next` must be readable.
inline bool ReadLongHex(const char*& next, uint64_t& value) {
  constexpr uint64_t kByteOnes = 0x0101'0101'0101'0101;
  constexpr uint64_t kHighBits = 0x80 * kByteOnes;
  uint64_t word;
  std::memcpy(&word, next, sizeof(word));
  // Sets the high bit of each byte whose low seven bits are at least `c`.
  const auto mask_at_least = [word](uint64_t c) {
    return (word & 0x7F * kByteOnes) + (0x80 - c) * kByteOnes;
  };
  const uint64_t letters = mask_at_least('a') & ~mask_at_least('f' + 1);
  const uint64_t decimal_digits = mask_at_least('0') & ~mask_at_least('9' + 1);
  const uint64_t hex_digits = (letters | decimal_digits) & ~word & kHighBits;
  if (hex_digits != kHighBits) return ReadHex(next, value);

  // Converts each of the eight digits to its value, and packs the values into
  // 32 bits.
  word =
      std::byteswap((word & 0x0F * kByteOnes) + 9 * (letters >> 7 & kByteOnes));
  word = (word | word >> 4) & 0x00FF'00FF'00FF'00FF;
  word = (word | word >> 8) & 0x0000'FFFF'0000'FFFF;
  word = (word | word >> 16) & 0xFFFF'FFFF;
  next += sizeof(word);

  const char* const tail = next;
  ReadHex(next, value);
  const ptrdiff_t tail_digit_count = next - tail;
  if (tail_digit_count > 8) return false;
  value |= word << 4 * tail_digit_count;
  return true;
}

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_HEXADECIMAL_H_
