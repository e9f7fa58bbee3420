#include "server/store/catalog.h"

#include <climits>
#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/store/catalog_walker.h"
#include "storage/base/error.h"
#include "storage/index/format/index_directory.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::traceq::testing::ValueOrThrow;
using ::traceq::testing::WriteFile;

class CatalogTest : public ::testing::Test {
 protected:
  CatalogTest() {
    for (const std::string& trace : all_traces_) {
      WriteFile(directory_ / trace, "time,power\n0,1\n");
    }
  }

  static v1::ListTracesRequest MakeListRequest(
      const std::string& directory, int page_size = 0,
      const std::string& page_token = "") {
    v1::ListTracesRequest request;
    request.set_folder(directory);
    request.set_page_size(page_size);
    request.set_page_token(page_token);
    return request;
  }
  // Returns the traces on the page that `request` selects and all later pages.
  std::vector<std::string> ListRemaining(const AccessScope& scope,
                                         v1::ListTracesRequest request) {
    std::vector<std::string> traces;
    do {
      const auto page = ValueOrThrow(catalog_.List(scope, request));
      if (request.page_size() > 0) {
        EXPECT_LE(page.traces_size(), request.page_size());
      }
      for (const auto& entry : page.traces()) traces.push_back(entry.trace());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return traces;
  }
  // Returns the request field that the error's details name.
  std::string GetRejectedField(const v1::ListTracesRequest& request) {
    const absl::Status status = catalog_.List(whole_root_, request).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return GetErrorDetails(status).field;
  }

  // In listing order, which compares paths component by component.
  const std::vector<std::string> all_traces_ = {
      "a/deep/er/x.csv", "a/y.csv",        "a.b/z.csv",
      "b/public/v.csv",  "b/secret/w.csv", "top.csv"};
  const traceq::testing::TempDirectory directory_;
  const traceq::testing::TempDirectory index_directory_;
  const ConfinedDirectory root_ =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
  const AccessScope whole_root_{root_, {"."}};
  const Settings settings_ = {.index_directory = index_directory_.path(),
                              .memory_bytes = 64 << 20};
  traceq::testing::FakeClock clock_;
  const TraceStore store_{settings_, clock_};
  Catalog catalog_{store_, settings_.memory_bytes, clock_};
};

TEST_F(CatalogTest, ListsEachTraceOnceWithAnyPageSize) {
  for (int page_size = 0; page_size <= 7; ++page_size) {
    EXPECT_EQ(ListRemaining(whole_root_, MakeListRequest("", page_size)),
              all_traces_)
        << page_size;
  }
  EXPECT_THAT(ListRemaining(whole_root_, MakeListRequest("b", 1)),
              ElementsAre("b/public/v.csv", "b/secret/w.csv"));
}

TEST_F(CatalogTest, PagesThroughGrantedDirectoriesOnly) {
  const AccessScope scope(root_, {"b/public", "a", "absent", "a.b"});
  for (int page_size = 0; page_size <= 3; ++page_size) {
    EXPECT_THAT(ListRemaining(scope, MakeListRequest("", page_size)),
                ElementsAre("a/deep/er/x.csv", "a/y.csv", "a.b/z.csv",
                            "b/public/v.csv"));
  }
  EXPECT_THAT(ListRemaining(scope, MakeListRequest("b")),
              ElementsAre("b/public/v.csv"));
  EXPECT_TRUE(absl::IsPermissionDenied(
      catalog_.List(scope, MakeListRequest("b/secret")).status()));
  EXPECT_THAT(ListRemaining({root_, {}}, MakeListRequest("")), IsEmpty());
}

TEST_F(CatalogTest, PageTokenOfAnotherIdentityRevealsNothing) {
  const auto page =
      ValueOrThrow(catalog_.List(whole_root_, MakeListRequest("", 4)));
  const auto request = MakeListRequest("", 0, page.next_page_token());
  EXPECT_THAT(ListRemaining(whole_root_, request),
              ElementsAre("b/secret/w.csv", "top.csv"));
  EXPECT_THAT(ListRemaining({root_, {"b/public"}}, request), IsEmpty());
}

TEST_F(CatalogTest, ResumesAfterNextEntryIsRemoved) {
  const auto page =
      ValueOrThrow(catalog_.List(whole_root_, MakeListRequest("", 3)));
  std::filesystem::remove_all(directory_ / "b");
  EXPECT_THAT(ListRemaining(whole_root_,
                            MakeListRequest("", 3, page.next_page_token())),
              ElementsAre("top.csv"));
}

TEST_F(CatalogTest, WalkerAdvancesOnEachPageWithinEntryLimit) {
  CandidateCache cache(0, clock_);
  std::vector<std::string> traces;
  std::vector<std::string> resume_path;
  int page_count = 0;
  bool is_last_page = false;
  while (!is_last_page) {
    ASSERT_LT(++page_count, 100);
    CatalogWalker walker(store_, cache, {.max_traces = 100, .max_entries = 0});
    is_last_page = walker.VisitDirectory(root_, resume_path);
    resume_path = walker.current_path();
    const v1::ListTracesResponse page = walker.TakePage();
    for (const auto& entry : page.traces()) traces.push_back(entry.trace());
  }
  EXPECT_EQ(traces, all_traces_);
  EXPECT_GT(page_count, 3);
}

TEST_F(CatalogTest, DoesNotFollowSymlinkToDirectory) {
  std::filesystem::create_symlink("..", directory_ / "a/cycle");
  EXPECT_EQ(ListRemaining(whole_root_, MakeListRequest("")), all_traces_);
}

TEST_F(CatalogTest, RejectsInvalidRequestFields) {
  const std::string other_token =
      ValueOrThrow(catalog_.List(whole_root_, MakeListRequest("a", 1)))
          .next_page_token();
  EXPECT_EQ(GetRejectedField(MakeListRequest("", -1)), "page_size");
  EXPECT_EQ(GetRejectedField(MakeListRequest("b", 1, other_token)),
            "page_token");
  EXPECT_EQ(GetRejectedField(MakeListRequest("", 1, "?")), "page_token");
  EXPECT_EQ(GetRejectedField(MakeListRequest(std::string(1, '\0'))), "folder");
  EXPECT_EQ(GetRejectedField(MakeListRequest(std::string(PATH_MAX + 1, 'a'))),
            "folder");
}

TEST_F(CatalogTest, ReportsWhichTracesHaveIndex) {
  const Archive archive = ValueOrThrow(Archive::Find(root_, "b/public"));
  WriteFile(GetIndexPath(settings_.index_directory, archive.GetKey()), "");
  const auto page =
      ValueOrThrow(catalog_.List(whole_root_, MakeListRequest("b")));
  ASSERT_EQ(page.traces_size(), 2);
  EXPECT_EQ(page.traces(0).state(), v1::INDEX_STATE_INDEXED);
  EXPECT_EQ(page.traces(1).state(), v1::INDEX_STATE_NOT_INDEXED);
}

TEST_F(CatalogTest, SuggestsOnlyGrantedTraces) {
  EXPECT_THAT(catalog_.SuggestTraces(whole_root_, "b/secrte"),
              HasSubstr("b/secret"));
  EXPECT_THAT(catalog_.SuggestTraces({root_, {"b/public"}}, "b/secrte"),
              ::testing::Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace traceq::server
