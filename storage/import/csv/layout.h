// Detects a CSV file's delimiter, header and time column from its first rows.

#ifndef STORAGE_IMPORT_CSV_LAYOUT_H_
#define STORAGE_IMPORT_CSV_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/import/csv/rows.h"

namespace traceq::csv {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

struct ColumnHeader {
  // Splits `cell` into a name and an optional unit, as in "power [W]" or "power
  // (W)".
  static ColumnHeader Parse(absl::string_view cell);

  std::string name;
  std::string unit = {};
};

struct Layout {
  // Returns nullopt if no row near the start of `file` is a header with a time
  // column.
  static std::optional<Layout> Detect(const RandomAccessFile& file);

  // Returns the timestamp text of `row`, prefixed with the date if that has a
  // separate column.
  std::string GetTimeText(const CsvRow& row) const;
  bool IsTimeColumn(size_t column) const {
    return column == time_column || column == date_column;
  }

  char delimiter = ',';
  bool is_sampler_log = false;
  CsvRow header;
  std::vector<ColumnHeader> column_headers;
  uint64_t first_data_line = 0;
  size_t time_column = 0;
  std::optional<size_t> date_column;
};

// Returns the length in nanoseconds of the time unit that `column_header`
// names, or nullopt if it names none.
std::optional<int64_t> GetTimeUnitNs(const ColumnHeader& column_header);

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_LAYOUT_H_
