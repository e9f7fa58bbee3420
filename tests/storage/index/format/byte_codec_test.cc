#include "storage/index/format/byte_codec.h"

#include "gtest/gtest.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

TEST(ByteCodec, RoundTripsColumnsOfAnyWidthAndLag) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const size_t lag = random.NextBelow(5);
    const int bit_width = 1 + static_cast<int>(random.NextBelow(64));
    const bool is_cumulative = random.OneIn(2);
    Column values(random.NextLogUniform(9), random.NextBits());
    for (size_t position = lag; position < values.size(); ++position) {
      values[position] = (is_cumulative ? values[position - lag] : 0) +
                         random.NextLogUniform(bit_width) - 3;
    }
    ByteWriter out;
    out.WriteColumn(values, lag);
    ByteReader in(out.bytes());
    Column decoded;
    in.ReadColumn(decoded);
    ASSERT_TRUE(in.ok() && in.remaining().empty());
    ASSERT_EQ(decoded, values);
  }
}

TEST(ByteCodec, RoundTripsRecordsAndRejectsTruncatedInput) {
  std::vector<TestEvent> events =
      GenerateRandomTrace(1, {.location_count = 1, .events_per_location = 200})
          .GetAllEvents(false);
  RecordBatch batch;
  for (TestEvent& event : events) {
    event.location = 0;
    batch.Append(event.kind, event.time, event.row);
    for (const Attribute& attribute : event.attributes) {
      batch.AddAttribute(attribute);
    }
  }
  ByteWriter out;
  out.WriteRecords(batch);
  for (size_t size = 0; size <= out.bytes().size(); ++size) {
    ByteReader in({out.bytes().data(), size});
    in.ReadRecords(batch);
    ASSERT_EQ(in.ok(), size == out.bytes().size());
  }
  std::vector<TestEvent> decoded;
  AppendRecords(batch, decoded);
  EXPECT_EQ(decoded, events);
}

TEST(ByteCodec, EnforcesDecodedValueLimit) {
  ByteWriter out;
  for (int i = 0; i < 2; ++i) out.WriteColumn(Column(600, 7));
  ByteReader in(out.bytes(), 1000);
  Column values;
  in.ReadColumn(values);
  EXPECT_EQ(values, Column(600, 7));
  in.ReadColumn(values);
  EXPECT_FALSE(in.ok());
  EXPECT_TRUE(values.empty());
}

}  // namespace
}  // namespace traceq::testing
