#include "storage/query/regions/timeline.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "storage/base/error.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {
namespace {

// Returns the nonzero exclusive times by name, summed across `locations`.
std::map<std::string, Ticks> SumExclusiveTimes(
    const ReferenceAnalyzer& reference, std::span<const LocationId> locations,
    TimeRange range, ReferenceAnalyzer::GroupBy group_by) {
  std::map<std::string, Ticks> ticks_by_name;
  for (const LocationId location : locations) {
    for (const auto& [name, totals] :
         reference.ComputeProfile(location, range, group_by)) {
      if (totals[2] > 0) ticks_by_name[name] += totals[2];
    }
  }
  return ticks_by_name;
}

void CheckTimelineBin(const ReferenceChecker& checker, const RowFields& row,
                      std::span<const LocationId> locations) {
  using GroupBy = ReferenceAnalyzer::GroupBy;
  const TimeRange bin = {row["begin"], row["end"] - 1};
  std::map<std::string, Ticks> region_ticks =
      SumExclusiveTimes(checker.reference(), locations, bin, GroupBy::kRegion);
  Ticks max_ticks = 0;
  for (const Ticks ticks : std::views::values(region_ticks))
    max_ticks = std::max(max_ticks, ticks);
  EXPECT_EQ(row["dominant_ticks"], max_ticks);
  EXPECT_EQ(region_ticks[checker.index().regions().GetName(row["region"])],
            max_ticks);

  std::map<std::string, Ticks> paradigm_ticks;
  for (size_t i = 0; i < row.list.size(); i += 2) {
    paradigm_ticks[enums::GetValueName(enums::kParadigm, row.list[i])] =
        row.list[i + 1];
  }
  EXPECT_EQ(paradigm_ticks, SumExclusiveTimes(checker.reference(), locations,
                                              bin, GroupBy::kParadigm));
}

}  // namespace

void CheckTimeline(ReferenceChecker& checker) {
  Random& random = checker.random();
  const TimelineQuery query = {
      .selection = checker.selection(),
      .bin_count = 1 + random.NextLogUniform(checker.is_small_trace() ? 5 : 11),
      .grouping = random.OneIn(3) ? Grouping::kAll : Grouping::kLocation};
  const std::vector<RowFields> rows =
      checker.RunQuery([&](Position start, QueryContext& context) {
        return QueryTimeline(checker.index(), query, start, context);
      });
  const TimeRange window = query.selection.GetClippedRange(checker.index());
  Ticks busy_ticks = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const RowFields& row = rows[i];
    busy_ticks += row["busy_ticks"];
    ASSERT_EQ(row["begin"],
              row["bin"] == 0 ? window.first : rows[i - 1]["end"]);
    ASSERT_LT(row["begin"], row["end"]);
    // The reference is slow, so it checks a sample of about 20 bins.
    if (!random.OneIn(rows.size() / 20 + 1)) continue;
    CheckTimelineBin(checker, row,
                     query.grouping == Grouping::kAll
                         ? checker.locations()
                         : std::vector{row["location"]});
  }
  Ticks expected_busy_ticks = 0;
  for (const auto& [name, ticks] : SumExclusiveTimes(
           checker.reference(), checker.locations(), query.selection.range,
           ReferenceAnalyzer::GroupBy::kRegion)) {
    expected_busy_ticks += ticks;
  }
  EXPECT_EQ(busy_ticks, expected_busy_ticks);
}

namespace {

TEST(Timeline, MatchesReferenceOnRandomTraces) {
  CheckRandomTraces(CheckTimeline);
}

TEST(Timeline, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckTimeline);
}

TEST(Timeline, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckTimeline);
}

TEST(Timeline, RejectsBinCountOutOfRange) {
  const IndexedTrace index(GenerateRandomTrace(1));
  QueryContext context;
  const absl::Status status =
      QueryTimeline(*index, {.bin_count = 0}, {}, context).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_EQ(status.message(), "bins must be in [1, 100000], got 0");
  EXPECT_EQ(GetErrorDetails(status).field, "bins");
}

TEST(Timeline, ReadsCheckpointsInsteadOfChunks) {
  const IndexedTrace index(GenerateSolverTrace(1), kSolverChunkCapacity);
  const ReferenceAnalyzer reference(index);
  // Nearly every inner bin edge of this query has a checkpoint.
  const TimelineQuery query = {.selection = {.range = {4096, 4096 * 81 - 1}},
                               .bin_count = 80};
  QueryContext context;
  const std::vector<TestEvent> records =
      ReadAll(ValueOrThrow(QueryTimeline(*index, query, {}, context)));
  ASSERT_EQ(records.size(), 2 * query.bin_count);
  for (const TestEvent& record : records) {
    const RowFields row(record);
    ReferenceProfile expected = reference.ComputeProfile(
        row["location"], {row["begin"], row["end"] - 1},
        ReferenceAnalyzer::GroupBy::kRegion);
    EXPECT_EQ(row["mpi_ticks"], expected["MPI_Send"][2]);
  }
  EXPECT_LT(context.progress().bytes.current,
            context.progress().bytes.maximum / 5);
}

}  // namespace
}  // namespace traceq::testing
