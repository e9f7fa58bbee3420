#include "client/cli/output/labels.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace traceq::cli {

std::string GetNameOrId(const client::Record& record, absl::string_view field) {
  std::string name = record.Text(field);
  return name.empty() ? absl::StrCat("#", record[field]) : name;
}

double GetElapsedSeconds(const client::Record& record, uint64_t ticks) {
  const v1::TraceSummary& trace = record.schema->header().trace();
  const double offset_ticks = ticks < trace.begin()
                                  ? -static_cast<double>(trace.begin() - ticks)
                                  : static_cast<double>(ticks - trace.begin());
  return offset_ticks / static_cast<double>(trace.ticks_per_second());
}

std::string FormatMetricTitle(const client::Record& metric,
                              absl::string_view unit_suffix) {
  const auto exponent = static_cast<int64_t>(metric["exponent"]);
  std::string unit;
  if (exponent != 0) {
    const int base = metric.Text("base") == "binary" ? 2 : 10;
    unit = absl::StrCat(base, "^", exponent, " ");
  }
  absl::StrAppend(&unit, metric.Text("unit"), unit_suffix);
  absl::StripAsciiWhitespace(&unit);
  if (unit.empty()) return metric.Text("name");
  return absl::StrCat(metric.Text("name"), " [", unit, "]");
}

}  // namespace traceq::cli
