// A common representation for comparing a reference library's records with the
// daemon's.

#ifndef TESTS_CONFORMANCE_FLAT_RECORD_H_
#define TESTS_CONFORMANCE_FLAT_RECORD_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/cpp/record_stream.h"

namespace traceq::testing {

struct FlatRecord {
  std::string ToString() const;

  std::string kind;
  uint64_t time = 0;
  uint64_t location = 0;
  // Values by field name. A list or text is stored as its concatenated
  // elements. "attributes" is present only if the record has attributes.
  std::map<std::string, std::vector<uint64_t>> fields = {};
};

// Converts `record`, omitting the fields that traceq derives.
FlatRecord FlattenRecord(const client::Record& record);

// Returns a description of the first mismatch between `expected` and `actual`,
// or an empty string if they are equal.
std::string DescribeFirstDifference(const std::vector<std::string>& expected,
                                    const std::vector<std::string>& actual);

}  // namespace traceq::testing

#endif  // TESTS_CONFORMANCE_FLAT_RECORD_H_
