#ifndef STORAGE_IMPORT_CSV_TIME_FORMAT_H_
#define STORAGE_IMPORT_CSV_TIME_FORMAT_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/import/csv/layout.h"

namespace traceq::csv {

// How the time column of a sensor log is written: as dates, or as numbers with
// a unit.
struct TimeFormat {
  // Infers the format from `row`, the first data row. Fails if its time is
  // ambiguous.
  static absl::StatusOr<TimeFormat> Detect(const Layout& layout,
                                           const CsvRow& row);

  // Returns the time of `row` in nanoseconds, or nullopt if it does not have
  // this format.
  std::optional<int64_t> Parse(const Layout& layout, const CsvRow& row) const;
  // Whether `cell`, which Parse() rejects, is a malformed time rather than
  // text, such as the label of a footer.
  bool ResemblesTime(absl::string_view cell) const;
  // Returns the value of the trace property "clock".
  absl::string_view GetClockName() const;
  bool has_dates() const { return unit_ns == 0; }

  int64_t unit_ns = 0;
  // Whether the times count from the Unix epoch in a known time zone.
  bool is_real_time = false;
};

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_TIME_FORMAT_H_
