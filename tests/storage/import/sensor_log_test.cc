// Tests the import of CSV logs in common dialects.

#include <bit>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "storage/import/csv/cell.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string FormatSampleValue(Type type, uint64_t bits) {
  switch (type) {
    case Type::kNone:
      return "gap";
    case Type::kDouble:
      return absl::StrCat(std::bit_cast<double>(bits), "d");
    case Type::kInt64:
      return absl::StrCat(static_cast<int64_t>(bits));
    default:
      return absl::StrCat(bits, "u");
  }
}

// Imports `text`, and formats each value as "TIME SOURCE METRIC=VALUE", with
// TIME in seconds since `origin`.
std::string ImportCsvValues(const std::string& text, Ticks origin = 0) {
  const TempDirectory directory;
  WriteFile(directory / "log.csv", text);
  const IndexedTrace index(directory / "log.csv");
  std::string values;
  for (const TestEvent& event : index.ReadRecords()) {
    const auto type = static_cast<Type>(event.row[2]);
    const std::string source =
        index->definitions().GetName(Type::kLocation, event.location);
    absl::StrAppend(&values, (event.time - origin) / 1e9, " ",
                    source == "log.csv" ? "" : source + " ",
                    index->definitions().GetName(Type::kMetric, event.row[0]),
                    "=", FormatSampleValue(type, event.row[3]), "; ");
  }
  return values;
}

TEST(SensorLog, ParsesAllDialectsToSameValues) {
  constexpr Ticks kNoon = 1'772'366'400'000'000'000;  // 2026-03-01 12:00 UTC.
  const std::vector<std::string> variants = {
      "time,power,fan\n1772366400,1234.5,-3\n1772366400.25,0.5,\n",
      "\xEF\xBB\xBFtime,power,fan\r\n1772366400000,1234.5,-3\r\n1772366400250,"
      "0.5",
      "time,power,fan\n,W,-\n2026-03-01 12:00:00,1234.5,-3\n2026-03-01 "
      "12:00:00.25,0.5,\n",
      "time,power,fan\n1772366400,1234.5 W,3-\n1772366400.25,0.5,\n",
      "time;power;fan\r1772366400;1234,5;-3\r1772366400,25;0,5;\r",
      "Time\tpower [W]\tfan (rpm)\n2026-03-01T12:00:00Z\t1 "
      "234.5\t−3\n2026-03-01T13:00:00.25+01:00\t.5\t\n",
      "Rack 7, exported today\n\n,,\ntimestamp, power, fan\n\n2026/03/01 "
      "12:00:00.000, 1234.5 W, -3\n,,\n2026/03/01 12:00:00.250, 0.5 "
      "W,\nTotal,1235,-3\n",
      "sep=;\nDate;Time;power;fan\n01.03.2026;12:00:00;1.234,5;-3\n01.03.2026;"
      "12:00:00,25;0,5;\n",
      "\"power\",\"time_ns\",\"fan\"\n\"1,234.5\",1772366400000000000,-"
      "3\n\"power\",\"time_ns\",\"fan\"\n5e-1,1772366400250000000,\n",
      "# time,power,fan,remark\ns,W,rpm,\n1.7723664E+09,\"1234,5\",-3,start\n# "
      "a comment\n1772366400.25,\"0,5\",,\n"};
  for (const std::string& variant : variants) {
    EXPECT_EQ(ImportCsvValues(variant, kNoon),
              "0 power=1234.5d; 0 fan=-3; 0.25 power=0.5d; ")
        << variant;
  }
}

TEST(SensorLog, PreservesValueTypesAndGaps) {
  EXPECT_EQ(
      ImportCsvValues(
          "t "
          "(ms),big,x\n0,18446744073709551615,N/A\n500,9007199254740993,nan\n"),
      "0 big=18446744073709551615u; 0 x=gap; 0.5 big=9007199254740993u; 0.5 "
      "x=nand; ");
}

TEST(SensorLog, NumberFastPathMatchesGeneralParser) {
  Random random(1);
  const auto get_fields = [](const csv::Cell& cell) {
    return std::tuple(cell.content, cell.number, cell.unit,
                      cell.definite_separator, cell.ambiguous_separator);
  };
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    std::string text(random.NextBelow(9), ' ');
    for (char& c : text) {
      c = random.PickElement(std::string("00112345679..-,e"));
    }
    ASSERT_EQ(get_fields(csv::Cell::Parse(text)),
              get_fields(csv::Cell::ParseGeneral(text)))
        << text;
  }
}

TEST(SensorLog, CreatesLocationsFromSourceColumns) {
  EXPECT_EQ(ImportCsvValues("time,host,power\n1,a,5\n2,b,6\n3,a,7\n"),
            "1 a power=5; 3 a power=7; 2 b power=6; ");
  EXPECT_EQ(ImportCsvValues("time,psu,power\n1,left,5\n1,right,6\n"),
            "1 left power=5; 1 right power=6; ");
}

TEST(SensorLog, RejectsAmbiguousInputWithLineAndCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"time;x\n\n1;1,234\n", "line 3", "ambiguous"},
      {"time;x;y\n1;0,5;1.234\n", "line 2", "ambiguous"},
      {"time;x\n1;0,5\r\n2;0.5\n", "line 3", "different decimal separator"},
      {"time,x\n01/02/2026 10:00,5\n", "line 2", "01/02/2026"},
      {"time,x\n46082.5,5\n", "line 2", "count of days"},
      {"time,x\n12:00:00,5\n", "line 2", "incomplete"},
      {"time,x\n1,5\nsoon,6\n3,7\n", "line 3", "not a time"},
      {"time,x\n2026-03-01T12:00:00Z,5\n2026-03-01 12:00:01,6\n", "line 3",
       "not a time in the format"},
      {"time,x\n1,5\n2,broken\n", "line 3", "not a number"},
      {"time,x\n1,5 W\n2,6 kW\n", "line 3", "one unit"},
      {"time,x\n1,0\n2,900\n3,1.5k\n", "line 3", "lacks the suffix k"},
      {"time,x\n1,50%\n2,0.5\n", "line 3", "lacks the suffix %"},
      {"time,x\n1,5\n2,-6-\n", "line 3", "not a number"},
      {"time,x\n1,0,5\n", "line 2", "decimal comma"},
      {"name,x\na,5\n", "log.csv", "time column"}};
  for (const auto& [text, expected_location, expected_message] : cases) {
    EXPECT_THAT([&] { ImportCsvValues(text); },
                ::testing::ThrowsMessage<std::runtime_error>(
                    AllOf(HasSubstr("log.csv"), HasSubstr(expected_location),
                          HasSubstr(expected_message))))
        << text;
  }
}

// Users archive these logs, so this exact version 1 text must remain readable.
TEST(SamplerLog, ReadsFormatVersionOne) {
  const std::string common_lines =
      "record,time_ns,name,value,taken,type,mode\nversion,,,1,,,\nhost,,,"
      "\"n1\",,,\nperiod_ns,,,1000000000,,,\n"
      "variable,,\"'=a\",,,uint64,absolute_next\nvariable,,\"b\",,,double,"
      "absolute_point\n"
      "sample,1000000000,\"'=a\",10,1,,\nsample,1000000000,\"b\",0.5,1,,\n"
      "gap,2000000000,\"b\",\"No such file\",2,,\nalive,3000000000,,,3,,\n";
  const std::string expected_prefix = "1 n1 =a=10u; 1 n1 b=0.5d; 2 n1 b=gap; ";
  EXPECT_EQ(
      ImportCsvValues(common_lines +
                      "sample,4000000000,\"'=a\",10,4,,\nsample,4000000000,"
                      "\"b\",1.234,4,,\nend,4000000000,,,4,,\n"),
      expected_prefix + "4 n1 =a=10u; 4 n1 b=1.234d; ");
  EXPECT_EQ(ImportCsvValues(common_lines + "sample,4000000000,\"'=a\",1"),
            expected_prefix + "3 n1 =a=10u; 3 n1 b=gap; ");
  EXPECT_THAT(
      [] { ImportCsvValues("record,time_ns,name,value\nversion,,,2\n"); },
      ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("newer traceq")));
}

}  // namespace
}  // namespace traceq::testing
