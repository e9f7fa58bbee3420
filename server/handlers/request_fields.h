// Translates the request fields that several query families share.

#ifndef SERVER_HANDLERS_REQUEST_FIELDS_H_
#define SERVER_HANDLERS_REQUEST_FIELDS_H_

#include <google/protobuf/repeated_ptr_field.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/groups.h"
#include "storage/query/core/selection.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

using RepeatedStringField = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string> ToStringVector(const RepeatedStringField& field);

absl::StatusOr<Selection> ResolveSelection(const Index& index,
                                           const v1::Selection& message);

// Returns nullopt, which matches all regions, if `regions` is empty.
absl::StatusOr<std::optional<absl::flat_hash_set<RegionId>>>
ResolveRegionFilter(const Index& index, const RepeatedStringField& regions);

absl::StatusOr<Grouping> ConvertGrouping(v1::Grouping grouping,
                                         Grouping default_grouping);

// INVALID_ARGUMENT for an enum `value` of `field` from a newer API version.
absl::Status MakeUnsupportedEnumError(absl::string_view field, int value);

// INVALID_ARGUMENT with the message "<field> is required; <remedy>".
absl::Status MakeMissingValueError(absl::string_view field,
                                   absl::string_view remedy);

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_REQUEST_FIELDS_H_
