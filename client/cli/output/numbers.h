// Decimal formatting for the loops that print every record.

#ifndef CLIENT_CLI_OUTPUT_NUMBERS_H_
#define CLIENT_CLI_OUTPUT_NUMBERS_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace traceq::cli {

// The maximum number of bytes that a function in this file writes.
inline constexpr size_t kMaxNumberBytes = 24;

namespace numbers_internal {

// "00", "01", ... "99", concatenated.
inline constexpr auto kDigitPairs = [] {
  std::array<char, 200> pairs = {};
  for (size_t i = 0; i < 100; ++i) {
    pairs[2 * i] = static_cast<char>('0' + i / 10);
    pairs[2 * i + 1] = static_cast<char>('0' + i % 10);
  }
  return pairs;
}();

inline constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

inline size_t CountDigits(uint64_t value) {
  const uint64_t nonzero_value = value | 1;
  // 1233 / 4096 approximates log10(2).
  const size_t estimate = std::bit_width(nonzero_value) * 1233 / 4096;
  return estimate + (nonzero_value >= kPowersOfTen[estimate] ? 1 : 0);
}

// `value` must be less than 100.
inline void WriteTwoDigits(uint32_t value, char* out) {
  std::memcpy(out, &kDigitPairs[size_t{2} * value], 2);
}

// `value` must be less than 10^8. Its halves are converted independently, so
// that the processor can overlap their divisions.
inline void WriteEightDigits(uint32_t value, char* out) {
  const uint32_t high_half = value / 10'000;
  const uint32_t low_half = value % 10'000;
  WriteTwoDigits(high_half / 100, out);
  WriteTwoDigits(high_half % 100, out + 2);
  WriteTwoDigits(low_half / 100, out + 4);
  WriteTwoDigits(low_half % 100, out + 6);
}

}  // namespace numbers_internal

// Writes `value`, which must have at most `digit_count` digits, with leading
// zeros. Like all functions here, it returns the end of the text.
inline char* WritePaddedInteger(uint64_t value, size_t digit_count, char* out) {
  constexpr uint64_t kEightDigitLimit = 100'000'000;
  char* const end = out + digit_count;
  while (digit_count >= 8) {
    digit_count -= 8;
    numbers_internal::WriteEightDigits(value % kEightDigitLimit,
                                       out + digit_count);
    value /= kEightDigitLimit;
  }
  auto leading_value = static_cast<uint32_t>(value);
  while (digit_count >= 2) {
    digit_count -= 2;
    numbers_internal::WriteTwoDigits(leading_value % 100, out + digit_count);
    leading_value /= 100;
  }
  if (digit_count == 1) *out = static_cast<char>('0' + leading_value);
  return end;
}

// Like std::to_chars(), which is slower for long values such as timestamps
// because it counts their digits by division.
inline char* WriteInteger(uint64_t value, char* out) {
  return WritePaddedInteger(value, numbers_internal::CountDigits(value), out);
}

// Writes the fewest significant digits that parse back to the finite `value`.
// Uses scientific notation for magnitudes below 1e-4 and from 1e16 on.
char* WriteShortestFloat(float value, char* out);
char* WriteShortestFloat(double value, char* out);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_NUMBERS_H_
