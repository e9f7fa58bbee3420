#ifndef STORAGE_IMPORT_CSV_COLUMN_STATS_H_
#define STORAGE_IMPORT_CSV_COLUMN_STATS_H_

#include <cstdint>
#include <span>
#include <string>

#include "storage/import/csv/cell.h"
#include "storage/import/csv/layout.h"
#include "storage/model/types.h"

namespace traceq::csv {

// The first cell that met some condition, stored for error messages. Converts
// to false while unset.
struct ExampleCell {
  explicit operator bool() const { return line != 0; }
  void SetIfEmpty(const CsvRow& row, size_t column) {
    if (line == 0) *this = {row.line, std::string(row[column])};
  }

  uint64_t line = 0;
  std::string text;
};

// What a column's numbers imply if `separator` is their decimal separator.
struct SeparatorStats {
  void Add(const Cell& cell, const CsvRow& row, size_t column);

  char separator = 0;
  // The first number that has `separator` as its Cell::definite_separator, and
  // as its Cell::ambiguous_separator.
  ExampleCell first_definite = {};
  ExampleCell first_ambiguous = {};
  // Whether every number fits the type.
  bool fits_int64 = true;
  bool fits_uint64 = true;
};

// The statistics that the first pass collects for one column.
struct ColumnStats {
  void Add(const CsvRow& row, size_t column);
  // Sets is_key, type and decimal_separator, or fails if the cells are
  // inconsistent or ambiguous. Call it after `all_columns` have seen every row.
  absl::Status InferType(const ColumnHeader& column_header,
                         std::span<const ColumnStats> all_columns);

  ExampleCell first_number;
  ExampleCell first_text;
  SeparatorStats point = {.separator = '.'};
  SeparatorStats comma = {.separator = ','};
  ExampleCell first_unit_mismatch;
  ExampleCell first_unitless;  // The first nonzero number without a unit.
  std::string unit;
  // Whether two consecutive rows with the same time differ in this column.
  bool distinguishes_rows = false;

  // Set by InferType().
  bool is_key = false;
  Type type = Type::kNone;  // kNone unless the column is a metric.
  char decimal_separator = '.';
};

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_COLUMN_STATS_H_
