#ifndef TESTS_SUPPORT_REAL_TRACE_TEST_H_
#define TESTS_SUPPORT_REAL_TRACE_TEST_H_

#include <algorithm>
#include <cctype>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/files.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SKIP_WITHOUT_REAL_TRACES()           \
  if (!fs::exists(GetRealTracesDirectory())) \
  GTEST_SKIP() << "missing directory " << GetRealTracesDirectory()

namespace traceq::testing {

// A test parameterized by the directory names from ListRealTraces().
class RealTraceTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_REAL_TRACES(); }
};

inline std::string FormatTestName(
    const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_REAL_TRACE_TEST_H_
