#include "storage/base/confined_directory.h"

#include <sys/stat.h>

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

class ConfinedDirectoryTest : public ::testing::Test {
 protected:
  ConfinedDirectoryTest() {
    WriteFile(directory_ / "outside/file", "outside");
    WriteFile(directory_ / "root/a/file", "in a");
    WriteFile(directory_ / "root/b/file", "in b");
    root_ = ValueOrThrow(ConfinedDirectory::OpenRoot(directory_ / "root"));
  }

  void CreateSymlink(const std::string& path, const fs::path& target) const {
    fs::create_symlink(target, directory_ / "root" / path);
  }
  static std::string ReadEntry(const ConfinedDirectory& directory,
                               const std::string& name) {
    return ValueOrThrow(ValueOrThrow(directory.Open(name)).ReadPrefix(100));
  }

  TempDirectory directory_;
  ConfinedDirectory root_;
};

TEST(IsBeneath, ComparesWholeComponents) {
  EXPECT_TRUE(IsBeneath("/data", "/data"));
  EXPECT_TRUE(IsBeneath("/data", "/data/run"));
  EXPECT_FALSE(IsBeneath("/data", "/database"));
  EXPECT_FALSE(IsBeneath("/data/run", "/data"));
}

TEST_F(ConfinedDirectoryTest, FollowsSymlinksWithinBoundary) {
  CreateSymlink("relative", "a/../b/file");
  CreateSymlink("absolute", directory_ / "root/a/file");
  CreateSymlink("latest", "a");
  EXPECT_EQ(ReadEntry(root_, "relative"), "in b");
  EXPECT_EQ(ReadEntry(root_, "absolute"), "in a");
  const ConfinedDirectory latest =
      ValueOrThrow(root_.OpenSubdirectory("latest"));
  EXPECT_EQ(latest.real_path(), root_.real_path() / "a");
  EXPECT_EQ(latest.GetDisplayPath("file"), "latest/file");
  EXPECT_FALSE(root_.has_denied_access());
}

TEST_F(ConfinedDirectoryTest, FollowsExternalSymlinkToRoot) {
  fs::create_symlink("root", directory_ / "alias");
  CreateSymlink("link", directory_ / "alias/a/file");
  EXPECT_EQ(ReadEntry(root_, "link"), "in a");
}

TEST_F(ConfinedDirectoryTest, DeniesPathsOutsideRootWhetherOrNotTheyExist) {
  CreateSymlink("existing", "../outside");
  CreateSymlink("dangling", "../absent");
  CreateSymlink("file", "../outside/file");
  for (const char* path :
       {"..", "../outside", "../absent", "existing", "dangling"}) {
    EXPECT_TRUE(absl::IsPermissionDenied(root_.OpenSubdirectory(path).status()))
        << path;
  }
  EXPECT_TRUE(absl::IsPermissionDenied(root_.Open("file").status()));
  EXPECT_TRUE(absl::IsPermissionDenied(root_.Open("a/file").status()));
  EXPECT_TRUE(root_.has_denied_access());
}

TEST_F(ConfinedDirectoryTest, ConfineToNarrowsBoundary) {
  CreateSymlink("a/sibling", "../b/file");
  EXPECT_EQ(ReadEntry(ValueOrThrow(root_.OpenSubdirectory("a")), "sibling"),
            "in b");
  const ConfinedDirectory confined = root_.ConfineTo(root_.real_path() / "a");
  const ConfinedDirectory subdirectory =
      ValueOrThrow(confined.OpenSubdirectory("a"));
  EXPECT_EQ(ReadEntry(subdirectory, "file"), "in a");
  EXPECT_TRUE(absl::IsPermissionDenied(subdirectory.Open("sibling").status()));
  EXPECT_TRUE(
      absl::IsPermissionDenied(confined.OpenSubdirectory("b").status()));
  EXPECT_TRUE(absl::IsPermissionDenied(confined.List().status()));
  EXPECT_FALSE(root_.has_denied_access());
}

TEST_F(ConfinedDirectoryTest, RejectsSymlinkCycleAndWrongFileType) {
  CreateSymlink("cycle", "cycle");
  ASSERT_EQ(mkfifo((directory_ / "root/fifo").c_str(), S_IRWXU), 0);
  EXPECT_THAT(
      root_.Open("cycle").status().ToString(),
      ::testing::HasSubstr("cycle: more than 40 levels of symbolic links"));
  EXPECT_EQ(root_.Open("fifo").status(),
            absl::FailedPreconditionError("fifo: not a regular file"));
  EXPECT_EQ(root_.OpenSubdirectory("a/file").status(),
            absl::FailedPreconditionError("a/file: not a directory"));
  EXPECT_TRUE(absl::IsNotFound(root_.Open("absent").status()));
}

TEST_F(ConfinedDirectoryTest, ListsEntriesByNameWithTypes) {
  using enum ConfinedDirectory::EntryType;
  CreateSymlink("0link", "a");
  WriteFile(directory_ / "root/aa", "");
  std::vector<std::pair<std::string, ConfinedDirectory::EntryType>> entries;
  for (const ConfinedDirectory::Entry& entry : ValueOrThrow(root_.List())) {
    entries.emplace_back(entry.name, entry.type);
  }
  const decltype(entries) expected = {
      {"0link", kSymlink}, {"a", kDirectory}, {"aa", kFile}, {"b", kDirectory}};
  EXPECT_EQ(entries, expected);
}

TEST_F(ConfinedDirectoryTest, FileVersionRevealsNothingOutsideBoundary) {
  CreateSymlink("inside", "a/file");
  CreateSymlink("outside", "../outside/file");
  CreateSymlink("dangling", "../absent");
  EXPECT_EQ(root_.GetFileVersion("inside"),
            FileVersion::FromPath(directory_ / "root/a/file"));
  EXPECT_EQ(root_.GetFileVersion("absent"), FileVersion());
  EXPECT_EQ(root_.GetFileVersion("outside"), root_.GetFileVersion("dangling"));
  EXPECT_NE(root_.GetFileVersion("dangling"), FileVersion());
}

}  // namespace
}  // namespace traceq::testing
