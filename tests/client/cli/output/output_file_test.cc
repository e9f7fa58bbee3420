#include "client/cli/output/output_file.h"

#include <sys/stat.h>

#include "absl/cleanup/cleanup.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"

namespace traceq::testing {
namespace {

TEST(OutputFile, AppliesUmaskOnlyToNewFile) {
  const TempDirectory directory;
  const fs::path path = directory / "chart.svg";
  const mode_t original_mask = umask(027);
  const absl::Cleanup restorer = [original_mask] { umask(original_mask); };
  const auto write_text = [&path](const char* text) {
    return cli::WriteFileAtomically(path, [text](cli::Output& output) {
      output.Append(text);
      return absl::OkStatus();
    });
  };

  ASSERT_TRUE(write_text("first").ok());
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  fs::permissions(path, fs::perms{0664});
  ASSERT_TRUE(write_text("second").ok());
  EXPECT_EQ(ReadFile(path), "second");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0664});
}

}  // namespace
}  // namespace traceq::testing
