#include "storage/base/wall_time.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"

namespace traceq {
namespace {

// Keeps the product of a significand and a time unit within 128 bits.
constexpr int kMaxDigits = 24;

// The number significand * 10^exponent.
struct Decimal {
  absl::int128 significand = 0;
  int exponent = 0;
};

// Parses digits with at most one decimal point or comma. Fraction digits after
// the first kMaxDigits digits are ignored.
std::optional<Decimal> ParseFixedPoint(absl::string_view text) {
  Decimal number;
  int digit_count = 0;
  bool is_fraction = false;
  for (const char c : text) {
    if ((c == '.' || c == ',') && !is_fraction) {
      is_fraction = true;
      continue;
    }
    if (!absl::ascii_isdigit(c)) return std::nullopt;
    if (digit_count == kMaxDigits) {
      if (is_fraction) continue;
      return std::nullopt;
    }
    number.significand = 10 * number.significand + (c - '0');
    ++digit_count;
    if (is_fraction) --number.exponent;
  }
  if (digit_count == 0) return std::nullopt;
  return number;
}

// Parses an unsigned number with an optional exponent, such as "1.5e-3".
std::optional<Decimal> ParseDecimal(absl::string_view text) {
  const size_t exponent_index =
      std::ranges::find(text, 'e', absl::ascii_tolower) - text.begin();
  std::optional<Decimal> number =
      ParseFixedPoint(text.substr(0, exponent_index));
  if (!number || exponent_index == text.size()) return number;
  int exponent = 0;
  if (!absl::SimpleAtoi(text.substr(exponent_index + 1), &exponent) ||
      exponent > kMaxDigits || exponent < -kMaxDigits) {
    return std::nullopt;
  }
  number->exponent += exponent;
  return number;
}

// Returns the absl::ParseTime() format of the date at the start of `text`, or
// null if its separators match no supported form.
const char* DetectDateFormat(absl::string_view text) {
  constexpr size_t kDateLength = 10;
  if (text.size() < kDateLength) return nullptr;
  if (text[2] == '.' && text[5] == '.') return "%d.%m.%Y";
  if (text[4] == text[7] && (text[4] == '-' || text[4] == '/')) {
    return "%Y-%m-%d";
  }
  return nullptr;
}

}  // namespace

std::optional<WallTime> ParseDate(absl::string_view text) {
  struct TimeFormat {
    absl::string_view format;
    bool has_zone;
  };
  constexpr auto kTimeFormats = std::to_array<TimeFormat>({
      {" %H:%M:%E*S %Ez", true},
      {" %H:%M:%E*S", false},
      {" %H:%M %Ez", true},
      {" %H:%M", false},
      {"", false},
  });
  const char* const date_format = DetectDateFormat(text);
  if (date_format == nullptr) return std::nullopt;
  const std::string normalized = absl::StrReplaceAll(
      text, {{"/", "-"}, {",", "."}, {"UTC", "Z"}, {"GMT", "Z"}, {"T", " "}});
  for (const auto& [time_format, has_zone] : kTimeFormats) {
    const std::string format = absl::StrCat(date_format, time_format);
    absl::Time time;
    if (!absl::ParseTime(format, normalized, &time, nullptr)) continue;
    const int64_t nanoseconds = absl::ToUnixNanos(time);
    const bool is_saturated =
        nanoseconds == INT64_MAX || nanoseconds == INT64_MIN;
    if (is_saturated) return std::nullopt;
    return WallTime{nanoseconds, has_zone};
  }
  return std::nullopt;
}

std::optional<int64_t> ParseNanoseconds(absl::string_view text,
                                        int64_t unit_nanoseconds) {
  const bool is_negative = absl::ConsumePrefix(&text, "-");
  const std::optional<Decimal> number = ParseDecimal(text);
  if (!number) return std::nullopt;
  auto [value, exponent] = *number;
  // Scaling the unit instead of `value` avoids most 128-bit divisions.
  while (exponent < 0 && unit_nanoseconds % 10 == 0) {
    unit_nanoseconds /= 10;
    ++exponent;
  }
  value *= unit_nanoseconds;
  for (; exponent > 0 && value <= INT64_MAX; --exponent) value *= 10;
  for (; exponent < -1; ++exponent) value /= 10;
  if (exponent == -1) value = (value + 5) / 10;  // Rounds to nearest.
  if (value > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(is_negative ? -value : value);
}

}  // namespace traceq
