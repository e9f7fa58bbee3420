#include "storage/index/format/index_directory.h"

#include <string>

#include "gtest/gtest.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"

namespace traceq::testing {
namespace {

TEST(IndexDirectory, RemovesTemporaryFileOfOtherHostAfter24Hours) {
  const TempDirectory directory;
  const std::string index_path = GetIndexPath(directory.path(), "archive");
  const std::string temporary_path = index_path + ".tmp.other-host.1";
  WriteFile(index_path, "index");
  WriteFile(temporary_path, "partial index");
  FakeClock clock;
  clock.Advance(absl::Hours(23));
  RemoveStaleTemporaryFiles(directory.path(), clock);
  EXPECT_TRUE(fs::exists(temporary_path));
  clock.Advance(absl::Hours(2));
  RemoveStaleTemporaryFiles(directory.path(), clock);
  EXPECT_FALSE(fs::exists(temporary_path));
  EXPECT_TRUE(fs::exists(index_path));
}

}  // namespace
}  // namespace traceq::testing
