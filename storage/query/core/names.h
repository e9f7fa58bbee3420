#ifndef STORAGE_QUERY_CORE_NAMES_H_
#define STORAGE_QUERY_CORE_NAMES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/model/definitions.h"

namespace traceq {

// Returns whether `name`, converted to UTF-8 as it is displayed, equals
// `pattern` or matches it as a shell glob.
bool NameMatches(const std::string& pattern, absl::string_view name);

// Returns the sorted ids of the definitions of `kind` whose name equals `name`
// or, if there are none, matches it as a glob. Returns NOT_FOUND if there are
// neither. `field` is the request's field that holds `name`.
absl::StatusOr<std::vector<uint64_t>> FindByName(const Definitions& definitions,
                                                 Kind kind,
                                                 const std::string& name,
                                                 absl::string_view field);

// Returns `status` with the details of a `name`, from the request's `field`,
// that matches nothing.
absl::Status AttachUnknownName(absl::Status status, absl::string_view field,
                               absl::string_view name);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_NAMES_H_
