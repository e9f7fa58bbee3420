#include "storage/base/name_suggester.h"

#include <initializer_list>

#include "gmock/gmock.h"

namespace traceq::testing {
namespace {

std::string SuggestNames(absl::string_view input,
                         std::initializer_list<absl::string_view> candidates) {
  NameSuggester suggester(input);
  for (const absl::string_view name : candidates) suggester.AddCandidate(name);
  return suggester.FormatSuggestions();
}

TEST(NameSuggester, AcceptsOneEditOfShortNameIgnoringCase) {
  for (const char* input : {"MAIN", "mian", "man", "maim"}) {
    EXPECT_EQ(SuggestNames(input, {"main", "solve"}),
              R"(; did you mean "main"?)")
        << input;
  }
  EXPECT_EQ(SuggestNames("mxxn", {"main", "solve"}), "");
}

TEST(NameSuggester, AcceptsSubstringOfAtLeastThreeBytes) {
  EXPECT_EQ(SuggestNames("red", {"MPI_Allreduce"}),
            R"(; did you mean "MPI_Allreduce"?)");
  EXPECT_EQ(SuggestNames("re", {"MPI_Allreduce"}), "");
}

TEST(NameSuggester, ListsThreeNearestDistinctNames) {
  EXPECT_EQ(
      SuggestNames("send", {"MPI_Isend", "sent", "sent", "MPI_Send", "bend"}),
      R"(; did you mean "bend", "sent" or "MPI_Send"?)");
}

TEST(NameSuggester, SuggestsNameByItsMatchText) {
  NameSuggester suggester("mlet");
  suggester.AddCandidate("runs/melt", /*match_text=*/"melt");
  EXPECT_EQ(suggester.FormatSuggestions(), R"(; did you mean "runs/melt"?)");
}

}  // namespace
}  // namespace traceq::testing
