#include "server/store/import_report.h"

#include <cstdint>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "storage/base/error.h"

namespace traceq::server {
namespace {

std::string RemoveLineTerminator(std::string line) {
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  line.pop_back();
  return line;
}

TEST(ImportReport, RoundTripsProgress) {
  const ImportProgress progress = {7, UINT64_MAX};
  const std::string line = RemoveLineTerminator(FormatProgressLine(progress));
  EXPECT_EQ(ParseProgressLine(line), progress);
  EXPECT_EQ(ParseErrorLine(line), std::nullopt);
}

TEST(ImportReport, RoundTripsErrorWithArbitraryBytes) {
  const std::string text = std::string("a\tb\nprogress\t1\t2\n\\\xff") + '\0';
  const absl::Status status =
      AttachDetails(absl::DataLossError(text),
                    {.reason = "REASON", .value = text, .path = "/a b"});
  const std::string line = RemoveLineTerminator(FormatErrorLine(status));
  EXPECT_EQ(ParseErrorLine(line), status);
  EXPECT_EQ(ParseProgressLine(line), std::nullopt);
}

TEST(ImportReport, IgnoresMalformedLines) {
  for (const char* line :
       {"", "progress\t1", "progress\t1\tx", "error\t3\tcause",
        "error\t0\tcause\t\t\t\t", "error\t3\t\\\t\t\t\t"}) {
    EXPECT_EQ(ParseProgressLine(line), std::nullopt) << line;
    EXPECT_EQ(ParseErrorLine(line), std::nullopt) << line;
  }
}

}  // namespace
}  // namespace traceq::server
