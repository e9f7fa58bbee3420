#include "server/commands/flags.h"

#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdlib>
#include <format>
#include <iterator>
#include <memory>
#include <sstream>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/runtime/cgroup_limits.h"
#include "server/runtime/config_text.h"
#include "server/runtime/resource_defaults.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {
namespace {

using Command = Invocation::Command;

// Normalizes the text, because CLI11 would parse a byte-order mark as part of
// the first key.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    const std::string text(std::istreambuf_iterator<char>(input), {});
    const absl::StatusOr<std::string> normalized = NormalizeConfigText(text);
    if (!normalized.ok()) {
      throw CLI::ValidationError("--config",
                                 std::string(normalized.status().message()));
    }
    std::istringstream normalized_input(*normalized);
    return CLI::ConfigTOML::from_config(normalized_input);
  }
};

std::string GetDefaultIndexDirectory() {
  const char* cache_home = secure_getenv("XDG_CACHE_HOME");
  if (cache_home != nullptr && *cache_home != '\0') {
    return std::string(cache_home) + "/traceq";
  }
  const char* home = secure_getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.cache/traceq";
}

// Parses "I/N". Shard N is shard 0, so that I may start at 0 or at 1.
Shard ParseShard(const std::string& text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  uint64_t index = 0;
  uint64_t count = 0;
  if (!absl::SimpleAtoi(parts.first, &index) ||
      !absl::SimpleAtoi(parts.second, &count) || count == 0 ||
      count > Shard::kMaxCount || index > count) {
    throw CLI::ValidationError(std::format(
        "must be I/N with N in [1, {}] and I in [0, N], such as 3/8, got {}",
        Shard::kMaxCount, text));
  }
  return {.index = index % count, .count = count};
}

absl::Duration ParseIdleTimeout(const std::string& text) {
  absl::Duration timeout;
  if (!absl::ParseDuration(text, &timeout) || timeout <= absl::ZeroDuration()) {
    throw CLI::ValidationError(
        "must be a positive duration with a unit, such as 30m, got " + text);
  }
  return timeout;
}

void AddFileOption(CLI::App& command, const std::string& name,
                   std::string& path, const std::string& help) {
  command.add_option(name, path, help)->type_name("FILE");
}

void AddSizeOption(CLI::App& command, const std::string& name, uint64_t& bytes,
                   const std::string& help) {
  command.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

void AddIndexingFlags(CLI::App& command, Settings& settings) {
  command
      .add_option("--index-dir", settings.index_directory,
                  "Directory for index files (default: ~/.cache/traceq)")
      ->type_name("DIR");
  AddSizeOption(command, "--memory", settings.memory_bytes,
                "Memory limit of the daemon and of each importer (default: "
                "1GiB, or derived from the cgroup limit)");
  command
      .add_option("--threads", settings.thread_count,
                  "Number of worker threads (default: all allowed cores)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
}

void AddDaemonFlags(CLI::App& app, Settings& settings) {
  app.add_option("ROOT,--root", settings.root,
                 "The directory that contains the archives")
      ->type_name("DIR");
  app.add_option("--listen", settings.listen_addresses,
                 "unix:PATH or HOST:PORT; may be repeated (default: a private "
                 "socket that traceq also uses)")
      ->type_name("ADDR")
      ->allow_extra_args(false);
  AddIndexingFlags(app, settings);
  AddSizeOption(app, "--index-size", settings.max_index_bytes,
                "Size limit of the index directory; above it, the least "
                "recently used indexes are deleted (default: 100GiB)");
  AddFileOption(app, "--tokens", settings.tokens_path,
                "Token file, as written by `traceqd token`");
  AddFileOption(app, "--access", settings.grants_path,
                "Access file; each line NAME: DIRECTORY grants a directory "
                "under the root");
  AddFileOption(app, "--tls-cert", settings.tls_cert_path,
                "The daemon's TLS certificate, in PEM");
  AddFileOption(app, "--tls-key", settings.tls_key_path,
                "The private key of --tls-cert, in PEM");
  AddFileOption(app, "--client-ca", settings.client_ca_path,
                "CA certificates that verify client certificates, in PEM");
  AddFileOption(
      app, "--audit-log", settings.audit_log_path,
      "File for audit records (default: the log, for TCP calls only)");
  app.add_option("--metrics", settings.metrics_address,
                 "Serve Prometheus metrics at this address")
      ->type_name("IP:PORT");
  app.add_option("--idle-exit",
                 "Exit after being idle for this duration, such as 30m")
      ->type_name("TIME")
      ->each([&settings](const std::string& text) {
        settings.idle_timeout = ParseIdleTimeout(text);
      });
  app.set_config(
         "--config", "",
         "TOML file with lines FLAG = VALUE; the command line overrides it")
      ->type_name("FILE");
  app.config_formatter(std::make_shared<ConfigFile>())
      ->allow_config_extras(CLI::config_extras_mode::error);
}

void AddIndexCommand(CLI::App& app, Invocation& invocation) {
  IndexOptions& options = invocation.index_options;
  CLI::App& command = *app.add_subcommand(
      "index",
      "Build the index of one archive, for a daemon with the same --index-dir");
  command
      .add_option("ARCHIVE", options.archive,
                  "An anchor file, or a directory that contains one archive")
      ->required()
      ->type_name("");
  command.add_option("--for-root", options.daemon_root)->group("");
  command.add_option("--within", options.confinement_directory)->group("");
  AddIndexingFlags(command, invocation.settings);
  CLI::Option* shard_option =
      command
          .add_option("--shard",
                      "Index only shard I of N; I may start at 0 or at 1")
          ->type_name("I/N")
          ->each([&options](const std::string& text) {
            options.shard = ParseShard(text);
          });
  command
      .add_option("--publish", options.publish_shard_count,
                  "Merge all N shards into one index")
      ->check(CLI::Range(uint64_t{1}, Shard::kMaxCount).description(""))
      ->type_name("N")
      ->excludes(shard_option);
  command.callback([&invocation] { invocation.command = Command::kIndex; });
}

void AddTokenCommand(CLI::App& app, Invocation& invocation) {
  CLI::App& command = *app.add_subcommand(
      "token", "Create a token, print it, and add its hash to the token file");
  command.add_option("NAME", invocation.identity, "The token's identity")
      ->required()
      ->type_name("");
  AddFileOption(command, "--tokens", invocation.settings.tokens_path,
                "The daemon's token file");
  command.callback([&invocation] { invocation.command = Command::kToken; });
}

void AddRelayCommand(CLI::App& app, Invocation& invocation) {
  CLI::App& command = *app.add_subcommand(
      "relay",
      "Forward stdin and stdout to a socket, for clients that use ssh");
  command.group("");
  command.add_option("SOCKET", invocation.socket_path)->required();
  command.callback([&invocation] { invocation.command = Command::kRelay; });
}

// Throws if a flag that the command requires is missing or invalid.
void ValidateFlags(Command command, const Settings& settings) {
  if (command == Command::kServe) {
    if (settings.root.empty()) throw CLI::RequiredError("ROOT");
    if (!CLI::ExistingDirectory(settings.root).empty()) {
      throw CLI::ValidationError("ROOT", settings.root + " is not a directory");
    }
  }
  const bool uses_indexes =
      command == Command::kServe || command == Command::kIndex;
  if (uses_indexes && settings.index_directory.empty()) {
    throw CLI::RequiredError("--index-dir");
  }
  if (command == Command::kToken && settings.tokens_path.empty()) {
    throw CLI::RequiredError("--tokens");
  }
  if (settings.memory_bytes != 0 && settings.memory_bytes < kMinMemoryBytes) {
    throw CLI::ValidationError(
        "--memory", std::format("must be at least {}MiB, got {} bytes",
                                kMinMemoryBytes >> 20, settings.memory_bytes));
  }
}

// Sets the memory, importer and thread limits. A limit of 0 selects the
// default.
void ApplyResourceDefaults(Command command, Settings& settings) {
  const CgroupLimits limits = CgroupLimits::ReadForCurrentProcess();
  if (settings.memory_bytes == 0) {
    settings.memory_bytes = command == Command::kServe
                                ? GetDefaultDaemonMemoryBytes(limits)
                                : GetDefaultIndexerMemoryBytes(limits);
  }
  if (settings.thread_count == 0) {
    settings.thread_count = GetDefaultThreadCount(limits);
  }
  settings.thread_count =
      LimitThreadCount(settings.thread_count, settings.memory_bytes);
  settings.max_importers = GetMaxImporterCount(limits, settings.memory_bytes);
}

std::string FormatUsageError(const CLI::App* parser, const CLI::Error& error) {
  absl::string_view cause = error.what();
  if (!absl::ConsumePrefix(&cause, "INI was not able to parse ")) {
    return absl::StrCat("traceqd: ", cause, "; see --help\n");
  }
  return absl::StrCat("traceqd: ", parser->get_config_ptr()->as<std::string>(),
                      ": unknown flag \"", absl::CHexEscape(cause),
                      "\"; write lines such as: index-dir = "
                      "\"/var/cache/traceq\"\n");
}

}  // namespace

Invocation ParseFlags(int argc, char** argv) {
  Invocation invocation;
  invocation.settings.index_directory = GetDefaultIndexDirectory();
  invocation.settings.thread_count = 0;
  CLI::App app(
      "Serves the trace archives under ROOT to traceq and other gRPC "
      "clients.\nIt never modifies them.",
      "traceqd");
  app.set_version_flag("--version", "traceqd " TRACEQ_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1)->fallthrough()->group("Commands");
  app.failure_message(FormatUsageError);
  AddDaemonFlags(app, invocation.settings);
  AddIndexCommand(app, invocation);
  AddTokenCommand(app, invocation);
  AddRelayCommand(app, invocation);
  try {
    app.parse(argc, argv);
    ValidateFlags(invocation.command, invocation.settings);
    ApplyResourceDefaults(invocation.command, invocation.settings);
  } catch (const CLI::ParseError& error) {
    const bool is_help_or_version = app.exit(error) == 0;
    invocation.exit_status = is_help_or_version ? 0 : kUsageExitCode;
  }
  return invocation;
}

}  // namespace traceq::server
