#include "storage/import/csv/layout.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/wall_time.h"

namespace traceq::csv {
namespace {

constexpr size_t kMaxProbeRows = 200;
constexpr uint64_t kMaxProbeBytes = 1 << 20;

std::vector<std::string> SplitTokens(absl::string_view name) {
  return absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar(" _-./"),
                        absl::SkipEmpty());
}

// How likely a column's name is to denote the sample time, in ascending order.
enum class TimeMatch { kNone, kPossible, kExact };

TimeMatch MatchTimeHeader(const ColumnHeader& column_header) {
  constexpr std::array kTimeNames = {
      "time",  "timestamp", "datetime", "date",    "t",       "ts",
      "epoch", "unixtime",  "unix",     "seconds", "elapsed", "zeit"};
  const std::vector<std::string> tokens = SplitTokens(column_header.name);
  if (tokens.empty()) return TimeMatch::kNone;
  if (std::ranges::contains(kTimeNames, tokens[0])) {
    const bool is_exact = tokens.size() == 1 ||
                          (tokens.size() == 2 && GetTimeUnitNs({tokens[1]}));
    return is_exact ? TimeMatch::kExact : TimeMatch::kPossible;
  }
  const std::string name = absl::AsciiStrToLower(column_header.name);
  if (absl::StrContains(name, "time") || absl::StrContains(name, "date")) {
    return TimeMatch::kPossible;
  }
  return TimeMatch::kNone;
}

bool HasNumericPrefix(absl::string_view cell) {
  cell = absl::StripPrefix(absl::StripPrefix(cell, "-"), ".");
  return !cell.empty() && absl::ascii_isdigit(cell[0]);
}

std::string ParseUnit(absl::string_view cell) {
  return ColumnHeader::Parse(absl::StrCat("[", cell, "]")).unit;
}

bool IsSamplerLogHeader(std::span<const CsvRow> rows) {
  return rows[0][0] == "record" && rows[0][1] == "time_ns" &&
         (rows.size() == 1 || rows[1][0] == "version");
}

// Whether `row`, which follows the candidate header, lists the columns' units.
bool IsUnitRow(const CsvRow& row, size_t time_column, TimeMatch time_match) {
  if (std::ranges::any_of(row.cells, HasNumericPrefix)) return false;
  if (GetTimeUnitNs({"", ParseUnit(row[time_column])})) return true;
  // If the candidate is a title, `row` may be the real header.
  const auto is_time_header = [](const std::string& cell) {
    return MatchTimeHeader(ColumnHeader::Parse(cell)) != TimeMatch::kNone;
  };
  return time_match == TimeMatch::kExact &&
         std::ranges::none_of(row.cells, is_time_header);
}

void ApplyUnitRow(const CsvRow& row, std::span<ColumnHeader> column_headers) {
  for (size_t column = 0; column < column_headers.size(); ++column) {
    std::string unit = ParseUnit(row[column]);
    if (!unit.empty() && unit != "-") {
      column_headers[column].unit = std::move(unit);
    }
  }
}

std::optional<size_t> FindDateCell(const CsvRow& row) {
  for (size_t column = 0; column < row.cells.size(); ++column) {
    if (ParseDate(row[column])) return column;
  }
  return std::nullopt;
}

// Returns the first of `column_count` columns whose cell is a time of day that
// completes the date in `date_column`.
std::optional<size_t> FindTimeOfDayCell(const CsvRow& row, size_t date_column,
                                        size_t column_count) {
  for (size_t column = 0; column < column_count; ++column) {
    if (absl::StrContains(row[column], ':') &&
        ParseDate(absl::StrCat(row[date_column], " ", row[column]))) {
      return column;
    }
  }
  return std::nullopt;
}

// Corrects the time column that the header of `layout` suggests, using the
// first `data_row`. Returns false if there is no time column.
bool ResolveTimeColumns(const CsvRow& data_row, TimeMatch time_match,
                        Layout& layout) {
  const size_t column_count = layout.column_headers.size();
  const std::optional<size_t> date_column = FindDateCell(data_row);
  if (date_column && *date_column < column_count &&
      time_match != TimeMatch::kExact) {
    layout.time_column = *date_column;
  } else if (time_match == TimeMatch::kNone) {
    return false;
  }
  if (HasNumericPrefix(layout.header[layout.time_column]) ||
      !HasNumericPrefix(data_row[layout.time_column])) {
    return false;
  }
  if (!date_column) return true;
  const std::optional<size_t> time_of_day_column =
      FindTimeOfDayCell(data_row, *date_column, column_count);
  if (time_of_day_column) {
    layout.date_column = date_column;
    layout.time_column = *time_of_day_column;
  }
  return true;
}

// Returns the layout that has rows[0] as its header, or nullopt if that row is
// not a header with a time column.
std::optional<Layout> TryParseHeader(char delimiter,
                                     std::span<const CsvRow> rows) {
  if (rows[0].cells.size() < 2) return std::nullopt;
  Layout layout;
  layout.delimiter = delimiter;
  layout.header = rows[0];
  layout.is_sampler_log = IsSamplerLogHeader(rows);
  if (layout.is_sampler_log) return layout;

  for (const std::string& cell : layout.header.cells) {
    layout.column_headers.push_back(ColumnHeader::Parse(cell));
  }
  const auto time_header =
      std::ranges::max_element(layout.column_headers, {}, MatchTimeHeader);
  const TimeMatch time_match = MatchTimeHeader(*time_header);
  layout.time_column = time_header - layout.column_headers.begin();
  if (rows.size() == 1) {
    if (time_match != TimeMatch::kExact) return std::nullopt;
    layout.first_data_line = layout.header.line + 1;
    return layout;
  }

  const bool has_unit_row =
      rows.size() > 2 && IsUnitRow(rows[1], layout.time_column, time_match);
  if (has_unit_row) ApplyUnitRow(rows[1], layout.column_headers);
  const CsvRow& data_row = rows[has_unit_row ? 2 : 1];
  layout.first_data_line = data_row.line;
  if (!ResolveTimeColumns(data_row, time_match, layout)) return std::nullopt;
  return layout;
}

// Returns the layout of the first header near the start of `file`.
std::optional<Layout> DetectWithDelimiter(const RandomAccessFile& file,
                                          char delimiter) {
  std::vector<CsvRow> rows;
  const auto collect_row = [&](const CsvRow& row) {
    rows.push_back(row);
    if (rows.size() == kMaxProbeRows) return absl::CancelledError();
    return absl::OkStatus();
  };
  // The rows before an error suffice.
  ForEachRow(file, {delimiter, kMaxProbeBytes}, collect_row).IgnoreError();
  for (size_t i = 0; i < rows.size(); ++i) {
    std::optional<Layout> layout =
        TryParseHeader(delimiter, std::span(rows).subspan(i));
    if (layout) return layout;
  }
  return std::nullopt;
}

}  // namespace

ColumnHeader ColumnHeader::Parse(absl::string_view cell) {
  cell = absl::StripAsciiWhitespace(absl::StripPrefix(cell, "#"));
  if (cell.empty() || (cell.back() != ']' && cell.back() != ')')) {
    return {std::string(cell)};
  }
  const size_t open_bracket = cell.rfind(cell.back() == ']' ? '[' : '(');
  if (open_bracket == absl::string_view::npos) return {std::string(cell)};
  absl::string_view unit = cell.substr(open_bracket + 1);
  while (!unit.empty() && (unit.back() == ']' || unit.back() == ')')) {
    unit.remove_suffix(1);
  }
  return {std::string(absl::StripAsciiWhitespace(cell.substr(0, open_bracket))),
          std::string(absl::StripPrefix(unit, "("))};
}

std::optional<int64_t> GetTimeUnitNs(const ColumnHeader& column_header) {
  constexpr auto kUnits = std::to_array<std::pair<absl::string_view, int64_t>>(
      {{"ns", 1},
       {"nsec", 1},
       {"nanoseconds", 1},
       {"us", 1000},
       {"µs", 1000},
       {"usec", 1000},
       {"microseconds", 1000},
       {"ms", 1'000'000},
       {"msec", 1'000'000},
       {"millis", 1'000'000},
       {"milliseconds", 1'000'000},
       {"s", kNanosPerSecond},
       {"sec", kNanosPerSecond},
       {"secs", kNanosPerSecond},
       {"seconds", kNanosPerSecond},
       {"min", 60 * kNanosPerSecond},
       {"minutes", 60 * kNanosPerSecond},
       {"h", 3600 * kNanosPerSecond},
       {"hours", 3600 * kNanosPerSecond}});
  const std::vector<std::string> tokens =
      SplitTokens(absl::StrCat(column_header.name, " ", column_header.unit));
  for (const auto& [name, nanoseconds] : kUnits) {
    if (!tokens.empty() && tokens.back() == name) return nanoseconds;
  }
  return std::nullopt;
}

std::optional<Layout> Layout::Detect(const RandomAccessFile& file) {
  std::optional<Layout> best_layout;
  for (const char delimiter : {',', ';', '\t'}) {
    std::optional<Layout> layout = DetectWithDelimiter(file, delimiter);
    if (!layout) continue;
    if (!best_layout ||
        layout->header.cells.size() > best_layout->header.cells.size()) {
      best_layout = std::move(layout);
    }
  }
  return best_layout;
}

std::string Layout::GetTimeText(const CsvRow& row) const {
  if (!date_column) return std::string(row[time_column]);
  return absl::StrCat(row[*date_column], " ", row[time_column]);
}

}  // namespace traceq::csv
