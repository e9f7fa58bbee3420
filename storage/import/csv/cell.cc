#include "storage/import/csv/cell.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace traceq::csv {
namespace {

constexpr size_t kGroupDigits = 3;  // Digits between thousands separators.

char GetOtherSeparator(char separator) { return separator == '.' ? ',' : '.'; }

// Whether `separator` splits `digits` into valid thousands groups, as in
// "12,345,678".
bool IsGrouped(absl::string_view digits, char separator) {
  const size_t first_group_size =
      std::min(digits.find(separator), digits.size());
  if (first_group_size == 0 || first_group_size > kGroupDigits ||
      digits[0] == '0') {
    return false;
  }
  // The rest consists of groups that each start with a separator.
  const absl::string_view groups = digits.substr(first_group_size);
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool is_group_start = i % (kGroupDigits + 1) == 0;
    if ((groups[i] == separator) != is_group_start) return false;
  }
  return groups.size() % (kGroupDigits + 1) == 0;
}

bool IsDigitOrSeparator(char c) {
  return absl::ascii_isdigit(c) || c == '.' || c == ',';
}

bool ConsumeMinus(absl::string_view& text) {
  return absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "−");
}

// Consumes a space or an apostrophe if exactly one group of digits follows it.
bool ConsumeGroupSeparator(absl::string_view& text) {
  constexpr auto kSeparators =
      std::to_array<absl::string_view>({" ", "\u00A0", "\u202F", "'", "’"});
  for (const absl::string_view separator : kSeparators) {
    absl::string_view remaining = text;
    if (!absl::ConsumePrefix(&remaining, separator)) continue;
    const size_t digit_count =
        std::ranges::find_if_not(remaining, absl::ascii_isdigit) -
        remaining.begin();
    if (digit_count != kGroupDigits) return false;
    text = remaining;
    return true;
  }
  return false;
}

// Consumes the leading digits, points and commas of `text` and returns them.
// Spaces and apostrophes that group thousands are consumed and dropped.
std::string ConsumeMantissa(absl::string_view& text) {
  std::string digits;
  while (true) {
    const size_t run_length =
        std::ranges::find_if_not(text, IsDigitOrSeparator) - text.begin();
    digits.append(text.data(), run_length);
    text.remove_prefix(run_length);
    if (digits.empty() || text.empty()) return digits;
    if (!ConsumeGroupSeparator(text)) return digits;
  }
}

// Moves a leading exponent, such as "e-3", from `text` to the end of `number`.
// Returns false if there is none.
bool ConsumeExponent(absl::string_view& text, std::string& number) {
  const size_t end =
      std::min(text.size(), text.find_first_not_of("+-0123456789", 1));
  if (end < 2 || absl::ascii_tolower(text[0]) != 'e') return false;
  number.append(text.data(), end);
  text.remove_prefix(end);
  return true;
}

// Fast path for the common cell: digits with an optional minus sign and at most
// one interior point. Returns the number of digits after the point, or nullopt
// if `text` has any other form.
std::optional<size_t> CountFractionDigits(absl::string_view text) {
  absl::ConsumePrefix(&text, "-");
  const char* point = std::ranges::find_if_not(text, absl::ascii_isdigit);
  if (point == text.begin()) return std::nullopt;
  if (point == text.end()) return 0;
  if (*point != '.' || point + 1 == text.end() ||
      !std::ranges::all_of(point + 1, text.end(), absl::ascii_isdigit)) {
    return std::nullopt;
  }
  return text.end() - point - 1;
}

template <typename Number>
std::optional<uint64_t> ParseBits(absl::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return std::bit_cast<uint64_t>(value);
}

// Parses a cell that does not start with a digit: "nan", "inf", a placeholder
// for a missing value, or text.
Cell ParseNonNumeric(absl::string_view text) {
  constexpr std::array kMissingValueTokens = {
      "-",    "--",   "n/a",
      "na",   "#n/a", "[n/a]",
      "null", "none", "[not supported]"};
  double special_value = 0;
  if (absl::SimpleAtod(text, &special_value)) {
    return {Cell::Content::kNumber, std::string(text)};
  }
  if (std::ranges::contains(kMissingValueTokens, absl::AsciiStrToLower(text))) {
    return {Cell::Content::kMissing};
  }
  return {Cell::Content::kText};
}

// Sets the separator members of `cell` from the points and commas in
// `mantissa`. Returns false if they form no valid number.
bool ClassifySeparators(absl::string_view mantissa, bool has_exponent,
                        Cell& cell) {
  const auto tail =
      std::ranges::find_last_if_not(mantissa, absl::ascii_isdigit);
  if (tail.empty()) return true;
  const char last_separator = tail.front();
  const char other_separator = GetOtherSeparator(last_separator);
  const absl::string_view head =
      mantissa.substr(0, mantissa.size() - tail.size());
  const bool has_other_separator = absl::StrContains(head, other_separator);

  if (absl::StrContains(head, last_separator)) {
    // A repeated separator groups thousands, as in "1,234,567".
    cell.definite_separator = other_separator;
    return IsGrouped(mantissa, last_separator) && !has_other_separator;
  }
  if (has_other_separator) {
    // Of two different separators, the last is the decimal one: "1,234.5".
    cell.definite_separator = last_separator;
    return IsGrouped(head, other_separator);
  }
  if (IsGrouped(mantissa, last_separator) && !has_exponent) {
    cell.ambiguous_separator = last_separator;
  } else {
    cell.definite_separator = last_separator;
  }
  return true;
}

}  // namespace

[[gnu::flatten]] Cell Cell::Parse(absl::string_view text) {
  const std::optional<size_t> fraction_digit_count = CountFractionDigits(text);
  if (!fraction_digit_count) return ParseGeneral(text);
  Cell cell = {Content::kNumber, std::string(text)};
  if (*fraction_digit_count == kGroupDigits &&
      IsGrouped(absl::StripPrefix(text, "-"), '.')) {
    cell.ambiguous_separator = '.';
  } else if (*fraction_digit_count > 0) {
    cell.definite_separator = '.';
  }
  return cell;
}

[[gnu::noinline]] Cell Cell::ParseGeneral(absl::string_view text) {
  if (text.empty()) return {Content::kEmpty};
  absl::string_view remaining = text;
  const bool is_negative = ConsumeMinus(remaining);
  if (!is_negative) absl::ConsumePrefix(&remaining, "+");
  const std::string mantissa = ConsumeMantissa(remaining);
  if (std::ranges::none_of(mantissa, absl::ascii_isdigit)) {
    return ParseNonNumeric(text);
  }

  Cell cell = {Content::kNumber};
  if (is_negative) cell.number = "-";
  cell.number += mantissa;
  const bool has_exponent =
      !remaining.empty() && ConsumeExponent(remaining, cell.number);
  // Accounting programs write a trailing minus sign.
  if (ConsumeMinus(remaining)) {
    const bool ends_number = remaining.empty() || remaining.front() == ' ';
    if (is_negative || !ends_number) return {Content::kText};
    cell.number.insert(0, "-");
  }
  if (!remaining.empty()) {
    cell.unit =
        absl::StripAsciiWhitespace(absl::StripPrefix(remaining, "\u00A0"));
    if (std::ranges::any_of(cell.unit, absl::ascii_isdigit)) {
      return {Content::kText};
    }
  }
  if (!ClassifySeparators(mantissa, has_exponent, cell)) {
    return {Content::kText};
  }
  return cell;
}

std::optional<uint64_t> Cell::ToBits(Type type, char decimal_separator) const {
  std::string normalized = number;
  if (decimal_separator != '.' || std::ranges::contains(number, ',')) {
    std::erase(normalized, GetOtherSeparator(decimal_separator));
    std::ranges::replace(normalized, ',', '.');
  }
  if (type == Type::kInt64) return ParseBits<int64_t>(normalized);
  if (type == Type::kUint64) return ParseBits<uint64_t>(normalized);
  if (const std::optional<uint64_t> bits = ParseBits<double>(normalized)) {
    return bits;
  }
  // Falls back for what from_chars rejects, such as "+inf" and values that
  // overflow or underflow a double.
  double value = 0;
  if (!absl::SimpleAtod(normalized, &value)) return std::nullopt;
  return std::bit_cast<uint64_t>(value);
}

}  // namespace traceq::csv
