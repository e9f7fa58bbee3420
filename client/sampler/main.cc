#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <format>
#include <string>

#include "absl/strings/numbers.h"
#include "client/sampler/sampling.h"

namespace traceq::sampler {
namespace {

constexpr absl::Duration kDefaultPeriod = absl::Milliseconds(100);

constexpr const char* kFooter =
    R"(A variable is [name:][type@]path+[option;...], and commas separate variables.
  Types    int (default), uint, int_hex, uint_hex, float, double,
           int8_bin to int64_bin, uint8_bin to uint64_bin, float_bin, double_bin
  Options  r=N or l=N line, c=N field (both from 0), s=X separator, b=N offset,
           d subtract the first value, p valid only at its time,
           a valid until the next sample (default)

Example: traceq-sample 'Received:uint@/proc/net/dev+r=3;c=1;d' \
             --output net.csv -- mpirun ./app)";

bool IsValidPeriod(absl::Duration period) {
  return period >= absl::Microseconds(1) && period <= absl::Hours(24);
}

absl::Duration GetDefaultPeriod() {
  constexpr char kVariableName[] = "SCOREP_METRIC_FILEPARSER_PLUGIN_PERIOD";
  const char* text = secure_getenv(kVariableName);
  if (text == nullptr || *text == '\0') return kDefaultPeriod;
  int64_t microseconds = 0;
  if (!absl::SimpleAtoi(text, &microseconds) ||
      !IsValidPeriod(absl::Microseconds(microseconds))) {
    throw CLI::ValidationError(
        kVariableName,
        std::format("must be microseconds in [1, 86400000000], got \"{}\"",
                    text));
  }
  return absl::Microseconds(microseconds);
}

absl::Duration ParsePeriod(const std::string& flag_value) {
  if (flag_value.empty()) return GetDefaultPeriod();
  absl::Duration period;
  if (!absl::ParseDuration(flag_value, &period) || !IsValidPeriod(period)) {
    throw CLI::ValidationError(
        "--period",
        std::format("must be a duration in [1us, 24h] with its unit, such as "
                    "10ms, got \"{}\"",
                    flag_value));
  }
  return period;
}

int Main(int argc, char** argv) {
  SamplingOptions options;
  char** const separator = std::find(argv, argv + argc, std::string("--"));
  options.command.assign(std::min(separator + 1, argv + argc), argv + argc);
  std::string specification;
  std::string period_text;
  CLI::App app(
      "Samples numbers from files such as those in /proc and /sys, into a log "
      "that traceqd serves.\nIt runs until a signal arrives or, with -- "
      "COMMAND, until the command exits.",
      "traceq-sample");
  app.set_version_flag("--version", "traceq-sample " TRACEQ_VERSION);
  app.footer(kFooter);
  app.add_option("SPEC", specification, "The variables")
      ->envname("SCOREP_METRIC_FILEPARSER_PLUGIN")
      ->type_name("");
  app.add_option("--output", options.output_path,
                 "The log, which must not exist yet")
      ->required()
      ->type_name("FILE.csv");
  app.add_option("--period", period_text,
                 "The sampling period, such as 10ms (default: "
                 "$SCOREP_METRIC_FILEPARSER_PLUGIN_PERIOD, or 100ms)")
      ->type_name("TIME");
  app.add_flag("--allow-missing", options.allow_gaps_at_start,
               "Start even if a variable cannot be read yet");
  try {
    app.parse(static_cast<int>(separator - argv), argv);
    options.period = ParsePeriod(period_text);
    auto variables = ParseSpecification(specification);
    if (!variables.ok()) {
      throw CLI::ValidationError(std::string(variables.status().message()));
    }
    options.variables = *std::move(variables);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageExitCode;
  }
  return RunSampler(options);
}

}  // namespace
}  // namespace traceq::sampler

// NOLINTNEXTLINE(bugprone-exception-escape): only if a flag is misdeclared.
int main(int argc, char** argv) { return traceq::sampler::Main(argc, argv); }
