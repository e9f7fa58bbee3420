#include "storage/query/regions/stacks.h"

#include <cstdint>
#include <map>
#include <string>

#include "gtest/gtest.h"
#include "tests/storage/query/reference_checker.h"

namespace traceq::testing {

void CheckStacks(ReferenceChecker& checker) {
  const Ticks time = checker.selection().range.last;
  std::map<std::string, uint64_t> expected;
  for (const LocationId location : checker.locations())
    ++expected[checker.reference().GetStackPath(location, time)];

  const auto query = [&](Position start, QueryContext& context) {
    return QueryStacks(checker.index(), checker.selection(), time, start,
                       context);
  };
  std::map<std::string, uint64_t> actual;
  for (const RowFields& row : checker.RunQuery(query))
    actual[row.texts.at("stack")] += row["count"];
  EXPECT_EQ(actual, expected);
}

namespace {

TEST(Stacks, MatchesReferenceOnRandomTraces) { CheckRandomTraces(CheckStacks); }

TEST(Stacks, MatchesReferenceOnSingleChunkTracks) {
  CheckSingleChunkTracks(CheckStacks);
}

TEST(Stacks, MatchesReferenceWhenUsingSummaries) {
  CheckTracksWithSummaries(CheckStacks);
}

}  // namespace
}  // namespace traceq::testing
