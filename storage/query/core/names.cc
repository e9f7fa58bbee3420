#include "storage/query/core/names.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/name_suggester.h"

namespace traceq {
namespace {

absl::Status CreateUnknownDefinitionError(const Definitions& definitions,
                                          Kind kind, absl::string_view name,
                                          absl::string_view field) {
  NameSuggester suggester(name);
  definitions.ForEach(kind, [&](RecordView definition) {
    suggester.AddCandidate(
        definitions.GetName(kKinds[kind].defined_type, definition[0]));
  });
  // The API calls a metric member a metric.
  const absl::string_view noun =
      absl::StripSuffix(kKinds[kind].name, "_member");
  return AttachUnknownName(
      absl::NotFoundError(absl::StrCat("no ", noun, " is named \"", name, "\"",
                                       suggester.FormatSuggestions())),
      field, name);
}

}  // namespace

bool NameMatches(const std::string& pattern, absl::string_view name) {
  const std::string display_name = ToUtf8(name);
  return display_name == pattern ||
         fnmatch(pattern.c_str(), display_name.c_str(), 0) == 0;
}

absl::StatusOr<std::vector<uint64_t>> FindByName(const Definitions& definitions,
                                                 Kind kind,
                                                 const std::string& name,
                                                 absl::string_view field) {
  std::vector<uint64_t> exact_matches;
  std::vector<uint64_t> glob_matches;
  definitions.ForEach(kind, [&](RecordView definition) {
    const uint64_t id = definition[0];
    const std::string definition_name =
        definitions.GetName(kKinds[kind].defined_type, id);
    if (!NameMatches(name, definition_name)) return;
    if (ToUtf8(definition_name) == name) {
      exact_matches.push_back(id);
    } else {
      glob_matches.push_back(id);
    }
  });
  std::vector<uint64_t> ids = std::move(exact_matches);
  if (ids.empty()) ids = std::move(glob_matches);
  if (ids.empty()) {
    return CreateUnknownDefinitionError(definitions, kind, name, field);
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

absl::Status AttachUnknownName(absl::Status status, absl::string_view field,
                               absl::string_view name) {
  return AttachDetails(std::move(status),
                       {.reason = error_reasons::kUnknownName,
                        .field = std::string(field),
                        .value = std::string(name)});
}

}  // namespace traceq
