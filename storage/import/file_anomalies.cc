#include "storage/import/file_anomalies.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

absl::string_view GetAnomalyRemedy(Anomaly anomaly) {
  switch (anomaly) {
    case Anomaly::kFileMissing:
      return "restore the file, or make it readable";
    case Anomaly::kFileCut:
      return "restore the complete file, or wait for its writer to finish";
    case Anomaly::kRecordTooLarge:
      return "write fewer values per record";
    case Anomaly::kUnknownRecord:
      return "a newer traceq may read it";
    case Anomaly::kStrayFile:
      return "remove files that are left from an earlier run";
    case Anomaly::kNoLocalDefinitions:
      return "restore them if the writer created any";
    default:
      return "restore the file from a copy";
  }
}

}  // namespace

std::string FormatFileOffset(absl::string_view file_name, uint64_t offset) {
  return absl::StrCat(file_name, " at byte ", offset);
}

void ReportFileAnomaly(Anomalies& anomalies, Anomaly anomaly,
                       absl::string_view position, absl::string_view cause,
                       uint64_t count) {
  anomalies.Add(
      anomaly,
      absl::StrCat(position, ": ", cause, "; ", GetAnomalyRemedy(anomaly)),
      count);
}

void ReportFileError(Anomalies& anomalies, Anomaly anomaly,
                     const absl::Status& error) {
  anomalies.Add(anomaly,
                absl::StrCat(error.message(), "; ", GetAnomalyRemedy(anomaly)));
}

std::optional<File> GetFileOrReportMissing(absl::StatusOr<File> file,
                                           Anomalies& anomalies) {
  if (file.ok()) return *std::move(file);
  ReportFileError(anomalies, Anomaly::kFileMissing, file.status());
  return std::nullopt;
}

}  // namespace traceq
