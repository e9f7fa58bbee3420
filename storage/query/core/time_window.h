// Resolves the times of a request to ticks. Malformed text is INVALID_ARGUMENT.

#ifndef STORAGE_QUERY_CORE_TIME_WINDOW_H_
#define STORAGE_QUERY_CORE_TIME_WINDOW_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/index/reader/index.h"
#include "storage/model/types.h"

namespace traceq {

// Resolves `text`, from the request's `field`, to a tick. It is "@TICK", or an
// offset from the first event such as "1.5s", "20ms" or "50%". The result
// saturates at 2^64 - 1.
absl::StatusOr<Ticks> ResolveTime(const Index& index, absl::string_view field,
                                  absl::string_view text);

// Resolves the half-open window [from, to). Each bound is as for ResolveTime(),
// or is empty to leave that side unbounded.
absl::StatusOr<TimeRange> ResolveWindow(const Index& index,
                                        absl::string_view from,
                                        absl::string_view to);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_TIME_WINDOW_H_
