#include "client/cli/core/remedies.h"

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "tests/support/daemon.h"

namespace traceq::testing {
namespace {

// Formats the error `message` for the command `command_name`.
std::string FormatCommandError(const std::string& command_name,
                               const ErrorDetails& details,
                               const std::string& message = "failed") {
  for (const auto make_commands :
       {cli::MakeTraceCommands, cli::MakeRecordCommands,
        cli::MakeAnalysisCommands, cli::MakeMetricCommands}) {
    for (const cli::Command& command : make_commands()) {
      if (command.name != command_name) continue;
      return cli::FormatError(
          AttachDetails(absl::InvalidArgumentError(message), details),
          command.flags, {});
    }
  }
  return "no such command";
}

TEST(Remedies, NamesFlagThatSetsField) {
  struct Case {
    std::string command;
    std::string field;
    std::string expected_flags;
  };
  const std::vector<Case> cases = {
      {"timeline", "bins", "--bins"},
      {"timeline", "grouping", "--by"},
      {"events", "from", "--from"},
      {"events", "cursor", "--resume"},
      {"series", "changes_only", "--changes-only"},
      {"series", "metric", "METRIC"},
      {"series", "transform", "--relative, --deltas, --rate"},
      {"find", "regions", "REGION"},
      {"compare", "other_trace", "OTHER"},
      {"ls", "folder", "DIRECTORY"}};
  for (const auto& [command, field, expected_flags] : cases) {
    EXPECT_EQ(
        FormatCommandError(
            command, {.reason = error_reasons::kInvalidValue, .field = field}),
        "failed; see " + expected_flags);
  }
  EXPECT_EQ(
      FormatCommandError(
          "series", {.reason = error_reasons::kMissingValue, .field = "start"}),
      "failed; pass --start");
}

TEST(Remedies, NamesListingCommandAfterSuggestion) {
  EXPECT_EQ(
      FormatCommandError(
          "find", {.reason = error_reasons::kUnknownName, .field = "regions"},
          "did you mean \"main\"?"),
      "did you mean \"main\"? `traceq defs --kinds region` lists the "
      "regions");
}

TEST(Remedies, KeepsMessageIfNoFlagSetsField) {
  EXPECT_EQ(FormatCommandError("timeline", {}), "failed");
  EXPECT_EQ(FormatCommandError("timeline", {.field = "max_rows"}), "failed");
}

TEST(Remedies, CommandLineAppendsRemediesToErrors) {
  const Daemon daemon(GetSourceDirectory() / "docs/sample");
  const std::vector<std::pair<StringList, std::string>> cases = {
      {{"timeline", "melt", "--bins", "100001"}, "see --bins"},
      {{"events", "melt", "--to", "soon"}, "see --to"},
      {{"events", "melt", "--resume", "x"}, "see --resume"},
      {{"find", "melt", "absent"},
       "`traceq defs --kinds region` lists the regions"},
      {{"events", "melt", "--locations", "absent"},
       "`traceq defs --kinds location` lists the locations' ids, ranks and "
       "names"},
      {{"series", "melt", "absent"}, "`traceq metrics` lists the metrics"},
      {{"info", "absent"},
       "`traceq ls` lists the traces under the daemon's root"}};
  for (const auto& [arguments, expected_remedy] : cases) {
    EXPECT_THAT(daemon.RunCli(arguments).stderr_text,
                ::testing::EndsWith(" " + expected_remedy + "\n"));
  }
}

TEST(Remedies, CommandLineNamesConnectionFlags) {
  const TempDirectory directory;
  const std::string absent_path = directory / "absent";
  const std::string program = GetProgramPath("traceq");
  EXPECT_THAT(RunProgram({program, "ls", "--server", absent_path}).stderr_text,
              ::testing::EndsWith("another address; see --server\n"));
  EXPECT_THAT(RunProgram({program, "ls", "--server", "localhost:0", "--ca",
                          absent_path})
                  .stderr_text,
              ::testing::EndsWith("check its path; see --ca\n"));
}

}  // namespace
}  // namespace traceq::testing
