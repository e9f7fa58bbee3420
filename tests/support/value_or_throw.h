#ifndef TESTS_SUPPORT_VALUE_OR_THROW_H_
#define TESTS_SUPPORT_VALUE_OR_THROW_H_

#include <stdexcept>
#include <utility>

#include "absl/status/statusor.h"

namespace traceq::testing {

// Returns the value of `result`. Throws on error, which fails the test.
template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}
inline void ValueOrThrow(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_VALUE_OR_THROW_H_
