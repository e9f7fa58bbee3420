// Tests the memory reservations and the planning of the region queries.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "storage/query/regions/comparison.h"
#include "storage/query/regions/profile.h"
#include "storage/query/regions/slices.h"
#include "storage/query/regions/stacks.h"
#include "storage/query/regions/timeline.h"
#include "storage/query/regions/visits.h"
#include "tests/support/fake_file.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

struct LimitedBudget final : MemoryBudget {
  explicit LimitedBudget(uint64_t limit) : limit_bytes(limit) {}

  absl::Status GrowTo(uint64_t bytes) override {
    if (bytes > limit_bytes) return absl::ResourceExhaustedError("over limit");
    total_bytes = bytes;
    return absl::OkStatus();
  }
  void ShrinkTo(uint64_t bytes) override { total_bytes = bytes; }

  const uint64_t limit_bytes;
  uint64_t total_bytes = 0;
};

// Location 0 calls 12,000 different regions once each. Location 1 then recurses
// 40,000 times into region 0. Each query holds more than 256 KiB for this
// trace.
TestTrace CreateMemoryIntensiveTrace() {
  TestTrace trace({0, 1});
  for (RegionId region = 1; region <= 12'000; ++region)
    trace.AddCall(0, 10 * region, 10 * region + 9, region);
  for (Ticks time = 0; time < 40'000; ++time)
    trace.AddEnter(1, 200'000 + time, 0);
  return trace;
}

QueryResult QueryLongestVisits(const Index& index, RegionId region,
                               QueryContext& context) {
  return ValueOrThrow(QueryVisits(
      index, {.regions = {region}, .count = kMaxVisits},
      [](TimeRange /*window*/) { return std::string(); }, {}, context));
}

absl::Status DrainResult(const QueryResult& result) {
  Page page;
  for (const auto& part : result.parts) {
    absl::StatusOr<bool> has_more = true;
    while (has_more.value_or(false)) has_more = part->Next({}, page);
    if (!has_more.ok()) return has_more.status();
  }
  return absl::OkStatus();
}

struct RegionQueryCase {
  const char* name;
  QueryResult (*plan)(const Index& index, QueryContext& context);
};

constexpr RegionQueryCase kRegionQueryCases[] = {
    {"StoredProfile",
     [](const Index& index, QueryContext& context) {
       return QueryProfile(index, {}, {}, context);
     }},
    {"GroupedProfile",
     [](const Index& index, QueryContext& context) {
       return QueryProfile(index, {.grouping = Grouping::kRank}, {}, context);
     }},
    {"PathProfile",
     [](const Index& index, QueryContext& context) {
       const Selection selection = {.locations = std::vector<LocationId>{0}};
       return QueryProfile(index, {selection, ProfileKey::kPath}, {}, context);
     }},
    {"Comparison",
     [](const Index& index, QueryContext& context) {
       return QueryComparison({&index, {}}, {&index, {}}, /*inclusive=*/false,
                              {}, context);
     }},
    {"GroupedTimeline",
     [](const Index& index, QueryContext& context) {
       return ValueOrThrow(QueryTimeline(
           index, {.bin_count = 20, .grouping = Grouping::kAll}, {}, context));
     }},
    {"Stacks",
     [](const Index& index, QueryContext& context) {
       return QueryStacks(index, {}, index.extent().last, {}, context);
     }},
    {"Visits",
     [](const Index& index, QueryContext& context) {
       return QueryLongestVisits(index, 0, context);
     }},
    {"Slices", [](const Index& index, QueryContext& context) {
       return QuerySlices(index, {}, {}, context);
     }}};

class RegionQueryResources : public ::testing::TestWithParam<RegionQueryCase> {
 protected:
  // Returns the query's status, and expects it to release all of its memory.
  absl::Status RunWithLimit(uint64_t limit_bytes) const {
    LimitedBudget budget(limit_bytes);
    QueryContext context(nullptr, &budget);
    const absl::Status status = DrainResult(GetParam().plan(*index_, context));
    EXPECT_TRUE(context.CreateReservation().Resize(limit_bytes).ok());
    return status;
  }

  const IndexedTrace index_{CreateMemoryIntensiveTrace()};
};

TEST_P(RegionQueryResources, FailsOnlyOverMemoryLimitAndReleasesMemory) {
  const absl::Status status = RunWithLimit(MemoryTracker::kStepBytes);
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
  EXPECT_EQ(RunWithLimit(16 << 20), absl::OkStatus());
}

TEST_P(RegionQueryResources, PlansWithoutReadingOrReserving) {
  FakeFile* file = nullptr;
  const auto wrap_file = [&file](std::unique_ptr<RandomAccessFile> real_file) {
    auto fake_file = std::make_unique<FakeFile>(std::move(real_file));
    file = fake_file.get();
    return fake_file;
  };
  BlockCache cache(1 << 20);
  const std::shared_ptr<const Index> index = ValueOrThrow(
      Index::Open(ValueOrThrow(BlockReader::Open(
                      index_->path(), index_->fingerprint(), {}, wrap_file)),
                  cache));
  const uint64_t initial_read_count = file->GetReadCount();
  LimitedBudget budget(UINT64_MAX);
  QueryContext context(nullptr, &budget);
  const QueryResult result = GetParam().plan(*index, context);
  EXPECT_EQ(file->GetReadCount(), initial_read_count);
  EXPECT_EQ(budget.total_bytes, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, RegionQueryResources,
                         ::testing::ValuesIn(kRegionQueryCases),
                         [](const auto& test) { return test.param.name; });

TEST(VisitsMemory, FollowsVisitsFoundAndNotRequestedCount) {
  const IndexedTrace index(CreateMemoryIntensiveTrace());
  LimitedBudget budget(MemoryTracker::kStepBytes);
  QueryContext context(nullptr, &budget);
  EXPECT_EQ(ReadAll(QueryLongestVisits(*index, 7, context)).size(), 1);
}

}  // namespace
}  // namespace traceq::testing
