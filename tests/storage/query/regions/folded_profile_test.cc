// Compares the folded profile with a folding of the grouped profile's rows.

#include "storage/query/regions/folded_profile.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/reference_analyzer.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// {location, rank and node of the first group; group count; name; ticks}.
using FoldedProfileRow = std::tuple<Row, uint64_t, std::string, Ticks>;

Row GetGroupKey(const RowFields& row) {
  return {row["location"], row["rank"], row["node"]};
}

std::vector<FoldedProfileRow> FoldProfileRows(
    const std::vector<TestEvent>& records, const std::string& name_field,
    size_t max_groups) {
  std::vector<Row> keys;
  std::vector<std::map<std::string, Ticks>> groups;
  std::map<std::string, Ticks> totals;
  for (const TestEvent& record : records) {
    const RowFields row(record);
    if (keys.empty() || keys.back() != GetGroupKey(row)) {
      keys.push_back(GetGroupKey(row));
      groups.emplace_back();
    }
    groups.back()[row.texts.at(name_field)] += row["exclusive_ticks"];
    totals[row.texts.at(name_field)] += row["exclusive_ticks"];
  }
  std::vector<std::pair<std::string, Ticks>> names(totals.begin(),
                                                   totals.end());
  std::ranges::stable_sort(names, std::greater(),
                           &std::pair<std::string, Ticks>::second);
  size_t step = 1;
  while (step * max_groups < groups.size()) step *= 2;
  std::vector<FoldedProfileRow> rows;
  for (size_t first = 0; first < groups.size(); first += step) {
    const size_t count = std::min(step, groups.size() - first);
    std::map<std::string, Ticks> sums;
    for (size_t i = first; i < first + count; ++i) {
      for (const auto& [name, ticks] : groups[i]) sums[name] += ticks;
    }
    for (const auto& [name, total] : names) {
      if (sums.contains(name))
        rows.emplace_back(keys[first], count, name, sums[name]);
    }
  }
  return rows;
}

TEST(FoldedProfile, MatchesReference) {
  const IndexedTrace index(GenerateRandomTrace(
      1, {.location_count = 70, .events_per_location = 30}));
  const TimeRange extent = index->extent();
  // Some groups have no rows in this window.
  const Selection early = {{extent.first, extent.first + 100}};
  for (const ProfileQuery& query : std::vector<ProfileQuery>{
           {.grouping = Grouping::kLocation},
           {.selection = early, .grouping = Grouping::kLocation},
           {.grouping = Grouping::kRank, .top = 2},
           {.key = ProfileKey::kPath, .grouping = Grouping::kNode},
           {.key = ProfileKey::kParadigm, .grouping = Grouping::kRank}}) {
    QueryContext context;
    const std::vector<TestEvent> records =
        ReadAll(QueryProfile(*index, query, {}, context));
    ASSERT_FALSE(records.empty());
    for (const size_t max_groups : {1, 5, 32, 100}) {
      std::vector<FoldedProfileRow> rows;
      for (const TestEvent& record : ReadAll(ValueOrThrow(
               QueryFoldedProfile(*index, query, max_groups, {}, context)))) {
        const RowFields row(record);
        rows.emplace_back(GetGroupKey(row), row["groups"], row.texts.at("name"),
                          row["exclusive_ticks"]);
      }
      const std::string name_field =
          query.key == ProfileKey::kParadigm ? "paradigm" : "region";
      ASSERT_EQ(rows, FoldProfileRows(records, name_field, max_groups))
          << max_groups;
    }
  }
}

TEST(FoldedProfile, RejectsInclusiveTimeAndTooManyGroups) {
  const IndexedTrace index(GenerateRandomTrace(1));
  QueryContext context;
  for (const absl::Status& status :
       {QueryFoldedProfile(*index, {}, kMaxFoldedGroups + 1, {}, context)
            .status(),
        QueryFoldedProfile(*index, {.inclusive = true}, 4, {}, context)
            .status()}) {
    EXPECT_TRUE(absl::IsInvalidArgument(status));
    EXPECT_EQ(GetErrorDetails(status).field, "max_groups");
  }
}

}  // namespace
}  // namespace traceq::testing
