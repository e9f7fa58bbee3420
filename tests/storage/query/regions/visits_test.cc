#include "storage/query/regions/visits.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <format>
#include <map>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

std::string FormatWindowAsInterval(TimeRange window) {
  return std::format("[{}, {})", window.first, window.end());
}

std::vector<RowFields> RunVisitQuery(ReferenceChecker& checker,
                                     VisitQuery query, VisitQuery::Mode mode) {
  query.mode = mode;
  return checker.RunQuery([&](Position start, QueryContext& context) {
    return QueryVisits(checker.index(), query, FormatWindowAsInterval, start,
                       context);
  });
}

// Returns {enter time, location, ~duration} of each row. The complement sorts
// longer visits first.
std::vector<Row> ListVisitKeys(const std::vector<RowFields>& rows) {
  std::vector<Row> keys;
  keys.reserve(rows.size());
  for (const RowFields& row : rows)
    keys.push_back({row["time"], row["location"], ~row["duration_ticks"]});
  return keys;
}

}  // namespace

void CheckVisits(ReferenceChecker& checker) {
  using Mode = VisitQuery::Mode;
  const std::vector<ReferenceVisit>& visits = checker.reference().visits();
  if (visits.empty()) return;
  const Regions& regions = checker.index().regions();
  const RegionId region =
      regions.GetCanonicalId(checker.random().PickElement(visits).region);
  VisitQuery query = {.selection = checker.selection(),
                      .regions = {region},
                      .count = 1 + checker.random().NextLogUniform(6)};
  std::vector<Row> keys_by_time;  // As from ListVisitKeys().
  std::map<Ticks, uint64_t> expected_histogram;
  for (const ReferenceVisit& visit : visits) {
    if (regions.GetCanonicalId(visit.region) != region) continue;
    query.regions.insert(visit.region);
    if (!query.selection.range.Contains(visit.enter_time)) continue;
    if (!query.selection.ContainsLocation(visit.location)) continue;
    const Ticks duration = visit.leave_time - visit.enter_time;
    keys_by_time.push_back({visit.enter_time, visit.location, ~duration});
    ++expected_histogram[std::bit_floor(duration)];
  }
  std::ranges::sort(keys_by_time);

  std::vector<Row> expected_longest = keys_by_time;
  std::ranges::stable_sort(expected_longest, {},
                           [](const Row& key) { return key[2]; });
  expected_longest.resize(std::min(expected_longest.size(), query.count));
  EXPECT_EQ(ListVisitKeys(RunVisitQuery(checker, query, Mode::kLongest)),
            expected_longest);

  std::vector<Row> expected_nth;
  if (query.count <= keys_by_time.size())
    expected_nth.push_back(keys_by_time[query.count - 1]);
  EXPECT_EQ(ListVisitKeys(RunVisitQuery(checker, query, Mode::kNth)),
            expected_nth);

  std::map<Ticks, uint64_t> histogram;
  for (const RowFields& row : RunVisitQuery(checker, query, Mode::kHistogram))
    histogram[row["least_ticks"]] = row["visits"];
  EXPECT_EQ(histogram, expected_histogram);
}

namespace {

TEST(Visits, MatchesReferenceOnRandomTraces) { CheckRandomTraces(CheckVisits); }

TEST(Visits, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckVisits);
}

TEST(Visits, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckVisits);
}

TEST(Visits, FormatsWindowOfAtLeastOneTickWithCallersFormatter) {
  TestTrace trace;
  trace.AddCall(0, 10, 90, 1);
  trace.AddCall(0, 95, 95, 1);
  const IndexedTrace index(trace);
  ReferenceChecker checker(index, 1);
  const std::vector<RowFields> rows = RunVisitQuery(
      checker, {.regions = {1}, .count = 2}, VisitQuery::Mode::kLongest);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].texts.at("window"), "[10, 90)");
  EXPECT_EQ(rows[1].texts.at("window"), "[95, 96)");
}

}  // namespace
}  // namespace traceq::testing
