#include "tests/conformance/flat_record.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "storage/model/kinds.h"

namespace traceq::testing {

std::string FlatRecord::ToString() const {
  std::string text = absl::StrCat(kind, " at ", time, " on ", location);
  for (const auto& [name, values] : fields) {
    absl::StrAppend(&text, " ", name, "=");
    // The libraries' 32-bit undefined value is widened to 64 bits in traceq.
    for (const uint64_t value : values) {
      absl::StrAppend(&text, value == UINT32_MAX ? kUndefined : value, ",");
    }
  }
  return text;
}

FlatRecord FlattenRecord(const client::Record& record) {
  const v1::Kind& kind = *record.table->kind;
  FlatRecord flat = {kind.name(), record.time,
                     record.location == wire::kNone ? 0 : record.location};
  for (int f = 0; f < kind.fields_size(); f = wire::NextField(kind, f)) {
    const int element_field_count = wire::NextField(kind, f) - f - 1;
    if (kKinds[kind.number()].fields()[f].derived ||
        (f == wire::AttributesField(kind) && record.List(f).empty())) {
      continue;
    }
    std::vector<uint64_t>& values = flat.fields[kind.fields(f).name()];
    if (element_field_count == 0) {
      values.push_back(record.table->columns[f][record.row]);
      continue;
    }
    for (size_t i = 0; i < record.List(f).size(); ++i) {
      for (int e = 0; e < element_field_count; ++e) {
        values.push_back(record.List(f, e)[i]);
      }
    }
  }
  return flat;
}

std::string DescribeFirstDifference(const std::vector<std::string>& expected,
                                    const std::vector<std::string>& actual) {
  const auto [expected_it, actual_it] = std::ranges::mismatch(expected, actual);
  if (expected_it == expected.end() && actual_it == actual.end()) return "";
  return absl::StrCat(
      "record ", expected_it - expected.begin(), ": expected ",
      expected_it == expected.end() ? "no record" : *expected_it, ", got ",
      actual_it == actual.end() ? "no record" : *actual_it);
}

}  // namespace traceq::testing
