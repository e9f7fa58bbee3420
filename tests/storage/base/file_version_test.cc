#include "storage/base/file_version.h"

#include <fcntl.h>

#include "gmock/gmock.h"
#include "storage/base/file.h"
#include "tests/support/daemon.h"
#include "tests/support/files.h"

namespace traceq::testing {
namespace {

class FileVersionTest : public ::testing::Test {
 protected:
  FileVersionTest() { WriteFile(path_, "12345"); }

  TempDirectory directory_;
  const fs::path path_ = directory_ / "file";
};

TEST_F(FileVersionTest, PathSymlinkAndDescriptorAgree) {
  const FileVersion version = FileVersion::FromPath(path_);
  EXPECT_EQ(version.size_bytes, 5);
  fs::create_symlink(path_, directory_ / "link");
  EXPECT_EQ(FileVersion::FromPath(directory_ / "link"), version);
  const File file(open(path_.c_str(), O_RDONLY | O_CLOEXEC), path_);
  EXPECT_EQ(FileVersion::FromDescriptor(file.descriptor()), version);
}

TEST_F(FileVersionTest, MissingFileHasDefaultVersion) {
  EXPECT_EQ(FileVersion::FromPath(directory_ / "absent"), FileVersion());
  EXPECT_EQ(FileVersion::FromDescriptor(-1), FileVersion());
  WriteFile(path_, "");
  EXPECT_NE(FileVersion::FromPath(path_), FileVersion());
}

TEST_F(FileVersionTest, DetectsReplacementByEqualFile) {
  const FileVersion original = FileVersion::FromPath(path_);
  WriteFile(directory_ / "new", "12345");
  fs::rename(directory_ / "new", path_);
  EXPECT_NE(FileVersion::FromPath(path_), original);
}

TEST_F(FileVersionTest, DetectsRewriteThatRestoresSizeAndModificationTime) {
  const FileVersion original = FileVersion::FromPath(path_);
  const fs::file_time_type modification_time = fs::last_write_time(path_);
  // Repeats until the file system's clock has advanced.
  EXPECT_TRUE(WaitUntil([&] {
    WriteFile(path_, "54321");
    fs::last_write_time(path_, modification_time);
    return FileVersion::FromPath(path_) != original;
  }));
  EXPECT_EQ(FileVersion::FromPath(path_).modification_time,
            original.modification_time);
}

}  // namespace
}  // namespace traceq::testing
