#include "storage/query/core/row_builder.h"

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "storage/query/core/groups.h"
#include "storage/query/core/record_reader.h"

namespace traceq::row_builder_test {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

constexpr ResultSchema kPairSchema = MakeResultSchema(
    "pair", {columns::Unsigned("count"), columns::Duration("ticks")});
constexpr ResultSchema kTimedSchema =
    MakeTimedResultSchema("timed", {columns::Unsigned("count")});
constexpr ResultSchema kScalarSchema = MakeResultSchema(
    "scalars",
    {columns::Bool("flag"), columns::Signed("offset"), columns::Double("mean"),
     columns::Enum("wait", enums::kWaitKind), columns::TypeName("type")});
constexpr ResultSchema kTaggedSchema =
    MakeResultSchema("tagged", {columns::Tagged("value", "type")});
constexpr ResultSchema kListSchema = MakeResultSchema(
    "lists",
    {columns::Text("name"),
     columns::List("times", {columns::Rank("rank"), columns::Double("time")}),
     columns::List("ids", {columns::Unsigned("id")})});
constexpr ResultSchema kGroupedSchema =
    MakeResultSchema("grouped", {kGroupColumns, kPairSchema.column_list});

template <const ResultSchema& kSchema, typename... Arguments>
constexpr bool kCanAppend =
    requires(RowBuilder<kSchema> builder, Arguments... arguments) {
      builder.Append(arguments...);
    };

template <typename T = uint64_t>
using CountCell = NamedCell<"count", T>;
template <typename T = uint64_t>
using TicksCell = NamedCell<"ticks", T>;

// The number, names and order of cells.
static_assert(kCanAppend<kPairSchema, CountCell<>, TicksCell<>>);
static_assert(kCanAppend<kPairSchema, std::tuple<CountCell<>, TicksCell<>>>);
static_assert(!kCanAppend<kPairSchema, CountCell<>>);
static_assert(!kCanAppend<kPairSchema, CountCell<>, TicksCell<>, TicksCell<>>);
static_assert(!kCanAppend<kPairSchema, TicksCell<>, CountCell<>>);
static_assert(!kCanAppend<kPairSchema, std::tuple<TicksCell<>, CountCell<>>>);
static_assert(
    !kCanAppend<kPairSchema, CountCell<>, NamedCell<"tick", uint64_t>>);
static_assert(!kCanAppend<kPairSchema, uint64_t, uint64_t>);

// Exactly the timed schemas take a time and a location.
static_assert(kCanAppend<kTimedSchema, Ticks, LocationId, CountCell<>>);
static_assert(!kCanAppend<kTimedSchema, CountCell<>>);
static_assert(
    !kCanAppend<kPairSchema, Ticks, LocationId, CountCell<>, TicksCell<>>);

// The types of values.
template <typename Count, typename Duration>
constexpr bool kCanAppendPair =
    kCanAppend<kPairSchema, CountCell<Count>, TicksCell<Duration>>;
static_assert(kCanAppendPair<uint32_t, std::optional<Ticks>>);
static_assert(!kCanAppendPair<std::optional<uint64_t>, Ticks>);
static_assert(!kCanAppendPair<std::nullopt_t, Ticks>);
static_assert(!kCanAppendPair<int, Ticks>);
static_assert(!kCanAppendPair<bool, Ticks>);
static_assert(!kCanAppendPair<uint64_t, double>);
static_assert(!kCanAppendPair<uint64_t, std::optional<double>>);
static_assert(kCanAppend<kTaggedSchema, NamedCell<"value", double>>);
static_assert(!kCanAppend<kTaggedSchema, NamedCell<"value", uint64_t>>);

template <typename Name, typename TimesElement>
constexpr bool kCanAppendLists =
    kCanAppend<kListSchema, NamedCell<"name", Name>,
               NamedCell<"times", std::vector<TimesElement>>,
               NamedCell<"ids", std::vector<uint64_t>>>;
static_assert(kCanAppendLists<std::string, std::pair<uint64_t, double>>);
static_assert(!kCanAppendLists<uint64_t, std::pair<uint64_t, double>>);
static_assert(!kCanAppendLists<std::string, std::pair<double, uint64_t>>);
static_assert(!kCanAppendLists<std::string, std::tuple<uint64_t>>);
static_assert(!kCanAppendLists<std::string, uint64_t>);

std::vector<Row> FlattenRows(const RecordBatch& records) {
  std::vector<Row> rows(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    const KindSpec& spec = records[i].spec();
    for (int field = 0; field < spec.declared_field_count;
         field += 1 + spec.fields()[field].element_field_count) {
      records[i].AppendField(field, rows[i]);
    }
  }
  return rows;
}

std::vector<std::pair<std::string, Type>> ListFields(
    const ResultSchema& schema) {
  std::vector<std::pair<std::string, Type>> fields;
  for (const Field& field : schema.spec.declared_fields()) {
    fields.emplace_back(field.name, field.type);
  }
  return fields;
}

uint64_t GetBits(double value) { return std::bit_cast<uint64_t>(value); }

TEST(ResultSchema, ExpandsColumnsToRecordFields) {
  EXPECT_THAT(
      ListFields(kTaggedSchema),
      ElementsAre(Pair("type", Type::kTypeTag), Pair("value", Type::kValue)));
  EXPECT_THAT(ListFields(kListSchema),
              ElementsAre(Pair("name", Type::kText), Pair("", Type::kByte),
                          Pair("times", Type::kList), Pair("rank", Type::kRank),
                          Pair("time", Type::kDouble), Pair("ids", Type::kList),
                          Pair("id", Type::kUint64)));
}

TEST(ResultSchema, DeterminesWhetherResultHasTimesAndLocations) {
  const QueryResult timed = QueryResult::Create(kTimedSchema);
  EXPECT_EQ(timed.schema, &kTimedSchema);
  EXPECT_TRUE(timed.has_times && timed.has_locations);
  const QueryResult untimed = QueryResult::Create(kPairSchema);
  EXPECT_FALSE(untimed.has_times || untimed.has_locations);
}

TEST(RowBuilder, EncodesScalars) {
  enum class Wait { kLateSender, kCollective };
  RecordBatch records;
  RowBuilder<kScalarSchema>(records).Append(
      Cell<"flag">(true), Cell<"offset">(-2), Cell<"mean">(1.5),
      Cell<"wait">(Wait::kCollective), Cell<"type">(Type::kInt64));
  EXPECT_THAT(FlattenRows(records),
              ElementsAre(Row{1, ~uint64_t{1}, GetBits(1.5), 1,
                              ToTypeTag(Type::kInt64)}));
  EXPECT_EQ(records[0].kind(), kResultKind);
}

TEST(RowBuilder, EncodesEmptyOptionalAsUndefined) {
  RecordBatch records;
  RowBuilder<kPairSchema> builder(records);
  builder.Append(Cell<"count">(1U), Cell<"ticks">(std::optional<Ticks>(7)));
  builder.Append(Cell<"count">(2U), Cell<"ticks">(std::optional<uint32_t>()));
  builder.Append(Cell<"count">(3U), Cell<"ticks">(std::nullopt));
  EXPECT_THAT(FlattenRows(records),
              ElementsAre(Row{1, 7}, Row{2, kUndefined}, Row{3, kUndefined}));
}

TEST(RowBuilder, WritesTypeTags) {
  RecordBatch records;
  RowBuilder<kTaggedSchema> builder(records);
  builder.Append(Cell<"value">(TaggedValue{Type::kLocation, 4}));
  builder.Append(Cell<"value">(std::optional(2.5)));
  builder.Append(Cell<"value">(std::optional<double>()));
  builder.Append(Cell<"value">(std::nullopt));
  const Row no_value = {ToTypeTag(Type::kNone), 0};
  EXPECT_THAT(FlattenRows(records),
              ElementsAre(Row{ToTypeTag(Type::kLocation), 4},
                          Row{ToTypeTag(Type::kDouble), GetBits(2.5)}, no_value,
                          no_value));
}

TEST(RowBuilder, WritesTextsAndLists) {
  const std::map<uint64_t, double> times = {{3, 0.5}, {4, 2.0}};
  const std::vector<std::pair<uint64_t, double>> no_times;
  const std::vector<uint64_t> ids = {9};
  RecordBatch records;
  RowBuilder<kListSchema> builder(records);
  builder.Append(Cell<"name">("a\xFF"), Cell<"times">(times), Cell<"ids">(ids));
  builder.Append(Cell<"name">(std::string()), Cell<"times">(no_times),
                 Cell<"ids">(std::vector<uint64_t>()));
  builder.Append(Cell<"name">(std::string_view("b")), Cell<"times">(no_times),
                 Cell<"ids">(ids));
  EXPECT_THAT(
      FlattenRows(records),
      ElementsAre(Row{2, 'a', 0xFF, 2, 3, GetBits(0.5), 4, GetBits(2.0), 1, 9},
                  Row{0, 0, 0}, Row{1, 'b', 0, 1, 9}));
  EXPECT_EQ(records.list_value_count(), 9U);
}

TEST(RowBuilder, WritesTimeAndLocation) {
  RecordBatch records;
  RowBuilder<kTimedSchema>(records).Append(10, 2, Cell<"count">(1U));
  RowBuilder<kTimedSchema>(records).Append(20, 3, Cell<"count">(5U));
  EXPECT_THAT(records.times(), ElementsAre(10, 20));
  EXPECT_THAT(records.locations(), ElementsAre(2, 3));
  EXPECT_THAT(FlattenRows(records), ElementsAre(Row{1}, Row{5}));
}

TEST(RowBuilder, FlattensTuplesOfCells) {
  const LocationGroup group = {.rank = 3, .node = 4};
  RecordBatch records;
  RowBuilder<kGroupedSchema>(records).Append(
      group.GetKeyCells(), Cell<"count">(5U), std::tuple(Cell<"ticks">(6U)));
  EXPECT_THAT(FlattenRows(records), ElementsAre(Row{kUndefined, 3, 4, 5, 6}));
}

TEST(RowBuilder, RowsCanBeCopiedToBatchThatHeldAnotherSchema) {
  RecordBatch source;
  RowBuilder<kPairSchema> builder(source);
  for (uint64_t i = 0; i < 3; ++i) {
    builder.Append(Cell<"count">(i), Cell<"ticks">(10 * i));
  }
  RecordBatch page;
  RowBuilder<kTimedSchema>(page).Append(1, 2, Cell<"count">(3U));
  page.Truncate(0);
  page.AppendFrom(source, std::vector<uint32_t>{2, 0});
  page.AppendRange(source, 1, 2);
  EXPECT_EQ(&page[0].spec(), &kPairSchema.spec);
  EXPECT_THAT(FlattenRows(page),
              ElementsAre(Row{2, 20}, Row{0, 0}, Row{1, 10}));
}

}  // namespace
}  // namespace traceq::row_builder_test
