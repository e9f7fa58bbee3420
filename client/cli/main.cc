#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <format>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "client/cli/completion/completion.h"
#include "client/cli/core/command.h"
#include "client/cli/core/remedies.h"
#include "client/cli/output/escape.h"

namespace traceq::cli {
namespace {

constexpr int kFailureExitCode = 1;
constexpr int kUsageExitCode = 2;
constexpr int kDataLossExitCode = 3;

constexpr const char* kFooter =
    "Run `traceq COMMAND --help` for a command's flags and an example.\n\n"
    "Exit status: 0 for a complete result, 1 for a failure, 2 for invalid\n"
    "arguments, 3 for a result from a trace that lost data.";

// The values of the flags that every command has.
struct CommonOptions {
  std::string server_address;
  client::ConnectOptions connect_options;
  std::optional<Format> format;
};

Flag MakeFormatFlag(std::optional<Format>& format) {
  const auto set_format = [&format](const std::string& name) {
    const std::map<std::string, Format> formats = {{"table", Format::kTable},
                                                   {"csv", Format::kCsv},
                                                   {"jsonl", Format::kJsonl}};
    if (!formats.contains(name)) {
      return absl::InvalidArgumentError(
          std::format("must be table, csv or jsonl, got \"{}\"", name));
    }
    format = formats.at(name);
    return absl::OkStatus();
  };
  return {.name = "--format",
          .value_name = "table|csv|jsonl",
          .help = "A human-readable table, or exact values with absolute ticks",
          .set_value = set_format,
          .choices = {"table", "csv", "jsonl"}};
}

std::vector<Flag> MakeCommonFlags(CommonOptions& options) {
  client::ConnectOptions& connect_options = options.connect_options;
  return {WithFields(
              {"address"},
              MakeTextFlag("--server", "ADDR",
                           "unix:PATH, ssh://USER@HOST or HOST:PORT (default: "
                           "$TRACEQ_SERVER, or your local daemon)",
                           &options.server_address)),
          MakeTextFlag("--token-file", "FILE",
                       "A file with your token, for TCP (default: "
                       "$TRACEQ_TOKEN_FILE, or the token in $TRACEQ_TOKEN)",
                       &connect_options.token_file),
          WithFields({"ca_file"},
                     MakeTextFlag("--ca", "FILE",
                                  "The CA certificate that verifies the daemon "
                                  "(default: $TRACEQ_CA, or the system's)",
                                  &connect_options.ca_file)),
          WithFields({"cert_file"},
                     MakeTextFlag("--cert", "FILE",
                                  "Your client certificate, instead of a token "
                                  "(default: $TRACEQ_CERT)",
                                  &connect_options.cert_file)),
          WithFields(
              {"key_file"},
              MakeTextFlag("--key", "FILE",
                           "The private key of --cert (default: $TRACEQ_KEY)",
                           &connect_options.key_file)),
          MakeFormatFlag(options.format)};
}

std::vector<Command> MakeCommands() {
  std::vector<Command> commands;
  for (const auto make_commands :
       {MakeTraceCommands, MakeRecordCommands, MakeAnalysisCommands,
        MakeMetricCommands, MakeExportCommands}) {
    for (Command& command : make_commands()) {
      commands.push_back(std::move(command));
    }
  }
  return commands;
}

void AddFlag(const Flag& flag, CLI::App& parser) {
  const bool is_switch = flag.value_name.empty();
  const auto set_value = [&flag, is_switch](const std::string& value) {
    const absl::Status status = flag.set_value(value);
    if (status.ok()) return;
    // CLI11 adds the name itself for a flag that takes a value.
    const std::string message(status.message());
    if (is_switch) throw CLI::ValidationError(flag.name, message);
    throw CLI::ValidationError(message);
  };
  if (is_switch) {
    parser.add_flag_callback(
        flag.name, [set_value] { set_value(""); }, flag.help);
    return;
  }
  const std::string name(
      absl::StripSuffix(absl::StripPrefix(flag.name, "["), "]"));
  const bool is_positional = !name.starts_with('-');
  const bool has_brackets = name != flag.name;
  CLI::Option* option = parser.add_option(name, flag.help)
                            ->each(set_value)
                            ->expected(1)
                            ->type_name(is_positional ? "" : flag.value_name)
                            ->required(is_positional && !has_brackets);
  if (flag.value_name == "LIST") option->take_all();
}

// Prints the error `status`, and returns the exit code.
int ReportError(const absl::Status& status, const Command& command,
                std::span<const Flag> common_flags) {
  WriteDiagnostic(FormatError(status, command.flags, common_flags));
  return absl::IsInvalidArgument(status) ? kUsageExitCode : kFailureExitCode;
}

int RunCommand(const Command& command, std::span<const Flag> common_flags,
               const client::Client& client, std::optional<Format> format) {
  Session session(client, format);
  absl::Status status = command.run(session);
  session.Finish();
  status.Update(session.output().status());
  if (!status.ok() && !IsBrokenPipe(status)) {
    return ReportError(status, command, common_flags);
  }
  if (!session.has_data_loss()) return 0;
  WriteDiagnostic(
      "the trace lost data, so this result is incomplete; `traceq info` lists "
      "the anomalies");
  return kDataLossExitCode;
}

int ConnectAndRun(const Command& command, std::span<const Flag> common_flags,
                  const CommonOptions& options) {
  std::signal(SIGPIPE, SIG_IGN);
  // Debian's Abseil is built with mutex deadlock detection, which slows gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const absl::StatusOr<client::Client> client =
      client::Client::Connect(options.server_address, options.connect_options);
  if (!client.ok()) return ReportError(client.status(), command, common_flags);
  const int exit_code =
      RunCommand(command, common_flags, *client, options.format);
  if (!client->is_local()) return exit_code;
  // Skip destructors: a local client has no ssh process to terminate, and
  // gRPC's shutdown takes longer than most queries.
  std::fflush(nullptr);
  _exit(exit_code);
}

// The entry point for the shell scripts in completion/.
void PrintCompletions(std::span<const Command> commands,
                      std::span<const Flag> common_flags,
                      const std::vector<std::string>& words,
                      CommonOptions& options) {
  options.connect_options.may_prompt = false;
  const auto connect = [&options] {
    return client::Client::Connect(options.server_address,
                                   options.connect_options);
  };
  for (const std::string& candidate :
       GetCompletions(commands, common_flags, words, connect)) {
    std::cout << candidate << '\n';
  }
}

int Main(int argc, char** argv) {
  CommonOptions options;
  const std::vector<Flag> common_flags = MakeCommonFlags(options);
  const std::vector<Command> commands = MakeCommands();
  if (argc > 1 && absl::string_view(argv[1]) == "--complete") {
    const std::vector<std::string> words(argv + 2, argv + argc);
    PrintCompletions(commands, common_flags, words, options);
    return 0;
  }

  CLI::App app("Queries HPC traces on a traceqd daemon.", "traceq");
  app.set_version_flag("--version", "traceq " TRACEQ_VERSION);
  app.require_subcommand(0, 1)->footer(kFooter);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "traceq: " + EscapeForTerminal(error.what()) + "; see --help\n";
  });
  for (const Flag& flag : common_flags) AddFlag(flag, app);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary)
                            ->group("Commands")
                            ->footer("Example: " + command.example);
    parser.preparse_callback([&](size_t /*argument_count*/) {
      for (const Flag& flag : command.flags) AddFlag(flag, parser);
      for (const Flag& flag : common_flags) AddFlag(flag, parser);
    });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageExitCode;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      return ConnectAndRun(command, common_flags, options);
    }
  }
  std::cerr << app.help();
  return kUsageExitCode;
}

}  // namespace
}  // namespace traceq::cli

// Throws only if a command's flags are declared incorrectly.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) { return traceq::cli::Main(argc, argv); }
