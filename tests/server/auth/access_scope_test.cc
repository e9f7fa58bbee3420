#include "server/auth/access_scope.h"

#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::traceq::testing::ValueOrThrow;
using ::traceq::testing::WriteFile;

class AccessScopeTest : public ::testing::Test {
 protected:
  AccessScopeTest() {
    WriteFile(directory_ / "users/alice/run/file", "");
    WriteFile(directory_ / "users/bob/file", "");
  }

  AccessScope CreateScope(const std::vector<std::string>& grants) const {
    return {root_, grants};
  }
  // Returns the grant that contains `path`, or the name of the error's code.
  std::string FindGrant(const AccessScope& scope,
                        const std::string& path) const {
    const absl::StatusOr<ConfinedDirectory> root = scope.GetConfinedRoot(path);
    if (!root.ok()) return absl::StatusCodeToString(root.status().code());
    return root->boundary().lexically_relative(root_.real_path());
  }

  const traceq::testing::TempDirectory directory_;
  const ConfinedDirectory root_ =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
};

TEST_F(AccessScopeTest, ConfinesPathToOutermostGrant) {
  const AccessScope scope =
      CreateScope({"users/alice/run", "shared", "users/alice"});
  EXPECT_EQ(FindGrant(scope, "users/alice/run/file"), "users/alice");
  EXPECT_EQ(FindGrant(scope, "./users//alice/"), "users/alice");
  EXPECT_EQ(FindGrant(scope, "shared/absent"), "shared");
  EXPECT_EQ(FindGrant(CreateScope({"shared", "."}), "shared"), ".");
}

TEST_F(AccessScopeTest, DeniesPathsOutsideGrants) {
  const AccessScope scope = CreateScope({"users/alice"});
  for (const std::string& path : std::vector<std::string>{
           "", "users", "users/bob", "users/absent", "users/alice2",
           "users/alice/../bob", "..", root_.real_path() / "users/bob"}) {
    EXPECT_EQ(FindGrant(scope, path), "PERMISSION_DENIED") << path;
  }
  EXPECT_EQ(FindGrant(CreateScope({}), "users/alice"), "PERMISSION_DENIED");
}

TEST_F(AccessScopeTest, IgnoresGrantOutsideRoot) {
  const AccessScope scope = CreateScope({".."});
  EXPECT_EQ(FindGrant(scope, "users"), "PERMISSION_DENIED");
  EXPECT_THAT(scope.ListGrantsUnder(".."), IsEmpty());
}

TEST_F(AccessScopeTest, FollowsSymlinkOnlyWithinGrant) {
  std::filesystem::create_symlink("run", directory_ / "users/alice/inside");
  std::filesystem::create_symlink("../bob", directory_ / "users/alice/outside");
  const ConfinedDirectory root =
      ValueOrThrow(CreateScope({"users/alice"}).GetConfinedRoot("users/alice"));
  EXPECT_TRUE(root.OpenSubdirectory("users/alice/inside").ok());
  EXPECT_TRUE(absl::IsPermissionDenied(
      root.OpenSubdirectory("users/alice/outside").status()));
}

TEST_F(AccessScopeTest, GrantWhosePathIsSymlinkGrantsNothing) {
  std::filesystem::create_symlink("bob", directory_ / "users/carol");
  const ConfinedDirectory root =
      ValueOrThrow(CreateScope({"users/carol"}).GetConfinedRoot("users/carol"));
  EXPECT_TRUE(
      absl::IsPermissionDenied(root.OpenSubdirectory("users/carol").status()));
}

TEST_F(AccessScopeTest, ListsGrantsUnderDirectoryInListingOrder) {
  const AccessScope scope =
      CreateScope({"users.old", "users/bob", "users/bob/run", "users/alice"});
  EXPECT_THAT(scope.ListGrantsUnder(""),
              ElementsAre("users/alice", "users/bob", "users.old"));
  EXPECT_THAT(scope.ListGrantsUnder("users"), ElementsAre("alice", "bob"));
  EXPECT_THAT(scope.ListGrantsUnder("other"), IsEmpty());
}

}  // namespace
}  // namespace traceq::server
