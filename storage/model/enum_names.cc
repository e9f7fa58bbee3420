#include "storage/model/enum_names.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace traceq::enums {

std::vector<std::pair<uint32_t, absl::string_view>> ParseNames(Names names) {
  std::vector<std::pair<uint32_t, absl::string_view>> values;
  uint32_t next_value = 0;
  for (absl::string_view entry :
       absl::StrSplit(names, ' ', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(entry, '=');
    if (uint32_t number = 0; absl::SimpleAtoi(parts.second, &number)) {
      next_value = number;
    }
    values.emplace_back(next_value, parts.first);
    ++next_value;
  }
  return values;
}

std::string GetValueName(Names names, uint64_t value) {
  for (const auto& [number, name] : ParseNames(names)) {
    if (number == value) return std::string(name);
  }
  return absl::StrCat(value);
}

}  // namespace traceq::enums
