#include "storage/base/text.h"

#include <string>

#include "gmock/gmock.h"

namespace traceq::testing {
namespace {

TEST(StripByteOrderMark, RemovesOnlyOneCompleteLeadingMark) {
  const std::string mark = "\xEF\xBB\xBF";
  EXPECT_EQ(StripByteOrderMark(mark + "time"), "time");
  EXPECT_EQ(StripByteOrderMark(mark), "");
  EXPECT_EQ(StripByteOrderMark(mark + mark), mark);
  EXPECT_EQ(StripByteOrderMark("time" + mark), "time" + mark);
  EXPECT_EQ(StripByteOrderMark("\xEF\xBB"), "\xEF\xBB");
}

TEST(ToStdStringView, KeepsEmbeddedNulBytes) {
  EXPECT_EQ(ToStdStringView(absl::string_view("a\0b", 3)),
            std::string_view("a\0b", 3));
}

}  // namespace
}  // namespace traceq::testing
