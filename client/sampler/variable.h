// Parses the sampler's variable specification, in the syntax of Score-P's
// fileparser plugin.

#ifndef CLIENT_SAMPLER_VARIABLE_H_
#define CLIENT_SAMPLER_VARIABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace traceq::sampler {

enum class NumberType { kSigned, kUnsigned, kFloating };

struct Variable {
  std::string name;
  std::string path;
  NumberType number_type = NumberType::kSigned;
  bool is_hexadecimal = false;
  size_t binary_bytes = 0;  // 0 for text.
  uint64_t line_index = 0;
  uint64_t field_index = 0;
  char separator = ' ';
  uint64_t offset = 0;
  bool is_relative = false;  // Logged minus the first value.
  bool is_point_mode = false;
};

// Parses comma-separated variables. An INVALID_ARGUMENT error names the invalid
// variable and the reason.
absl::StatusOr<std::vector<Variable>> ParseSpecification(
    absl::string_view text);

}  // namespace traceq::sampler

#endif  // CLIENT_SAMPLER_VARIABLE_H_
