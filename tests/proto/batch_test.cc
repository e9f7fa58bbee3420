#include "proto/batch.h"

#include <google/protobuf/text_format.h>

#include <cmath>
#include <memory>

#include "gtest/gtest.h"

namespace traceq::wire {
namespace {

// One kind, with a signed number, a list, and the mandatory attribute list.
constexpr char kHeaderText[] = R"pb(
  types { reading: READING_SIGNED }
  types { reading: READING_LIST }
  kinds {
    name: "row"
    fields { name: "offset" }
    fields { name: "members" type: 1 element_fields: 1 }
    fields {}
    fields { name: "attributes" type: 1 element_fields: 3 }
    fields {}
    fields {}
    fields {}
  }
)pb";

// Two records. All lists are empty, so their columns have no values.
constexpr char kColumnsText[] = R"pb(
  kinds { count: 2 }
  tables {
    columns { count: 2 base: 0xFFFFFFFFFFFFFFFF }
    columns {}
    columns {}
    columns {}
    columns {}
    columns {}
    columns {}
  }
)pb";

class BatchTest : public ::testing::Test {
 protected:
  void SetUp() override {
    using google::protobuf::TextFormat;
    const auto header = std::make_shared<v1::Header>();
    ASSERT_TRUE(TextFormat::ParseFromString(kHeaderText, header.get()));
    ASSERT_TRUE(schema_.SetHeader(header));
    ASSERT_TRUE(TextFormat::ParseFromString(kColumnsText, &columns_));
  }

  Schema schema_;
  v1::Columns columns_;
  Batch batch_;
};

TEST_F(BatchTest, NumberIsNanForListOrUnknownField) {
  ASSERT_TRUE(batch_.Decode(schema_, columns_));
  const size_t record_count = batch_.ForEach([](const Record& record) {
    EXPECT_EQ(record.Number("offset"), -1);
    EXPECT_TRUE(std::isnan(record.Number("members")));
    EXPECT_TRUE(std::isnan(record.Number("attributes")));
    EXPECT_TRUE(std::isnan(record.Number("absent")));
    return true;
  });
  EXPECT_EQ(record_count, 2U);
}

TEST_F(BatchTest, RejectsMissingOrDuplicateTable) {
  const v1::Table table = columns_.tables(0);
  *columns_.add_tables() = table;
  EXPECT_FALSE(batch_.Decode(schema_, columns_));
  columns_.clear_tables();
  EXPECT_FALSE(batch_.Decode(schema_, columns_));
  EXPECT_EQ(batch_.size(), 0U);
}

}  // namespace
}  // namespace traceq::wire
