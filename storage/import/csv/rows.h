#ifndef STORAGE_IMPORT_CSV_ROWS_H_
#define STORAGE_IMPORT_CSV_ROWS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "storage/base/random_access_file.h"

namespace traceq::csv {

struct CsvRow {
  // Returns an empty string if `column` is past the end of the row.
  absl::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : absl::string_view();
  }

  uint64_t line = 0;  // The 1-based line number at which the row starts.
  // Whitespace is trimmed, and trailing empty cells are removed.
  std::vector<std::string> cells = {};
  bool has_newline = true;
};

struct RowOptions {
  char delimiter = ',';
  uint64_t max_bytes = ~uint64_t{0};
  // Optional. Called with the byte count of each read; returning false stops
  // reading.
  std::function<bool(uint64_t)> on_progress = nullptr;
};

// Calls `visit` for each non-empty row of `file`. Stops at the first error and
// returns it.
absl::Status ForEachRow(const RandomAccessFile& file, const RowOptions& options,
                        absl::FunctionRef<absl::Status(const CsvRow&)> visit);

// Returns FAILED_PRECONDITION with the message "line <line>: <detail>".
absl::Status CreateLineError(uint64_t line, absl::string_view detail);
// Returns `cell` quoted and truncated for use in an error message.
std::string QuoteCell(absl::string_view cell);

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_ROWS_H_
