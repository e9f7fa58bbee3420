#include "storage/import/csv/time_format.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/base/wall_time.h"

namespace traceq::csv {
namespace {

// Times of at least this many seconds (the year 1973) are treated as Unix time.
constexpr int64_t kMinUnixSeconds = 100'000'000;

// Spreadsheet serial dates count days from 1900; this range is the years 2000
// to 2050.
bool IsSpreadsheetDate(int64_t number) {
  return number >= 36'526 && number < 54'789;
}

// Current Unix times have 9 or 10 digits in seconds, and three more digits for
// each finer unit.
int64_t InferUnitNs(int64_t number) {
  int64_t unit_ns = kNanosPerSecond;
  while (number >= 1000 * kMinUnixSeconds && unit_ns > 1) {
    number /= 1000;
    unit_ns /= 1000;
  }
  return unit_ns;
}

}  // namespace

absl::StatusOr<TimeFormat> TimeFormat::Detect(const Layout& layout,
                                              const CsvRow& row) {
  const std::string text = layout.GetTimeText(row);
  const std::optional<WallTime> date = ParseDate(text);
  if (date) return TimeFormat{.unit_ns = 0, .is_real_time = date->has_zone};

  const std::optional<int64_t> number = ParseNanoseconds(text, 1);
  const ColumnHeader& column_header = layout.column_headers[layout.time_column];
  const bool is_date_column =
      absl::StartsWithIgnoreCase(column_header.name, "date");
  if (!number || (is_date_column && *number < kMinUnixSeconds)) {
    return CreateLineError(
        row.line,
        absl::StrCat("the time ", QuoteCell(text),
                     " is ambiguous or incomplete; write it as 2026-03-01 "
                     "12:00:00, as Unix time, or as seconds"));
  }
  const std::optional<int64_t> declared_unit_ns = GetTimeUnitNs(column_header);
  if (!declared_unit_ns && IsSpreadsheetDate(*number)) {
    return CreateLineError(
        row.line,
        absl::StrCat(
            "the time ", QuoteCell(text),
            " may be seconds or a spreadsheet's count of days; name the column "
            "\"time [s]\", or save its dates as 2026-03-01 12:00:00"));
  }
  const int64_t unit_ns = declared_unit_ns.value_or(InferUnitNs(*number));
  const int64_t time_ns = ParseNanoseconds(text, unit_ns).value_or(0);
  return TimeFormat{
      .unit_ns = unit_ns,
      .is_real_time = time_ns >= kMinUnixSeconds * kNanosPerSecond};
}

std::optional<int64_t> TimeFormat::Parse(const Layout& layout,
                                         const CsvRow& row) const {
  if (!has_dates()) return ParseNanoseconds(row[layout.time_column], unit_ns);
  const std::optional<WallTime> date = ParseDate(layout.GetTimeText(row));
  if (!date || date->has_zone != is_real_time) return std::nullopt;
  return date->nanoseconds;
}

bool TimeFormat::ResemblesTime(absl::string_view cell) const {
  const bool is_numeric_token =
      std::ranges::any_of(cell, absl::ascii_isdigit) &&
      !absl::StrContains(cell, ' ');
  return is_numeric_token || (has_dates() && ParseDate(cell));
}

absl::string_view TimeFormat::GetClockName() const {
  if (is_real_time) return "real time";
  return has_dates() ? "dates with no time zone" : "relative";
}

}  // namespace traceq::csv
