// Parsers for the date and duration formats of logs and user input.

#ifndef STORAGE_BASE_WALL_TIME_H_
#define STORAGE_BASE_WALL_TIME_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace traceq {

struct WallTime {
  int64_t nanoseconds;  // Since the Unix epoch; UTC if `has_zone` is false.
  bool has_zone;
};

// Parses ISO 8601 and its common year-first variants, or the form 31.12.2026.
// Rejects the ambiguous form 01/02/2026.
std::optional<WallTime> ParseDate(absl::string_view text);

// Parses the decimal number `text` and multiplies it by `unit_nanoseconds` in
// integer arithmetic, so no precision is lost. Returns nullopt if `text` is
// invalid or the result overflows.
std::optional<int64_t> ParseNanoseconds(absl::string_view text,
                                        int64_t unit_nanoseconds);

}  // namespace traceq

#endif  // STORAGE_BASE_WALL_TIME_H_
