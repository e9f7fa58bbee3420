#include "server/handlers/request_fields.h"

#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/time_window.h"

namespace traceq::server {

std::vector<std::string> ToStringVector(const RepeatedStringField& field) {
  return {field.begin(), field.end()};
}

absl::StatusOr<Selection> ResolveSelection(const Index& index,
                                           const v1::Selection& message) {
  Selection selection;
  ASSIGN_OR_RETURN(selection.range,
                   ResolveWindow(index, message.from(), message.to()));
  ASSIGN_OR_RETURN(
      selection.locations,
      ResolveLocations(index, ToStringVector(message.locations())));
  return selection;
}

absl::StatusOr<std::optional<absl::flat_hash_set<RegionId>>>
ResolveRegionFilter(const Index& index, const RepeatedStringField& regions) {
  if (regions.empty()) return std::nullopt;
  return ResolveRegions(index, ToStringVector(regions));
}

absl::StatusOr<Grouping> ConvertGrouping(v1::Grouping grouping,
                                         Grouping default_grouping) {
  switch (grouping) {
    case v1::GROUPING_UNSPECIFIED:
      return default_grouping;
    case v1::GROUPING_LOCATION:
      return Grouping::kLocation;
    case v1::GROUPING_RANK:
      return Grouping::kRank;
    case v1::GROUPING_NODE:
      return Grouping::kNode;
    case v1::GROUPING_ALL:
      return Grouping::kAll;
    default:
      return MakeUnsupportedEnumError("grouping", grouping);
  }
}

absl::Status MakeUnsupportedEnumError(absl::string_view field, int value) {
  return AttachDetails(
      absl::InvalidArgumentError(absl::StrCat("unsupported ", field, " value ",
                                              value, "; upgrade traceqd")),
      {.reason = error_reasons::kInvalidValue,
       .field = std::string(field),
       .value = absl::StrCat(value)});
}

absl::Status MakeMissingValueError(absl::string_view field,
                                   absl::string_view remedy) {
  return AttachDetails(
      absl::InvalidArgumentError(absl::StrCat(field, " is required; ", remedy)),
      {.reason = error_reasons::kMissingValue, .field = std::string(field)});
}

}  // namespace traceq::server
