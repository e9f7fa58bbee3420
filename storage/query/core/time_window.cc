#include "storage/query/core/time_window.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// A tick, or kEndOfTime, which is greater than every tick.
using WideTicks = absl::uint128;
constexpr WideTicks kEndOfTime = absl::MakeUint128(1, 0);

struct TimeUnit {
  absl::string_view name;
  uint64_t seconds;
  uint64_t divisor;
};
constexpr auto kTimeUnits = std::to_array<TimeUnit>({{"ns", 1, 1'000'000'000},
                                                     {"us", 1, 1'000'000},
                                                     {"µs", 1, 1'000'000},
                                                     {"μs", 1, 1'000'000},
                                                     {"ms", 1, 1000},
                                                     {"s", 1, 1},
                                                     {"m", 60, 1},
                                                     {"min", 60, 1},
                                                     {"h", 3600, 1}});

// The exact value `numerator` / `denominator`.
struct Fraction {
  WideTicks numerator;
  WideTicks denominator;
};

// Parses digits with an optional decimal point.
std::optional<Fraction> ParseDecimal(absl::string_view text) {
  constexpr size_t kMaxFractionDigits = 18;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('.', 1));
  const auto& [integer_digits, fraction_digits] = parts;
  uint64_t numerator = 0;
  if (fraction_digits.size() > kMaxFractionDigits ||
      !absl::SimpleAtoi(absl::StrCat(integer_digits, fraction_digits),
                        &numerator)) {
    return std::nullopt;
  }
  WideTicks denominator = 1;
  for (size_t i = 0; i < fraction_digits.size(); ++i) denominator *= 10;
  return Fraction{numerator, denominator};
}

// Returns the length of `unit` in ticks, or nullopt if it is not a unit.
std::optional<Fraction> FindUnitTicks(const Index& index,
                                      absl::string_view unit) {
  if (unit == "%") {
    const TimeRange extent = index.extent();
    if (extent.empty()) return Fraction{0, 100};
    return Fraction{WideTicks(extent.last - extent.first) + 1, 100};
  }
  const auto found = std::ranges::find(kTimeUnits, unit, &TimeUnit::name);
  if (found == kTimeUnits.end()) return std::nullopt;
  return Fraction{WideTicks(index.ticks_per_second()) * found->seconds,
                  found->divisor};
}

// Uses integer arithmetic and rounds up, so that an event is in a window if and
// only if its exact real-valued time is.
std::optional<WideTicks> ParseTime(const Index& index, absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::ConsumePrefix(&text, "@")) {
    Ticks tick = 0;
    if (!absl::SimpleAtoi(text, &tick)) return std::nullopt;
    return tick;
  }
  const absl::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = absl::AsciiStrToLower(
      absl::StripAsciiWhitespace(text.substr(digits.size())));
  const std::optional<Fraction> number = ParseDecimal(digits);
  if (!number) return std::nullopt;

  const Ticks origin = index.extent().empty() ? 0 : index.extent().first;
  if (unit.empty() && number->numerator == 0) return origin;
  const std::optional<Fraction> unit_ticks = FindUnitTicks(index, unit);
  if (!unit_ticks) return std::nullopt;
  if (unit_ticks->numerator != 0 &&
      number->numerator > (absl::Uint128Max() >> 1) / unit_ticks->numerator) {
    return kEndOfTime;
  }
  const WideTicks numerator = number->numerator * unit_ticks->numerator;
  const WideTicks denominator = number->denominator * unit_ticks->denominator;
  const WideTicks offset = (numerator + denominator - 1) / denominator;
  return std::min(kEndOfTime, origin + offset);
}

absl::StatusOr<WideTicks> ResolveWideTime(const Index& index,
                                          absl::string_view field,
                                          absl::string_view text) {
  const std::optional<WideTicks> time = ParseTime(index, text);
  if (time) return *time;
  return MakeInvalidValueError(
      field,
      "must be an offset from the start of the trace (1.5s, 20ms, 50%) or a "
      "tick (@N)",
      text);
}

}  // namespace

absl::StatusOr<Ticks> ResolveTime(const Index& index, absl::string_view field,
                                  absl::string_view text) {
  ASSIGN_OR_RETURN(const WideTicks time, ResolveWideTime(index, field, text));
  return static_cast<Ticks>(std::min(time, kEndOfTime - 1));
}

absl::StatusOr<TimeRange> ResolveWindow(const Index& index,
                                        absl::string_view from,
                                        absl::string_view to) {
  WideTicks begin = 0;
  if (!from.empty()) {
    ASSIGN_OR_RETURN(begin, ResolveWideTime(index, "from", from));
  }
  WideTicks end = kEndOfTime;
  if (!to.empty()) {
    ASSIGN_OR_RETURN(end, ResolveWideTime(index, "to", to));
  }
  if (begin > end) {
    return AddRemedy(
        MakeInvalidValueError(
            "to", absl::StrCat("must not be earlier than from (", from, ")"),
            to),
        "swap the two");
  }
  // The conversion below would wrap around for these two empty windows.
  if (end == 0) return TimeRange{1, 0};
  if (begin == kEndOfTime) return TimeRange();
  return TimeRange{static_cast<Ticks>(begin), static_cast<Ticks>(end - 1)};
}

}  // namespace traceq
