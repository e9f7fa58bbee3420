#include "storage/query/core/batched_result.h"

#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/row_builder.h"
#include "tests/support/value_or_throw.h"

namespace traceq::batched_result_test {
namespace {

using ::testing::ElementsAre;
using testing::ValueOrThrow;

constexpr ResultSchema kNumberSchema =
    MakeResultSchema("number", {columns::Unsigned("value")});

// Returns two batches of `batch_size` consecutive numbers.
ComputeBatch CountInBatches(uint64_t batch_size) {
  return [batch_size](uint64_t batch_index, Rows& rows) {
    RowBuilder<kNumberSchema> builder(rows.records);
    for (uint64_t i = 0; i < batch_size; ++i) {
      builder.Append(Cell<"value">(batch_index * batch_size + i));
    }
    rows.is_last = batch_index == 1;
    return absl::OkStatus();
  };
}

struct EmptyBudget final : MemoryBudget {
  absl::Status GrowTo(uint64_t /*total_bytes*/) override {
    return absl::ResourceExhaustedError("the budget is 0 bytes");
  }
  void ShrinkTo(uint64_t /*total_bytes*/) override {}
};

TEST(BatchedResult, ResumesAfterEveryPage) {
  QueryContext context;
  std::vector<uint64_t> values;
  Page page;
  while (true) {
    const QueryResult result = CreateBatchedResult(
        kNumberSchema, context, page.next, CountInBatches(3));
    RecordReader& reader = *result.parts[0];
    ASSERT_TRUE(ValueOrThrow(reader.Next({.max_records = 2}, page)));
    // A reader that resumes at the end of a batch first returns an empty page.
    if (page.records.empty() &&
        !ValueOrThrow(reader.Next({.max_records = 2}, page))) {
      break;
    }
    for (size_t i = 0; i < page.records.size(); ++i) {
      values.push_back(page.records[i][0]);
    }
    ASSERT_LE(values.size(), 6U);
  }
  EXPECT_THAT(values, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(BatchedResult, ReservesOnlyMemoryAbovePartBytes) {
  constexpr uint64_t kLargeBatchSize = QueryResult::kSmallPartBytes / 16;
  EmptyBudget budget;
  QueryContext context(nullptr, &budget);
  const auto read_page = [&](uint64_t batch_size, uint64_t expected_bytes) {
    const QueryResult result = CreateBatchedResult(
        kNumberSchema, context, {}, CountInBatches(batch_size), expected_bytes);
    Page page;
    return result.parts[0]->Next({}, page).status();
  };
  EXPECT_TRUE(read_page(100, 0).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(read_page(kLargeBatchSize, 0)));
  EXPECT_TRUE(read_page(kLargeBatchSize, 64 * kLargeBatchSize).ok());
}

}  // namespace
}  // namespace traceq::batched_result_test
