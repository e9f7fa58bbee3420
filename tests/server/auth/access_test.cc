#include "server/auth/access.h"

#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/auth/tokens.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::traceq::testing::ReadFile;
using ::traceq::testing::ValueOrThrow;
using ::traceq::testing::WriteFile;

class AccessControlTest : public ::testing::Test {
 protected:
  static constexpr char kRejected[] = "UNAUTHENTICATED";

  std::string CreateToken(const std::string& identity) const {
    return ValueOrThrow(AddToken(tokens_path_, identity));
  }
  // Returns the identity, or the name of the error's code.
  std::string Authenticate(const std::string& authorization,
                           const std::string& common_name = "") const {
    const absl::StatusOr<std::string> identity =
        access_.Authenticate(authorization, common_name);
    return identity.value_or(
        absl::StatusCodeToString(identity.status().code()));
  }
  std::string GetValidationMessage() const {
    return std::string(access_.ValidateFiles().message());
  }

  const traceq::testing::TempDirectory directory_;
  const std::filesystem::path tokens_path_ = directory_ / "tokens";
  const std::filesystem::path grants_path_ = directory_ / "access";
  traceq::testing::FakeClock clock_;
  const AccessControl access_{tokens_path_, grants_path_, clock_};
};

TEST_F(AccessControlTest, MapsEachTokenToItsIdentity) {
  const std::string alice_token = CreateToken("alice");
  const std::string bob_token = CreateToken("bob");
  EXPECT_EQ(Authenticate("Bearer " + alice_token), "alice");
  EXPECT_EQ(Authenticate("bEARER  " + bob_token + " "), "bob");
}

TEST_F(AccessControlTest, RejectsAnythingButTheToken) {
  const std::string token = CreateToken("alice");
  const std::string stored_hash =
      ReadFile(tokens_path_).substr(std::string("alice: ").size());
  for (const std::string& authorization :
       {std::string(), std::string("Bearer "), token, "Basic " + token,
        "Bearer " + token + "x", "Bearer " + stored_hash}) {
    EXPECT_EQ(Authenticate(authorization), kRejected) << authorization;
  }
}

TEST_F(AccessControlTest, StoresOnlyHashInPrivateFile) {
  const std::string token = CreateToken("alice");
  EXPECT_THAT(ReadFile(tokens_path_),
              ::testing::MatchesRegex("alice: sha256-[0-9a-f]{64}\n"));
  EXPECT_EQ(std::filesystem::status(tokens_path_).permissions(),
            std::filesystem::perms{0600});
  EXPECT_NE(CreateToken("alice"), token);
}

TEST_F(AccessControlTest, AddsTokenAfterUnterminatedLine) {
  WriteFile(tokens_path_, "# no newline");
  EXPECT_EQ(Authenticate("Bearer " + CreateToken("alice")), "alice");
}

TEST_F(AccessControlTest, RevokesTokenWhenItsLineIsDeleted) {
  const std::string alice_token = CreateToken("alice");
  const std::string alice_line = ReadFile(tokens_path_);
  const std::string bob_token = CreateToken("bob");
  clock_.Advance(absl::Hours(1));
  EXPECT_EQ(Authenticate("Bearer " + bob_token), "bob");
  WriteFile(tokens_path_, alice_line);
  EXPECT_EQ(Authenticate("Bearer " + bob_token), kRejected);
  EXPECT_EQ(Authenticate("Bearer " + alice_token), "alice");
}

TEST_F(AccessControlTest, UsesCommonNameOnlyWithoutToken) {
  const std::string token = CreateToken("alice");
  EXPECT_EQ(Authenticate("", "Carol Doe"), "Carol Doe");
  EXPECT_EQ(Authenticate("Bearer " + token, "carol"), "alice");
  EXPECT_EQ(Authenticate("Bearer unknown", "carol"), kRejected);
}

TEST_F(AccessControlTest, RejectsIdentityThatIsUnsafeInPath) {
  for (const std::string& name :
       std::vector<std::string>{"", "..", "*", "#a", "a/b", "a:b", " a", "a\nb",
                                std::string(129, 'a')}) {
    EXPECT_EQ(Authenticate("", name), kRejected) << name;
    EXPECT_TRUE(absl::IsInvalidArgument(AddToken(tokens_path_, name).status()))
        << name;
  }
}

TEST_F(AccessControlTest, RejectsWildcardInTokenFile) {
  const std::string token = CreateToken("a");
  WriteFile(tokens_path_, "*" + ReadFile(tokens_path_).substr(1));
  EXPECT_EQ(Authenticate("Bearer " + token), kRejected);
  EXPECT_THAT(GetValidationMessage(), HasSubstr("tokens: line 1"));
}

TEST_F(AccessControlTest, DoesNotQuotePastedTokenInError) {
  const std::string token = CreateToken("alice");
  for (const std::string& line :
       {token, "alice: " + token, "." + token + ": x"}) {
    WriteFile(tokens_path_, line);
    EXPECT_THAT(GetValidationMessage(), HasSubstr("tokens: line 1"));
    EXPECT_THAT(GetValidationMessage(), Not(HasSubstr("tq_")));
  }
}

TEST_F(AccessControlTest, ExpandsAndNormalizesGrants) {
  WriteFile(grants_path_, "*: users/%u\nalice: a/./b/../c/\nadmin: .\n");
  EXPECT_THAT(access_.GetGrants("alice"), ElementsAre("users/alice", "a/c"));
  EXPECT_THAT(access_.GetGrants("admin"), ElementsAre("users/admin", "."));
  EXPECT_THAT(access_.GetGrants("alice2"), ElementsAre("users/alice2"));
}

TEST_F(AccessControlTest, IgnoresGrantsOutsideRoot) {
  CreateToken("alice");
  WriteFile(grants_path_, "alice: a\nalice: /b\nalice: a/../..\nalice:\n");
  EXPECT_THAT(access_.GetGrants("alice"), ElementsAre("a"));
  EXPECT_THAT(GetValidationMessage(), HasSubstr("access: line 2"));
}

TEST_F(AccessControlTest, RevokesGrantsWhenFileIsRemoved) {
  WriteFile(grants_path_, "alice: a\n");
  clock_.Advance(absl::Hours(1));
  EXPECT_THAT(access_.GetGrants("alice"), ElementsAre("a"));
  std::filesystem::remove(grants_path_);
  EXPECT_THAT(access_.GetGrants("alice"), IsEmpty());
}

}  // namespace
}  // namespace traceq::server
