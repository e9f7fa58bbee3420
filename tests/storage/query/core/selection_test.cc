#include "storage/query/core/selection.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/time_window.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

using NameList = std::vector<std::string>;

// Far above 2^53, so a double cannot represent it exactly.
constexpr Ticks kBegin = (Ticks{1} << 60) + 1;

TestTrace CreateTenSecondTrace() {
  TestTrace trace({30, 10, 20, 1'000'000'000'000}, 1000);
  trace.DefineThread(11, 1);
  trace.DefineRegion(1, "MPI_Send");
  trace.DefineRegion(2'000'000'000, "MPI_Send");
  trace.DefineRegion(3, "f(int*)");
  trace.DefineRegion(4, "f(int, int)");
  trace.DefineRegion(5, "caf\xE9");
  trace.AddCall(10, kBegin, kBegin + 9999, 1);
  return trace;
}

TEST(Selection, ResolvesExactHalfOpenWindows) {
  const IndexedTrace index(CreateTenSecondTrace());
  const auto resolve_window = [&](const char* from, const char* to) {
    const TimeRange range = ValueOrThrow(ResolveWindow(*index, from, to));
    return std::pair(range.first - kBegin, range.last - kBegin);
  };
  EXPECT_THAT(resolve_window("1.5s", "2s"), Pair(1500, 1999));
  EXPECT_THAT(resolve_window(" 20 MS ", ".5min"), Pair(20, 29'999));
  EXPECT_THAT(resolve_window("50%", "100%"), Pair(5000, 9999));
  EXPECT_THAT(resolve_window("0", "1500µs"), Pair(0, 1));
  EXPECT_THAT(resolve_window("1ns", "@1152921504606846980"), Pair(1, 2));
  EXPECT_EQ(ValueOrThrow(ResolveWindow(*index, "", "")).last, ~Ticks{0});
  EXPECT_EQ(
      ValueOrThrow(ResolveWindow(*index, "", "9999999999999999999h")).last,
      ~Ticks{0});
  EXPECT_TRUE(ValueOrThrow(ResolveWindow(*index, "1s", "1s")).empty());
  EXPECT_TRUE(ValueOrThrow(ResolveWindow(*index, "", "@0")).empty());
}

TEST(Selection, RejectsMalformedWindows) {
  const IndexedTrace index(CreateTenSecondTrace());
  for (const char* time : {"5", "-1s", "1,5s", "1.2.3s", "s", "@", "@-1",
                           "@1.5", "1parsec", "@18446744073709551616"}) {
    EXPECT_TRUE(
        absl::IsInvalidArgument(ResolveWindow(*index, time, "").status()))
        << time;
  }
  EXPECT_TRUE(
      absl::IsInvalidArgument(ResolveWindow(*index, "2s", "1s").status()));
}

TEST(Selection, ResolvesLocationsByIdRankOrName) {
  const IndexedTrace index(CreateTenSecondTrace());
  const auto resolve_locations =
      [&](const std::vector<std::string>& selectors) {
        return *ValueOrThrow(ResolveLocations(*index, selectors));
      };
  EXPECT_THAT(resolve_locations({"30", "10", "10"}), ElementsAre(10, 30));
  EXPECT_THAT(resolve_locations({"15-18446744073709551615"}),
              ElementsAre(20, 30, 1'000'000'000'000));
  EXPECT_THAT(resolve_locations({"rank:0-1"}), ElementsAre(10, 11, 30));
  EXPECT_THAT(resolve_locations({"rank 2"}), ElementsAre(20));
  EXPECT_THAT(resolve_locations({"n*1"}), ElementsAre(20, 1'000'000'000'000));
  EXPECT_TRUE(
      absl::IsNotFound(ResolveLocations(*index, NameList{"12"}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(
      ResolveLocations(*index, NameList{"9-3"}).status()));
}

TEST(Selection, PrefersExactRegionNamesOverGlobs) {
  const IndexedTrace index(CreateTenSecondTrace());
  EXPECT_THAT(ValueOrThrow(ResolveRegions(*index, NameList{"MPI_Send"})),
              UnorderedElementsAre(1, 2'000'000'000));
  EXPECT_THAT(ValueOrThrow(ResolveRegions(*index, NameList{"f(int*)"})),
              UnorderedElementsAre(3));
  EXPECT_THAT(ValueOrThrow(ResolveRegions(*index, NameList{"f(*"})),
              UnorderedElementsAre(3, 4));
  EXPECT_THAT(ValueOrThrow(ResolveRegions(*index, NameList{"caf\uFFFD"})),
              UnorderedElementsAre(5));
  EXPECT_TRUE(
      absl::IsNotFound(ResolveRegions(*index, NameList{"MPI_Sned"}).status()));
}

TEST(Selection, ResolvesSingleTimeWithSaturation) {
  const IndexedTrace index(CreateTenSecondTrace());
  EXPECT_EQ(ValueOrThrow(ResolveTime(*index, "time", "2s")), kBegin + 2000);
  EXPECT_EQ(ValueOrThrow(ResolveTime(*index, "time", "9999999999999999999h")),
            ~Ticks{0});
}

TEST(Selection, ErrorsHaveReasonFieldAndValue) {
  const IndexedTrace index(CreateTenSecondTrace());
  const auto get_details = [](const auto& result) {
    return GetErrorDetails(result.status());
  };
  EXPECT_THAT(get_details(ResolveTime(*index, "time", "5")),
              FieldsAre("INVALID_VALUE", "time", "5", ""));
  EXPECT_THAT(get_details(ResolveWindow(*index, "1x", "2s")),
              FieldsAre("INVALID_VALUE", "from", "1x", ""));
  EXPECT_THAT(get_details(ResolveWindow(*index, "2s", "1s")),
              FieldsAre("INVALID_VALUE", "to", "1s", ""));
  EXPECT_THAT(get_details(ResolveLocations(*index, NameList{"rank:x"})),
              FieldsAre("INVALID_VALUE", "locations", "rank:x", ""));
  EXPECT_THAT(get_details(ResolveLocations(*index, NameList{"10", "!12"})),
              FieldsAre("UNKNOWN_NAME", "locations", "12", ""));
  EXPECT_THAT(get_details(ResolveRegions(*index, NameList{"main"})),
              FieldsAre("UNKNOWN_NAME", "regions", "main", ""));
  EXPECT_THAT(get_details(ResolveKinds(Stream::kMarkers, NameList{"enter"})),
              FieldsAre("UNKNOWN_NAME", "kinds", "enter", ""));
  EXPECT_THAT(get_details(ResolveRegions(*index, NameList(1001, "f(*"))),
              FieldsAre("LIMIT_EXCEEDED", "regions", "1000", ""));
  EXPECT_THAT(GetErrorDetails(CreateLimitError(7, "rows")),
              FieldsAre("LIMIT_EXCEEDED", "", "7", ""));
}

TEST(Selection, SuggestsSimilarNames) {
  const IndexedTrace index(CreateTenSecondTrace());
  EXPECT_EQ(ResolveRegions(*index, NameList{"MPI_Sned"}).status().message(),
            R"(no region is named "MPI_Sned"; did you mean "MPI_Send"?)");
}

}  // namespace
}  // namespace traceq::testing
