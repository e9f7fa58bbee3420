#include "storage/query/regions/profile.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

// Long call paths are truncated at the front, so only suffixes are compared.
std::string GetPathSuffix(const std::string& path) {
  return path.substr(path.size() - std::min<size_t>(path.size(), 900));
}

// Each row's name, and its {visits, inclusive_ticks, exclusive_ticks,
// minimum_ticks, maximum_ticks, worst_location}.
using NamedProfileRows = std::multiset<std::pair<std::string, Row>>;

NamedProfileRows ComputeExpectedProfile(const ReferenceChecker& checker,
                                        ReferenceAnalyzer::GroupBy group_by) {
  struct Totals {
    ReferenceTotals sums = {};
    std::vector<Ticks> exclusive_ticks;  // Indexed like the locations.
  };
  const std::vector<LocationId>& locations = checker.locations();
  std::map<std::string, Totals> totals_by_name;
  for (size_t i = 0; i < locations.size(); ++i) {
    for (const auto& [name, values] : checker.reference().ComputeProfile(
             locations[i], checker.selection().range, group_by)) {
      Totals& totals = totals_by_name[name];
      for (size_t v = 0; v < values.size(); ++v) totals.sums[v] += values[v];
      totals.exclusive_ticks.resize(locations.size());
      totals.exclusive_ticks[i] = values[2];
    }
  }
  NamedProfileRows rows;
  for (const auto& [name, totals] : totals_by_name) {
    const auto& [sums, exclusive_ticks] = totals;
    const auto maximum = std::ranges::max_element(exclusive_ticks);
    const LocationId worst_location =
        *maximum == 0 ? kUndefined
                      : locations[maximum - exclusive_ticks.begin()];
    rows.insert({GetPathSuffix(name),
                 {sums[0], sums[1], sums[2], std::ranges::min(exclusive_ticks),
                  *maximum, worst_location}});
  }
  return rows;
}

void CheckProfile(ReferenceChecker& checker, ProfileKey key,
                  ReferenceAnalyzer::GroupBy group_by,
                  const std::string& name_column) {
  const auto query = [&](Position start, QueryContext& context) {
    return QueryProfile(checker.index(), {checker.selection(), key}, start,
                        context);
  };
  NamedProfileRows actual;
  for (const RowFields& row : checker.RunQuery(query)) {
    if (row["visits"] + row["inclusive_ticks"] == 0) continue;
    actual.insert(
        {GetPathSuffix(row.texts.at(name_column)),
         {row["visits"], row["inclusive_ticks"], row["exclusive_ticks"],
          row["minimum_ticks"], row["maximum_ticks"], row["worst_location"]}});
  }
  EXPECT_EQ(actual, ComputeExpectedProfile(checker, group_by)) << name_column;
}

}  // namespace

void CheckProfiles(ReferenceChecker& checker) {
  using GroupBy = ReferenceAnalyzer::GroupBy;
  CheckProfile(checker, ProfileKey::kRegion, GroupBy::kRegion, "region");
  CheckProfile(checker, ProfileKey::kParadigm, GroupBy::kParadigm, "paradigm");
  CheckProfile(checker, ProfileKey::kPath, GroupBy::kPath, "path");
}

namespace {

TEST(Profile, MatchesReferenceOnRandomTraces) {
  CheckRandomTraces(CheckProfiles);
}

TEST(Profile, TopKeepsAncestorsAndSumsOmittedPaths) {
  TestTrace trace;
  for (const RegionId region : {1, 2, 3, 4})
    trace.DefineRegion(region, std::format("f{}", region));
  trace.AddEnter(0, 0, 1);
  trace.AddCall(0, 1, 6, 3);
  trace.AddCall(0, 6, 56, 2);
  trace.AddLeave(0, 57, 1);
  trace.AddCall(0, 60, 67, 4);
  const IndexedTrace index(trace);
  QueryContext context;
  const ProfileQuery query = {.key = ProfileKey::kPath, .top = 1};
  std::vector<std::pair<std::string, Row>> actual;
  for (const TestEvent& record :
       ReadAll(QueryProfile(*index, query, {}, context))) {
    const RowFields row(record);
    actual.push_back({row.texts.at("path"),
                      {row["depth"], row["visits"], row["inclusive_ticks"],
                       row["exclusive_ticks"]}});
  }
  const std::vector<std::pair<std::string, Row>> expected = {
      {"f1", {0, 1, 57, 2}},
      {"f1/f2", {1, 1, 50, 50}},
      {"(2 more)", {kUndefined, 2, kUndefined, 12}}};
  EXPECT_EQ(actual, expected);
}

TEST(Profile, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckProfiles);
}

TEST(Profile, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckProfiles);
}

}  // namespace
}  // namespace traceq::testing
