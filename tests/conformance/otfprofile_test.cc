// Compares whole-trace profiles and message totals of the OTF archives with
// otfprofile's.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "storage/model/definitions.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"

namespace traceq::testing {
namespace {

class Otfprofile : public RealTraceTest {};

TEST_P(Otfprofile, MatchesProfileAndMessageTotals) {
  // otfprofile cannot read compressed streams, so it runs on a decompressed
  // copy.
  const TempDirectory directory;
  const ProcessResult process_result = RunShell(absl::StrCat(
      "cd ", directory.path().string(), " && cp '",
      (GetRealTracesDirectory() / "otf" / GetParam()).string(),
      "'/* . && for f in *.z; do [ ! -f \"$f\" ] || otfdecompress \"$f\" || "
      "exit; done && otfprofile -i *.otf --csv --notex -o result"));
  const Daemon daemon(GetRealTracesDirectory() / "otf");
  const v1::TraceInfo info = ValueOrThrow(daemon.client().GetTrace(GetParam()));
  // otfprofile aborts at a leave on an empty stack, and then produces no output
  // to compare.
  ASSERT_EQ(process_result.exit_code != 0,
            GetAnomalyCount(info, "leave_on_empty_stack") > 0)
      << process_result.stderr_text;
  if (process_result.exit_code != 0) return;
  std::map<std::string, std::array<double, 3>> expected;
  std::array<double, 2> expected_traffic = {};
  for (const absl::string_view line :
       absl::StrSplit(ReadFile(directory / "result.csv"), '\n')) {
    const StringList cells = absl::StrSplit(line, ';');
    if (cells.size() < 6 || cells[1] == "Process") continue;
    if (cells[0] == "FUNCTION") {
      for (size_t i = 0; i < 3; ++i) {
        expected[ToUtf8(cells[2])][i] += std::stod(cells[3 + i]);
      }
    } else if (cells[0] == "P2P") {
      expected_traffic[0] += std::stod(cells[2]);
      expected_traffic[1] += std::stod(cells[4]);
    }
  }

  const auto ticks_per_second =
      static_cast<double>(info.summary().ticks_per_second());
  const auto read_column = [&](const std::string& command,
                               const std::string& name) {
    return daemon.QueryCsvRows({command, GetParam()}, {name});
  };
  std::map<std::string, std::array<double, 3>> actual;
  const StringList regions = read_column("profile", "region");
  const std::array profile_columns = {
      read_column("profile", "visits"),
      read_column("profile", "exclusive_ticks"),
      read_column("profile", "inclusive_ticks")};
  for (size_t row = 0; row < regions.size(); ++row) {
    for (size_t i = 0; i < profile_columns.size(); ++i) {
      actual[regions[row]][i] +=
          std::stod(profile_columns[i][row]) / (i == 0 ? 1 : ticks_per_second);
    }
  }
  // otfprofile counts inclusive time once per recursion level, and traceq only
  // for the outermost frame, so recursive regions skip that comparison.
  std::set<std::string> recursive_regions;
  StringList path;
  for (const std::string& row : daemon.QueryCsvRows(
           {"profile", GetParam(), "--by", "path"}, {"depth", "region"})) {
    path.resize(std::stoul(row));
    const std::string region = row.substr(row.find(',') + 1);
    if (std::ranges::contains(path, region)) recursive_regions.insert(region);
    path.push_back(region);
  }
  EXPECT_EQ(actual.size(), expected.size());
  for (const auto& [region, expected_values] : expected) {
    const auto [visits, exclusive_seconds, inclusive_seconds] = expected_values;
    EXPECT_EQ(actual[region][0], visits) << region;
    EXPECT_NEAR(actual[region][1], exclusive_seconds, 1e-6 * exclusive_seconds)
        << region;
    if (recursive_regions.contains(region)) continue;
    EXPECT_NEAR(actual[region][2], inclusive_seconds, 1e-6 * inclusive_seconds)
        << region;
  }
  std::array<double, 2> actual_traffic = {};
  for (const std::string& cell : read_column("matrix", "messages")) {
    actual_traffic[0] += std::stod(cell);
  }
  for (const std::string& cell : read_column("matrix", "bytes")) {
    actual_traffic[1] += std::stod(cell);
  }
  EXPECT_EQ(actual_traffic, expected_traffic);
}

INSTANTIATE_TEST_SUITE_P(Each, Otfprofile,
                         ::testing::ValuesIn(ListRealTraces("otf", ".otf")),
                         FormatTestName);

}  // namespace
}  // namespace traceq::testing
