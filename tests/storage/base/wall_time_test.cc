#include "storage/base/wall_time.h"

#include <vector>

#include "gmock/gmock.h"

namespace traceq::testing {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
constexpr int64_t kNoonNs = 1'772'366'400 * kSecondNs;  // 2026-03-01 12:00 UTC.

TEST(ParseDate, ParsesSupportedForms) {
  struct Case {
    const char* text;
    int64_t nanoseconds;
    bool has_zone;
  };
  const std::vector<Case> cases = {
      {"2026-03-01T12:00:00Z", kNoonNs, true},
      {"2026-03-01 13:00+01:00", kNoonNs, true},
      {"2026-03-01 12:00:00 UTC", kNoonNs, true},
      {"2026/03/01 12:00:00.000000001", kNoonNs + 1, false},
      {"01.03.2026 12:00:00,5", kNoonNs + kSecondNs / 2, false},
      {"2026-03-01", kNoonNs - 12 * kSecondNs * 3600, false},
  };
  for (const auto& [text, nanoseconds, has_zone] : cases) {
    const std::optional<WallTime> time = ParseDate(text);
    ASSERT_TRUE(time.has_value()) << text;
    EXPECT_EQ(time->nanoseconds, nanoseconds) << text;
    EXPECT_EQ(time->has_zone, has_zone) << text;
  }
}

TEST(ParseDate, RejectsAmbiguousInvalidAndOutOfRangeDates) {
  for (const char* text : {"", "01/02/2026", "2026-03/01", "2026-02-30",
                           "2026-03-01 25:00", "9999-01-01", "1772366400"}) {
    EXPECT_FALSE(ParseDate(text).has_value()) << text;
  }
}

TEST(ParseNanoseconds, KeepsDigitsThatADoubleWouldLose) {
  EXPECT_EQ(ParseNanoseconds("1772366400.000000001", kSecondNs), kNoonNs + 1);
  EXPECT_EQ(ParseNanoseconds("9223372036854775807", 1), INT64_MAX);
}

TEST(ParseNanoseconds, AppliesSignExponentAndUnit) {
  EXPECT_EQ(ParseNanoseconds("-1,5", 1000), -1500);
  EXPECT_EQ(ParseNanoseconds("1.7723664E+09", kSecondNs), kNoonNs);
  EXPECT_EQ(ParseNanoseconds("25e-2", 60 * kSecondNs), 15 * kSecondNs);
}

TEST(ParseNanoseconds, RoundsOnceToNearest) {
  EXPECT_EQ(ParseNanoseconds("1.5", 1), 2);
  EXPECT_EQ(ParseNanoseconds("1.49", 1), 1);
  EXPECT_EQ(ParseNanoseconds("1.4999999999999999999999999999999", 1), 1);
}

TEST(ParseNanoseconds, RejectsMalformedAndOverflowingNumbers) {
  for (const char* text : {"", "-", ".", "1.2.3", "1e", "1 s", "1e25", "1e19",
                           "9223372036854775808"}) {
    EXPECT_EQ(ParseNanoseconds(text, 1), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace traceq::testing
