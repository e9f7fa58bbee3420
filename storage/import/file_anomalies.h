// Formats the examples of anomalies that concern an archive's files.

#ifndef STORAGE_IMPORT_FILE_ANOMALIES_H_
#define STORAGE_IMPORT_FILE_ANOMALIES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/base/file.h"
#include "storage/model/anomalies.h"

namespace traceq {

// Returns "<file_name> at byte <offset>".
std::string FormatFileOffset(absl::string_view file_name, uint64_t offset);

// Adds `count` occurrences of `anomaly` with the example "<position>: <cause>;
// <remedy>". `position` starts with a file name. The remedy depends on
// `anomaly`.
void ReportFileAnomaly(Anomalies& anomalies, Anomaly anomaly,
                       absl::string_view position, absl::string_view cause,
                       uint64_t count = 1);

// Adds `anomaly` for an I/O `error`, whose message must name the file.
void ReportFileError(Anomalies& anomalies, Anomaly anomaly,
                     const absl::Status& error);

// Returns the value of `file`. If it is an error, reports kFileMissing and
// returns nullopt.
std::optional<File> GetFileOrReportMissing(absl::StatusOr<File> file,
                                           Anomalies& anomalies);

}  // namespace traceq

#endif  // STORAGE_IMPORT_FILE_ANOMALIES_H_
