#include "client/cli/core/remedies.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "storage/base/error.h"

namespace traceq::cli {
namespace {

// The remedy for an unknown name in `field`.
struct ListingRemedy {
  std::string_view field;
  const char* text;
};

constexpr char kListTracesRemedy[] =
    "`traceq ls` lists the traces under the daemon's root";

constexpr ListingRemedy kListingRemedies[] = {
    {"trace", kListTracesRemedy},
    {"other_trace", kListTracesRemedy},
    {"log", kListTracesRemedy},
    {"folder", kListTracesRemedy},
    {"regions", "`traceq defs --kinds region` lists the regions"},
    {"locations",
     "`traceq defs --kinds location` lists the locations' ids, ranks and "
     "names"},
    {"metric", "`traceq metrics` lists the metrics"},
};

// Returns the name of `flag` without the brackets of an optional argument.
std::string GetDisplayName(const Flag& flag) {
  return absl::StrReplaceAll(flag.name, {{"[", ""}, {"]", ""}});
}

bool SetsField(const Flag& flag, const std::string& field) {
  if (!flag.fields.empty()) return std::ranges::contains(flag.fields, field);
  const std::string name =
      absl::StrReplaceAll(GetDisplayName(flag), {{"--", ""}, {"-", "_"}});
  return absl::AsciiStrToLower(name) == field;
}

// Returns "" if there is no remedy.
std::string GetRemedy(const ErrorDetails& details,
                      std::span<const Flag> command_flags,
                      std::span<const Flag> common_flags) {
  if (details.reason == error_reasons::kUnknownName) {
    for (const auto& [field, text] : kListingRemedies) {
      if (field == details.field) return text;
    }
  }
  std::vector<std::string> flag_names;
  for (const std::span<const Flag> flags : {command_flags, common_flags}) {
    for (const Flag& flag : flags) {
      if (SetsField(flag, details.field)) {
        flag_names.push_back(GetDisplayName(flag));
      }
    }
  }
  if (flag_names.empty()) return "";
  if (details.reason == error_reasons::kMissingValue) {
    return "pass " + absl::StrJoin(flag_names, " or ");
  }
  return "see " + absl::StrJoin(flag_names, ", ");
}

}  // namespace

std::string FormatError(const absl::Status& status,
                        std::span<const Flag> command_flags,
                        std::span<const Flag> common_flags) {
  std::string message(status.message());
  const std::string remedy =
      GetRemedy(GetErrorDetails(status), command_flags, common_flags);
  if (remedy.empty()) return message;
  return absl::StrCat(message, message.ends_with('?') ? " " : "; ", remedy);
}

}  // namespace traceq::cli
