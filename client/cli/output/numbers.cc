#include "client/cli/output/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace traceq::cli {
namespace {

// Writes the shortest digits of the integer `value`, padded with zeros to its
// length. std::chars_format::fixed would write all of its exact digits.
template <typename Float>
char* WriteRoundedInteger(Float value, char* out) {
  std::array<char, kMaxNumberBytes> text = {};  // Such as "1.25e+08".
  const char* const end = std::to_chars(text.data(), text.data() + text.size(),
                                        value, std::chars_format::scientific)
                              .ptr;
  constexpr int kExponentBytes = 4;
  const int exponent = 10 * (end[-2] - '0') + (end[-1] - '0');
  char* const out_end = std::fill_n(out, exponent + 1, '0');
  const char* const begin = text.data();
  std::remove_copy(begin, end - kExponentBytes, out, '.');
  return out_end;
}

template <typename Float>
char* WriteShortest(Float value, char* out) {
  // Every integer below this limit is representable.
  constexpr auto kExactIntegerLimit =
      static_cast<Float>(uint64_t{1} << std::numeric_limits<Float>::digits);
  char* const buffer_end = out + kMaxNumberBytes;
  if (std::signbit(value)) *out++ = '-';
  const Float magnitude = std::abs(value);
  if (magnitude >= static_cast<Float>(1e16) ||
      (magnitude > 0 && magnitude < static_cast<Float>(1e-4))) {
    return std::to_chars(out, buffer_end, magnitude,
                         std::chars_format::scientific)
        .ptr;
  }
  if (magnitude >= kExactIntegerLimit) {
    return WriteRoundedInteger(magnitude, out);
  }
  const auto integer = static_cast<int64_t>(magnitude);
  if (static_cast<Float>(integer) == magnitude) {
    return WriteInteger(integer, out);
  }
  return std::to_chars(out, buffer_end, magnitude, std::chars_format::fixed)
      .ptr;
}

}  // namespace

char* WriteShortestFloat(float value, char* out) {
  return WriteShortest(value, out);
}

char* WriteShortestFloat(double value, char* out) {
  return WriteShortest(value, out);
}

}  // namespace traceq::cli
