#ifndef STORAGE_BASE_STATUS_MACROS_H_
#define STORAGE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                           \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

// Assigns the value of the StatusOr `expression` to `target`, which may be a
// declaration, or returns its error.
#define ASSIGN_OR_RETURN(target, expression) \
  TRACEQ_ASSIGN_VIA(TRACEQ_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TRACEQ_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                         \
  if (!result.ok()) return result.status();           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define TRACEQ_JOIN(a, b) TRACEQ_JOIN_EXPANDED(a, b)
#define TRACEQ_JOIN_EXPANDED(a, b) a##b

#endif  // STORAGE_BASE_STATUS_MACROS_H_
