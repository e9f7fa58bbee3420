// Tests RecordBatch and the lookup of definitions by id.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

TEST(RecordBatch, AppendsRangesAndIndexedRecords) {
  std::vector<TestEvent> events =
      GenerateRandomTrace(1, {.location_count = 1, .events_per_location = 300})
          .GetAllEvents(false);
  RecordBatch source;
  for (TestEvent& event : events) {
    event.location = 0;
    source.Append(event.kind, event.time, event.row);
    source.AddAttributes(event.attributes);
  }
  Random random(1);
  RecordBatch batch;
  std::vector<TestEvent> expected;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const size_t begin = random.NextBelow(events.size());
    const size_t end =
        std::min(events.size(), begin + random.NextLogUniform(5));
    std::vector<uint32_t> indices;
    for (size_t i = begin; i < end; ++i) indices.push_back(i);
    if (random.OneIn(2)) {
      batch.AppendRange(source, begin, end);
    } else {
      // A permutation whose first and last indices still match a contiguous
      // range.
      if (indices.size() > 3 && random.OneIn(2))
        std::swap(indices[1], indices[2]);
      batch.AppendFrom(source, indices);
    }
    for (const uint32_t i : indices) expected.push_back(events[i]);
  }
  std::vector<TestEvent> actual;
  AppendRecords(batch, actual);
  EXPECT_EQ(actual, expected);
  const size_t list_value_count = batch.list_value_count();
  batch.RecountListValues();
  EXPECT_EQ(list_value_count, batch.list_value_count());
}

TEST(Definitions, ReturnsLastDefinitionOfIdForAnyInsertionOrder) {
  Random random(1);
  Definitions definitions;
  std::map<uint64_t, std::string> expected;
  constexpr size_t kCount = 300;
  for (size_t i = 0; i < kCount; ++i) {
    const uint64_t id = random.OneIn(3)
                            ? definitions.GetDenseIdCount(Type::kString)
                            : random.NextLogUniform(9);
    expected[id] = absl::StrCat("text ", i);
    definitions.AddString(id, expected[id]);
  }
  EXPECT_EQ(definitions.duplicate_count(), kCount - expected.size());
  for (uint64_t id = 0; id < 600; ++id) {
    EXPECT_EQ(definitions.Contains(Type::kString, id), expected.contains(id));
    EXPECT_EQ(definitions.GetString(id), expected[id]);
  }
}

}  // namespace
}  // namespace traceq::testing
