#include "server/store/import_report.h"

#include <cstddef>
#include <initializer_list>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "storage/base/error.h"

namespace traceq::server {
namespace {

constexpr absl::string_view kProgressLineType = "progress";
constexpr absl::string_view kErrorLineType = "error";

// A line is its type and its C-escaped fields, separated by tabs.
std::string FormatReportLine(absl::string_view type,
                             std::initializer_list<absl::string_view> fields) {
  std::string line(type);
  for (const absl::string_view field : fields) {
    absl::StrAppend(&line, "\t", absl::CEscape(field));
  }
  return line + '\n';
}

// Returns nullopt unless `line` has this `type` and `field_count` valid fields.
std::optional<std::vector<std::string>> ParseReportLine(absl::string_view line,
                                                        absl::string_view type,
                                                        size_t field_count) {
  const std::vector<absl::string_view> parts = absl::StrSplit(line, '\t');
  if (parts.size() != field_count + 1 || parts[0] != type) return std::nullopt;
  std::vector<std::string> fields(field_count);
  for (size_t i = 0; i < field_count; ++i) {
    if (!absl::CUnescape(parts[i + 1], &fields[i])) return std::nullopt;
  }
  return fields;
}

}  // namespace

std::string FormatProgressLine(ImportProgress progress) {
  return FormatReportLine(
      kProgressLineType,
      {absl::StrCat(progress.done_bytes), absl::StrCat(progress.total_bytes)});
}

std::optional<ImportProgress> ParseProgressLine(absl::string_view line) {
  const auto fields = ParseReportLine(line, kProgressLineType, 2);
  ImportProgress progress;
  if (!fields.has_value() ||
      !absl::SimpleAtoi((*fields)[0], &progress.done_bytes) ||
      !absl::SimpleAtoi((*fields)[1], &progress.total_bytes)) {
    return std::nullopt;
  }
  return progress;
}

std::string FormatErrorLine(const absl::Status& status) {
  const auto [reason, field, value, path] = GetErrorDetails(status);
  return FormatReportLine(kErrorLineType,
                          {absl::StrCat(status.raw_code()), status.message(),
                           reason, field, value, path});
}

std::optional<absl::Status> ParseErrorLine(absl::string_view line) {
  const auto fields = ParseReportLine(line, kErrorLineType, 6);
  int code = 0;
  if (!fields.has_value() || !absl::SimpleAtoi((*fields)[0], &code) ||
      code <= 0) {
    return std::nullopt;
  }
  return AttachDetails({static_cast<absl::StatusCode>(code), (*fields)[1]},
                       {.reason = (*fields)[2],
                        .field = (*fields)[3],
                        .value = (*fields)[4],
                        .path = (*fields)[5]});
}

}  // namespace traceq::server
