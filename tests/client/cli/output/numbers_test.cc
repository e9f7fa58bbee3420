#include "client/cli/output/numbers.h"

#include <array>
#include <limits>
#include <string>

#include "client/cli/output/units.h"
#include "gtest/gtest.h"

namespace traceq::cli {
namespace {

std::string FormatTestInteger(uint64_t value) {
  std::array<char, kMaxNumberBytes> text = {};
  return {text.data(), WriteInteger(value, text.data())};
}

template <typename Float>
std::string FormatTestFloat(Float value) {
  std::array<char, kMaxNumberBytes> text = {};
  return {text.data(), WriteShortestFloat(value, text.data())};
}

TEST(Numbers, WritesIntegersAroundEveryPowerOfTwoAndTen) {
  for (const uint64_t base : {2, 10}) {
    uint64_t power = 1;
    while (true) {
      EXPECT_EQ(FormatTestInteger(power - 1), std::to_string(power - 1));
      EXPECT_EQ(FormatTestInteger(power), std::to_string(power));
      if (power > UINT64_MAX / base) break;
      power *= base;
    }
  }
  EXPECT_EQ(FormatTestInteger(UINT64_MAX), "18446744073709551615");
}

TEST(Numbers, PadsIntegerWithZeros) {
  std::array<char, kMaxNumberBytes> text = {};
  EXPECT_EQ(std::string(text.data(), WritePaddedInteger(120, 9, text.data())),
            "000000120");
}

TEST(Numbers, UsesScientificNotationOnlyForExtremeMagnitudes) {
  EXPECT_EQ(FormatTestFloat(0.0), "0");
  EXPECT_EQ(FormatTestFloat(-0.0), "-0");
  EXPECT_EQ(FormatTestFloat(-2.5), "-2.5");
  EXPECT_EQ(FormatTestFloat(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(FormatTestFloat(1e-4), "0.0001");
  EXPECT_EQ(FormatTestFloat(9.9e-5), "9.9e-05");
  EXPECT_EQ(FormatTestFloat(1e15), "1000000000000000");
  EXPECT_EQ(FormatTestFloat(9999999999999998.0), "9999999999999998");
  EXPECT_EQ(FormatTestFloat(1e16), "1e+16");
  EXPECT_EQ(FormatTestFloat(-std::numeric_limits<double>::min()),
            "-2.2250738585072014e-308");
}

TEST(Numbers, WritesOnlySignificantDigitsOfFloat) {
  EXPECT_EQ(FormatTestFloat(0.1F), "0.1");
  EXPECT_EQ(FormatTestFloat(1e-4F), "0.0001");
  EXPECT_EQ(FormatTestFloat(1e15F), "1000000000000000");
  EXPECT_EQ(FormatTestFloat(-123456789.0F), "-123456790");
}

TEST(Numbers, FormatsUnits) {
  EXPECT_EQ(FormatCount(999), "999");
  EXPECT_EQ(FormatCount(123'456), "123,456");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatBytes(1023), "1023 B");
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(FormatSeconds(0.012346), "12.35 ms");
  EXPECT_EQ(FormatSeconds(12345.6), "12346 s");
}

}  // namespace
}  // namespace traceq::cli
