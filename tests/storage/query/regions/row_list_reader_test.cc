#include "storage/query/regions/row_list_reader.h"

#include <cstdint>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "storage/query/core/row_builder.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

constexpr ResultSchema kNumberedRowSchema = MakeResultSchema(
    "numbered_row", {columns::Unsigned("number"), columns::Text("padding")});
constexpr size_t kPaddingBytes = 100;

// Row `i` of the list has the number 100 * `list_index` + `i`.
struct NumberedRowList {
  size_t size() const { return row_count; }
  std::vector<std::string> notes() const { return {"note"}; }
  void AppendRow(size_t row, RecordBatch& records) const {
    RowBuilder<kNumberedRowSchema>(records).Append(
        Cell<"number">(100 * list_index + row),
        Cell<"padding">(std::string(kPaddingBytes, 'x')));
  }

  size_t list_index;
  size_t row_count;
};

// Returns a result with a list for each of `row_counts`, three per batch.
QueryResult QueryNumberedRows(const std::vector<size_t>& row_counts,
                              Position start, QueryContext& context) {
  return CreateRowListResult<NumberedRowList>(
      kNumberedRowSchema, context, start,
      {.list_count = row_counts.size(), .lists_per_batch = 3},
      [row_counts](size_t i) -> absl::StatusOr<NumberedRowList> {
        return NumberedRowList{i, row_counts.at(i)};
      });
}

TEST(RowListReader, DeliversEachRowOnceAcrossPagesBatchesAndResumes) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::vector<size_t> row_counts(random.NextBelow(12));
    std::vector<uint64_t> expected;
    for (size_t i = 0; i < row_counts.size(); ++i) {
      row_counts[i] = random.OneIn(2) ? 0 : random.NextBelow(30);
      for (size_t row = 0; row < row_counts[i]; ++row)
        expected.push_back(100 * i + row);
    }
    QueryContext context;
    const auto query = [&](Position start) {
      return QueryNumberedRows(row_counts, start, context);
    };
    std::vector<uint64_t> actual;
    for (const TestEvent& record : ReadWithRandomResumes(query, random))
      actual.push_back(record.row[0]);
    ASSERT_EQ(actual, expected) << "seed " << seed;
  }
}

TEST(RowListReader, CountsTextAgainstValueLimit) {
  QueryContext context;
  const QueryResult result = QueryNumberedRows({20}, {}, context);
  Page page;
  ValueOrThrow(result.parts[0]->Next({.max_values = 4 * kPaddingBytes}, page));
  EXPECT_EQ(page.records.size(), 3);
  ValueOrThrow(result.parts[0]->Next({.max_values = 1}, page));
  EXPECT_EQ(page.records.size(), 1);
  EXPECT_EQ(page.next.skip_count, 4);
}

TEST(RowListReader, ReportsNotesOncePerBatch) {
  QueryContext context;
  const QueryResult result = QueryNumberedRows({2, 2, 2}, {}, context);
  Page page;
  while (ValueOrThrow(result.parts[0]->Next({.max_records = 1}, page))) {
  }
  EXPECT_THAT(page.notes, ::testing::ElementsAre("note"));
}

TEST(RowListReader, ReturnsNoRowsFromPositionPastEnd) {
  QueryContext context;
  const Position start = {.resume_key = UINT64_MAX, .skip_count = UINT64_MAX};
  EXPECT_THAT(ReadAll(QueryNumberedRows({2, 2, 2, 2}, start, context)),
              ::testing::IsEmpty());
}

}  // namespace
}  // namespace traceq::testing
