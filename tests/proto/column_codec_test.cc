#include "proto/column_codec.h"

#include "gtest/gtest.h"
#include "tests/support/test_trace.h"
#include "traceq/v1/records.pb.h"

namespace traceq::wire {
namespace {

TEST(ColumnCodec, RoundTripsEveryPacking) {
  testing::Random random(1);
  for (int i = 0; i < 1500; ++i) {
    const int bit_count = 1 + static_cast<int>(random.NextBelow(64));
    std::vector<uint64_t> values(random.NextLogUniform(11), random.NextBits());
    const bool is_constant = i % 7 == 0;
    if (!is_constant) {
      for (uint64_t& value : values) value += random.NextLogUniform(bit_count);
    }
    v1::Column column;
    PackColumn(values, static_cast<Packing>(i % 3), column);
    if (random.OneIn(2)) CompressColumn(column);
    std::vector<uint64_t> unpacked = {1};
    ASSERT_TRUE(UnpackColumn(column, unpacked));
    ASSERT_EQ(unpacked, values);
  }
}

TEST(ColumnCodec, EncodesSparseIdsInOneByteEach) {
  v1::Column column;
  PackColumn({1'000'000'000'000, 7, ~uint64_t{0}, 7}, Packing::kDictionary,
             column);
  EXPECT_EQ(column.data(), std::string("\0\1\2\1", 4));
}

TEST(ColumnCodec, RejectsMalformedColumns) {
  v1::Column valid_column;
  PackColumn({5, 9, 5}, Packing::kDictionary, valid_column);
  const std::vector<void (*)(v1::Column&)> corruptions = {
      [](v1::Column& c) { c.set_count(4); },
      [](v1::Column& c) {
        c.set_width(3);
        c.set_count(1);
      },
      [](v1::Column& c) { c.set_base(1); },
      [](v1::Column& c) { c.set_compressed(true); },
      [](v1::Column& c) {
        c.clear_data();
        c.set_width(0);
        c.set_count(UINT32_MAX);
      }};
  for (const auto corrupt_column : corruptions) {
    v1::Column column = valid_column;
    corrupt_column(column);
    std::vector<uint64_t> values;
    EXPECT_FALSE(UnpackColumn(column, values)) << column.DebugString();
  }
}

}  // namespace
}  // namespace traceq::wire
