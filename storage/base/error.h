// Machine-readable details of an absl::Status. A message states the cause and
// the remedy in terms of the API's fields. Each program uses the details to add
// the names of its own flags or parameters, and none parses a message.

#ifndef STORAGE_BASE_ERROR_H_
#define STORAGE_BASE_ERROR_H_

#include <cerrno>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace traceq {

// Values of ErrorDetails::reason. They are part of the API; see docs/api.md.
namespace error_reasons {

// `value` is malformed or out of range for `field`, or conflicts with another
// field.
inline constexpr char kInvalidValue[] = "INVALID_VALUE";
// The request must set `field`.
inline constexpr char kMissingValue[] = "MISSING_VALUE";
// The trace has nothing named `value`, which `field` asked for.
inline constexpr char kUnknownName[] = "UNKNOWN_NAME";
// The result would exceed a fixed limit, which is `value`.
inline constexpr char kLimitExceeded[] = "LIMIT_EXCEEDED";
// The daemon's memory limit does not allow the work.
inline constexpr char kMemoryLimit[] = "MEMORY_LIMIT";
// The index file at `path` has a bad checksum or is truncated.
inline constexpr char kIndexCorrupt[] = "INDEX_CORRUPT";
// An index cannot be written in the directory `path`.
inline constexpr char kIndexUnwritable[] = "INDEX_UNWRITABLE";
// Some shards of an index have not been built; `value` is the shard count.
inline constexpr char kShardsMissing[] = "SHARDS_MISSING";

}  // namespace error_reasons

// A member is empty if it does not apply.
struct ErrorDetails {
  std::string reason = {};
  // The name of a request's field in service.proto, without its parents.
  std::string field = {};
  std::string value = {};
  std::string path = {};
};

namespace error_internal {

struct PayloadSpec {
  const char* key;
  std::string ErrorDetails::* member;
};

inline constexpr PayloadSpec kPayloads[] = {
    {"traceq/reason", &ErrorDetails::reason},
    {"traceq/field", &ErrorDetails::field},
    {"traceq/value", &ErrorDetails::value},
    {"traceq/path", &ErrorDetails::path},
};

}  // namespace error_internal

// Returns `status` with `details` as its payloads. An OK status has none.
inline absl::Status AttachDetails(absl::Status status,
                                  const ErrorDetails& details) {
  for (const auto& [key, member] : error_internal::kPayloads) {
    const std::string& text = details.*member;
    if (!text.empty()) status.SetPayload(key, absl::Cord(text));
  }
  return status;
}

inline ErrorDetails GetErrorDetails(const absl::Status& status) {
  ErrorDetails details;
  for (const auto& [key, member] : error_internal::kPayloads) {
    const auto payload = status.GetPayload(key);
    if (payload.has_value()) details.*member = std::string(*payload);
  }
  return details;
}

// Returns a status with the code and details of `status`, and a new message.
inline absl::Status ReplaceMessage(const absl::Status& status,
                                   absl::string_view message) {
  return AttachDetails({status.code(), message}, GetErrorDetails(status));
}

// Prefixes the message with "<context>: ".
inline absl::Status AddErrorContext(absl::string_view context,
                                    const absl::Status& status) {
  return ReplaceMessage(status, absl::StrCat(context, ": ", status.message()));
}

// Appends "; <remedy>" to the message.
inline absl::Status AddRemedy(const absl::Status& status,
                              absl::string_view remedy) {
  return ReplaceMessage(status, absl::StrCat(status.message(), "; ", remedy));
}

// The status for errno, with the message "<operation>: <strerror text>".
inline absl::Status MakeErrnoStatus(absl::string_view operation) {
  return absl::ErrnoToStatus(errno, operation);
}

// INVALID_ARGUMENT with the message "<field> <requirement>, got <value>", such
// as "bins must be in [1, 100000], got 0".
inline absl::Status MakeInvalidValueError(absl::string_view field,
                                          absl::string_view requirement,
                                          const absl::AlphaNum& value) {
  return AttachDetails(absl::InvalidArgumentError(absl::StrCat(
                           field, " ", requirement, ", got ", value)),
                       {.reason = error_reasons::kInvalidValue,
                        .field = std::string(field),
                        .value = absl::StrCat(value)});
}

}  // namespace traceq

#endif  // STORAGE_BASE_ERROR_H_
