// The lines that an importer process writes to its stdout for the daemon. Both
// run the same binary, so the format has no version.

#ifndef SERVER_STORE_IMPORT_REPORT_H_
#define SERVER_STORE_IMPORT_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace traceq::server {

// In bytes of the archive.
struct ImportProgress {
  bool operator==(const ImportProgress&) const = default;

  uint64_t done_bytes = 0;
  uint64_t total_bytes = 0;
};

// Each returns one line, including its newline. An error line holds the code,
// the message and the ErrorDetails of `status`.
std::string FormatProgressLine(ImportProgress progress);
std::string FormatErrorLine(const absl::Status& status);

// Each takes a line without its newline, and returns nullopt if it is of
// another type or malformed.
std::optional<ImportProgress> ParseProgressLine(absl::string_view line);
std::optional<absl::Status> ParseErrorLine(absl::string_view line);

}  // namespace traceq::server

#endif  // SERVER_STORE_IMPORT_REPORT_H_
