#include "storage/import/csv/column_stats.h"

#include <algorithm>
#include <array>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/import/csv/cell.h"

namespace traceq::csv {
namespace {

bool IsKeyColumn(const ColumnHeader& column_header) {
  constexpr std::array kKeyNames = {"host",   "hostname", "node", "nodename",
                                    "sensor", "metric",   "name", "device",
                                    "socket", "index",    "rank"};
  return std::ranges::contains(kKeyNames,
                               absl::AsciiStrToLower(column_header.name));
}

// Whether `unit` is only a scale factor. In a column with "900" and "1.5k", the
// first value has a different scale rather than an omitted unit.
bool IsScalePrefix(absl::string_view unit) {
  constexpr std::array kScales = {"n", "u", "µ", "μ",  "m",  "k",  "K",  "M",
                                  "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "%"};
  return std::ranges::contains(kScales, unit);
}

absl::Status MakeCellError(const ColumnHeader& column_header,
                           const ExampleCell& cell, absl::string_view detail) {
  return CreateLineError(
      cell.line, absl::StrCat(QuoteCell(cell.text), " in the column ",
                              QuoteCell(column_header.name), " ", detail));
}

// Fails unless all cells are numbers with one unit and one decimal separator.
absl::Status CheckConsistency(const ColumnHeader& column_header,
                              const ColumnStats& stats) {
  if (stats.first_text) {
    return MakeCellError(
        column_header, stats.first_text,
        "is not a number, but other cells are; correct it or leave it empty");
  }
  if (stats.first_unit_mismatch) {
    return MakeCellError(column_header, stats.first_unit_mismatch,
                         absl::StrCat("does not have the unit ", stats.unit,
                                      " of the preceding cells; use one unit"));
  }
  if (stats.first_unitless && IsScalePrefix(stats.unit) &&
      stats.unit != column_header.unit) {
    return MakeCellError(column_header, stats.first_unitless,
                         absl::StrCat("lacks the suffix ", stats.unit,
                                      " of the other cells; use one unit"));
  }
  const ExampleCell& point_cell = stats.point.first_definite;
  const ExampleCell& comma_cell = stats.comma.first_definite;
  if (point_cell && comma_cell) {
    const ExampleCell& later_cell =
        point_cell.line < comma_cell.line ? comma_cell : point_cell;
    return MakeCellError(column_header, later_cell,
                         "has a different decimal separator than the preceding "
                         "cells; use one separator");
  }
  return absl::OkStatus();
}

// Returns `stats.point` or `stats.comma`.
absl::StatusOr<const SeparatorStats*> ChooseDecimalSeparator(
    const ColumnHeader& column_header, const ColumnStats& stats,
    std::span<const ColumnStats> all_columns) {
  if (stats.point.first_definite) return &stats.point;
  if (stats.comma.first_definite) return &stats.comma;
  // No cell of this column determines the separator, so the other columns do.
  bool has_point = false;
  bool has_comma = false;
  for (const ColumnStats& other : all_columns) {
    if (other.point.first_definite) has_point = true;
    if (other.comma.first_definite) has_comma = true;
  }
  // Only among decimal points does "1,234" certainly group thousands.
  if (has_point && !has_comma) return &stats.point;

  const bool is_comma = has_comma && !has_point;
  const SeparatorStats& thousands = is_comma ? stats.point : stats.comma;
  if (thousands.first_ambiguous) {
    return MakeCellError(
        column_header, thousands.first_ambiguous,
        "is ambiguous: it may have a decimal or a thousands separator; write "
        "numbers with a decimal point and no grouping");
  }
  return is_comma ? &stats.comma : &stats.point;
}

}  // namespace

void SeparatorStats::Add(const Cell& cell, const CsvRow& row, size_t column) {
  if (cell.definite_separator == separator) {
    first_definite.SetIfEmpty(row, column);
  }
  if (cell.ambiguous_separator == separator) {
    first_ambiguous.SetIfEmpty(row, column);
  }
  if (!fits_int64 && !fits_uint64) return;
  if (cell.number[0] == '-') fits_uint64 = false;
  if (cell.ToBits(Type::kInt64, separator)) return;
  fits_int64 = false;
  if (fits_uint64 && !cell.ToBits(Type::kUint64, separator)) {
    fits_uint64 = false;
  }
}

void ColumnStats::Add(const CsvRow& row, size_t column) {
  const Cell cell = Cell::Parse(row[column]);
  if (cell.content == Cell::Content::kText) first_text.SetIfEmpty(row, column);
  if (cell.content != Cell::Content::kNumber) return;
  if (unit.empty()) unit = std::string(cell.unit);
  if (!cell.unit.empty() && cell.unit != unit) {
    first_unit_mismatch.SetIfEmpty(row, column);
  }
  if (!first_unitless && cell.unit.empty() &&
      cell.number.find_first_of("123456789") != std::string::npos) {
    first_unitless.SetIfEmpty(row, column);
  }
  first_number.SetIfEmpty(row, column);
  point.Add(cell, row, column);
  comma.Add(cell, row, column);
}

absl::Status ColumnStats::InferType(const ColumnHeader& column_header,
                                    std::span<const ColumnStats> all_columns) {
  const bool has_only_text = first_text && !first_number;
  const bool is_unused = column_header.name.empty() && !first_number;
  is_key = IsKeyColumn(column_header) || (has_only_text && distinguishes_rows);
  if (is_key || has_only_text || is_unused) return absl::OkStatus();

  RETURN_IF_ERROR(CheckConsistency(column_header, *this));
  ASSIGN_OR_RETURN(const SeparatorStats* const decimal,
                   ChooseDecimalSeparator(column_header, *this, all_columns));
  decimal_separator = decimal->separator;
  if (first_number && decimal->fits_int64) {
    type = Type::kInt64;
  } else if (first_number && decimal->fits_uint64) {
    type = Type::kUint64;
  } else {
    type = Type::kDouble;
  }
  return absl::OkStatus();
}

}  // namespace traceq::csv
