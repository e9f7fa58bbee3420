#include <bit>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "tests/support/daemon.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr Ticks kStart = (Ticks{1} << 60) + 1;

class CommandLine : public ::testing::Test {
 protected:
  CommandLine() {
    TestTrace trace({7, 1'000'000'000'000});
    trace.DefineRegion(1, "main");
    trace.DefineRegion(2, "f(int, char)");
    trace.Define(GetDefinitionKind("attribute"),
                 {0, trace.Intern("note"), ToTypeTag(Type::kString), 0});
    trace.DefineMetric(1, "cycles", Type::kUint64);
    trace.DefineMetric(2, "idle", Type::kDouble);
    trace.AddEnter(7, kStart, 1);
    trace.Add(7, kStart + 1500, kinds::kSend, {1, 0, 3, 4096, 0},
              {{0, Type::kString, trace.Intern("hi")}});
    trace.AddSample(7, kStart + 1600, 1, Type::kUint64, ~uint64_t{0} - 1);
    trace.AddLeave(7, kStart + 2000, 1);
    trace.AddCall(1'000'000'000'000, kStart + 10, kStart + 20, 2);
    trace.WriteOtf2(daemon_.root() / "t");
  }

  std::vector<json> RunJsonl(StringList arguments) const {
    arguments.insert(arguments.end(), {"--format", "jsonl"});
    std::vector<json> rows;
    for (const std::string& line : daemon_.RunCli(arguments).GetLines())
      rows.push_back(json::parse(line));
    return rows;
  }
  std::string FormatCommand(const StringList& arguments) const {
    return absl::StrJoin(daemon_.BuildCommand(arguments), " ");
  }

  Daemon daemon_;
};

TEST_F(CommandLine, PrintsAlignedTableByDefault) {
  EXPECT_EQ(daemon_.RunCli({"events", "t", "--to", "1.6s"}).stdout_text,
            "        TIME       LOCATION  KIND   REGION\n"
            "0.000000000s              7  enter  main\n"
            "0.010000000s  1000000000000  enter  f(int, char)\n"
            "0.020000000s  1000000000000  leave  f(int, char)\n"
            "1.500000000s              7  send                  receiver=1 "
            "communicator=comm 0 tag=3 bytes=4096 peer_world_rank=1 "
            "attributes=note=hi\n");
}

TEST_F(CommandLine, CsvAndJsonPreserveExactValues) {
  EXPECT_THAT(
      daemon_.QueryCsvRows(
          {"events", "t", "--regions", "f(int, char),main", "--kinds", "enter"},
          {"time", "location", "kind", "region", "region_id"}),
      ElementsAre("1152921504606846977,7,enter,main,1",
                  "1152921504606846987,1000000000000,enter,f(int, char),2"));
  EXPECT_THAT(RunJsonl({"events", "t", "--kinds", "send"}),
              ElementsAre(json::parse(R"({
      "time": "1152921504606848477", "location": "7", "kind": "send",
      "region": null, "receiver": 1, "communicator": "comm 0",
      "communicator_id": "0", "tag": 3, "bytes": "4096", "peer_world_rank": 1,
      "attributes": [{"attribute": "note", "type": "string", "value": "hi"}]})")));
  EXPECT_EQ(RunJsonl({"series", "t", "cycles"}).at(0)["value"],
            "18446744073709551614");
  EXPECT_THAT(daemon_.QueryCsvRows({"series", "t", "cycles"},
                                   {"time", "location", "value"}),
              ElementsAre("1152921504606848577,7,18446744073709551614"));
}

TEST_F(CommandLine, LsInfoDefsAndMetricsPrintExpectedKeys) {
  EXPECT_THAT(daemon_.QueryCsvRows({"ls"}, {"trace", "format"}),
              ElementsAre("t/traces.otf2,otf2"));
  EXPECT_THAT(
      daemon_.QueryCsvRows({"info", "t"},
                           {"events", "locations", "begin", "end",
                            "ticks_per_second", "complete", "anomalies"}),
      ElementsAre("6,2,1152921504606846977,1152921504606848978,1000,true,"));
  EXPECT_EQ(RunJsonl({"info", "t"}).at(0)["event_counts"]["enter"], "2");
  EXPECT_THAT(daemon_.RunCli({"index", "t"}).stdout_text,
              HasSubstr("is ready: 6 events"));
  EXPECT_THAT(
      daemon_.QueryCsvRows({"defs", "t", "--kinds", "region", "--name", "m*"},
                           {"kind", "id", "name"}),
      ElementsAre("region,1,main"));
  EXPECT_THAT(daemon_.QueryCsvRows({"defs", "t", "--kinds", "location"},
                                   {"id", "rank", "events", "path"}),
              ElementsAre("7,0,4,cluster/node0/rank 0/thread",
                          "1000000000000,1,2,cluster/node0/rank 1/thread"));
  EXPECT_EQ(RunJsonl({"defs", "t", "--kinds", "comm"}).at(0)["members"],
            json({"7", "1000000000000"}));
  EXPECT_THAT(daemon_.QueryCsvRows({"metrics", "t"},
                                   {"name", "type", "unit", "samples"}),
              ElementsAre("cycles,uint64,W,1", "idle,double,W,0"));
  EXPECT_THAT(daemon_.QueryCsvRows({"series", "t", "idle"}, {"value"}),
              IsEmpty());
  EXPECT_THAT(daemon_.QueryCsvRows({"markers", "t"}, {"time"}), IsEmpty());
}

TEST_F(CommandLine, PrintsResumeCursorAtLimit) {
  const std::string hint =
      daemon_.RunCli({"events", "t", "--limit", "5"}).stderr_text;
  const size_t cursor_offset = hint.rfind(' ') + 1;
  EXPECT_THAT(daemon_.QueryCsvRows(
                  {"events", "t", "--resume",
                   hint.substr(cursor_offset, hint.size() - cursor_offset - 1)},
                  {"kind", "region"}),
              ElementsAre("leave,main"));
}

TEST_F(CommandLine, ExitStatusDistinguishesSuccessFailureAndUsageError) {
  const std::vector<std::tuple<StringList, int, std::string>> cases = {
      {{"events", "t", "--from", "1h"}, 0, ""},
      {{"events", "t", "--regions", "nosuch"}, 1, "no region is named"},
      {{"events", "t", "--locations", "8"}, 1, "no location"},
      {{"series", "t", "nosuch"}, 1, "traceq metrics"},
      {{"info", "nosuch"}, 1, "traceq ls"},
      {{"events", "t", "--from", "2s", "--to", "1s"}, 2, "see --to"},
      {{"events", "t", "--from", "5"}, 2, "1.5s"},
      {{"events", "t", "--kinds", "entre"}, 2, "enter"},
      {{"events", "t", "--limit", "-1"}, 2, "traceq: --limit: must be"},
      {{"events", "t", "--resume", "junk"}, 2, "cursor"},
      {{"events", "t", "--format", "xml"}, 2, "csv"},
      {{"events"}, 2, "TRACE"},
      {{"nosuch"}, 2, "nosuch"},
      {{}, 2, "Commands"},
      {{"events", "--help"}, 0, ""}};
  for (const auto& [arguments, expected_status, expected_message] : cases) {
    const ProcessResult result = daemon_.RunCli(arguments);
    EXPECT_EQ(result.exit_code, expected_status) << FormatCommand(arguments);
    EXPECT_THAT(result.stderr_text, HasSubstr(expected_message))
        << FormatCommand(arguments);
    EXPECT_EQ(result.stdout_text.empty(), expected_status != 0)
        << FormatCommand(arguments);
  }
  EXPECT_EQ(RunShell(FormatCommand({"events", "t"}) + " >/dev/full").exit_code,
            1);
}

TEST_F(CommandLine, CommandsReportDataLossForTruncatedTrace) {
  fs::resize_file(daemon_.root() / "t/traces/7.evt", 35);
  for (const StringList& arguments :
       std::vector<StringList>{{"index", "t"},
                               {"info", "t"},
                               {"defs", "t"},
                               {"events", "t"},
                               {"markers", "t"},
                               {"metrics", "t"},
                               {"series", "t", "cycles"}}) {
    const ProcessResult result = daemon_.RunCli(arguments);
    EXPECT_EQ(result.exit_code, 3) << arguments[0];
    EXPECT_THAT(result.stderr_text, HasSubstr("lost data"));
  }
  EXPECT_THAT(daemon_.RunCli({"info", "t"}).stdout_text,
              HasSubstr("traces/7.evt at byte 30"));
  EXPECT_THAT(daemon_.QueryCsvRows({"events", "t"}, {"kind"}),
              ElementsAre("enter", "enter", "leave"));
  EXPECT_EQ(
      RunProgram({GetProgramPath("traceqd"), "index", daemon_.root() / "t",
                  "--index-dir", daemon_.index_directory()})
          .exit_code,
      3);
}

TEST_F(CommandLine, EscapesFormulasControlCharactersAndInvalidUtf8) {
  const StringList names = {"=cmd()", "a,\"b\"\nc", "\x1b[2J\xC2\x9B<\u202E",
                            "caf\xE9 \xF7\xD9"};
  TestTrace trace;
  for (size_t id = 0; id < names.size(); ++id) {
    trace.DefineRegion(id, names[id]);
    trace.AddEnter(0, id, id);
  }
  trace.WriteOtf2(daemon_.root() / "odd");
  const std::string sanitized_name = "caf\uFFFD \uFFFD\uFFFD";
  EXPECT_THAT(daemon_.QueryCsvRows({"events", "odd"}, {"region"}),
              ElementsAre("'=cmd()", names[1], names[2], sanitized_name));
  StringList regions;
  for (const json& row : RunJsonl({"events", "odd"}))
    regions.push_back(row["region"]);
  EXPECT_THAT(regions,
              ElementsAre(names[0], names[1], names[2], sanitized_name));
  EXPECT_THAT(
      daemon_.RunCli({"events", "odd"}).stdout_text,
      AllOf(HasSubstr(R"(a,"b"\x0ac)"), HasSubstr(R"(\x1b[2J\x9b<\u202e)")));
  for (const std::string format : {"table", "csv", "jsonl"}) {
    const ProcessResult terminal_result = RunProgram(
        {"script", "-qec", FormatCommand({"defs", "odd", "--format", format}),
         "/dev/null"});
    EXPECT_THAT(terminal_result.stdout_text,
                AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b[2J")),
                      Not(HasSubstr("\xC2\x9B"))))
        << format;
  }
}

TEST_F(CommandLine, ReportsAmbiguousMetricNamesAndEncodesNanAsValidJson) {
  TestTrace trace;
  trace.DefineMetric(4, "power", Type::kDouble);
  trace.DefineMetric(9, "power", Type::kInt64);
  trace.AddSample(
      0, 1, 4, Type::kDouble,
      std::bit_cast<uint64_t>(std::numeric_limits<double>::quiet_NaN()));
  trace.AddSample(0, 1, 4, Type::kDouble, std::bit_cast<uint64_t>(0.1));
  trace.AddSample(0, 1, 9, Type::kInt64, -5);
  trace.WriteOtf2(daemon_.root() / "two");
  EXPECT_THAT(daemon_.RunCli({"series", "two", "power"}).stderr_text,
              AllOf(HasSubstr("ambiguous"), HasSubstr("#4, #9")));
  const std::vector<json> rows = RunJsonl({"series", "two", "#4"});
  EXPECT_EQ(rows.at(0)["value"], "NaN");
  EXPECT_EQ(rows.at(1)["value"], 0.1);
  EXPECT_THAT(daemon_.QueryCsvRows({"series", "two", "#9"}, {"value"}),
              ElementsAre("-5"));
}

TEST_F(CommandLine, ExitsSilentlyOnClosedPipeAndShowsProgressOnlyOnTerminal) {
  GenerateRandomTrace(1, {2, 100'000}).WriteOtf2(daemon_.root() / "big");
  const ProcessResult head_result = RunShell(
      "set -o pipefail; " + FormatCommand({"events", "big"}) + " | head -1");
  EXPECT_EQ(head_result.exit_code, 0);
  EXPECT_EQ(head_result.stderr_text, "");
  const std::string slow_command =
      FormatCommand({"events", "big"}) + " | (sleep 0.5; cat >/dev/null)";
  EXPECT_EQ(RunShell(slow_command).stderr_text, "");
  EXPECT_THAT(
      RunProgram({"script", "-qec", slow_command, "/dev/null"}).stdout_text,
      HasSubstr("reading ["));
}

}  // namespace
}  // namespace traceq::testing
