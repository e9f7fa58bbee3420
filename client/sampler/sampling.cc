#include "client/sampler/sampling.h"

#include <unistd.h>

#include <format>
#include <optional>
#include <span>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/sampler/log_writer.h"
#include "client/sampler/probe.h"
#include "client/sampler/supervisor.h"
#include "storage/base/clock.h"
#include "storage/base/error.h"
#include "storage/base/posix.h"

namespace traceq::sampler {
namespace {

constexpr int kFailureExitCode = 1;
constexpr int kCannotRunExitCode = 127;  // The shell's convention.

void PrintError(const absl::Status& status) {
  WriteAll(STDERR_FILENO,
           absl::StrCat("traceq-sample: ", status.message(), "\n"));
}

// Fails for the first of `variables` whose reading is an error.
absl::Status CheckReadings(std::span<const Variable> variables,
                           std::span<const Reading> readings) {
  for (size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].error_message == nullptr) continue;
    return absl::InvalidArgumentError(std::format(
        "cannot read the variable \"{}\" from {}: {}; correct it, or pass "
        "--allow-missing",
        variables[i].name, variables[i].path, readings[i].error_message));
  }
  return absl::OkStatus();
}

// One run of the sampler.
class Sampler {
 public:
  Sampler(const SamplingOptions& options, const Clock& clock)
      : options_(options), clock_(clock), probe_(options.variables) {}

  // Returns the process's exit code.
  int Run() {
    const std::vector<Reading>& first_readings = probe_.Read();
    const absl::Status read_status =
        CheckReadings(options_.variables, first_readings);
    if (!read_status.ok() && !options_.allow_gaps_at_start) {
      PrintError(read_status);
      return kUsageExitCode;
    }
    const absl::StatusOr<int> descriptor = OpenLog(options_.output_path);
    if (!descriptor.ok()) {
      PrintError(descriptor.status());
      return kFailureExitCode;
    }
    const absl::Cleanup closer = [&descriptor] { close(*descriptor); };
    LogWriter log_writer(*descriptor, options_.variables, options_.period);
    write_status_ = log_writer.AddPass(start_wall_time_, first_readings,
                                       /*is_last=*/false);
    int exit_code = 0;
    if (write_status_.ok()) exit_code = RunCommandAndSample(log_writer);
    if (write_status_.ok()) return exit_code;
    PrintError(AddErrorContext(options_.output_path, write_status_));
    return exit_code == 0 ? kFailureExitCode : exit_code;
  }

 private:
  // Returns the command's exit code, or 0 without a command.
  int RunCommandAndSample(LogWriter& log_writer) {
    const bool has_command = !options_.command.empty();
    if (has_command) {
      const absl::Status status = supervisor_.StartCommand(options_.command);
      if (!status.ok()) {
        PrintError(status);
        LogPass(clock_.Now(), /*is_last=*/true, log_writer);
        return kCannotRunExitCode;
      }
    }
    const absl::Duration period = options_.period;
    MonotonicTime deadline = start_ + period;
    // A write error, such as a full disk, stops the sampling but not the
    // command.
    while (write_status_.ok() || has_command) {
      const std::optional<int> exit_code =
          supervisor_.WaitForExit(deadline - clock_.Now());
      const MonotonicTime now = clock_.Now();
      if (exit_code.has_value()) {
        LogPass(now, /*is_last=*/true, log_writer);
        return *exit_code;
      }
      if (now < deadline) continue;
      LogPass(now, /*is_last=*/false, log_writer);
      // Skip missed deadlines instead of sampling in a burst.
      deadline = start_ + absl::Floor(clock_.Now() - start_, period) + period;
    }
    return 0;
  }

  // Does nothing after a write error. The logged time is derived from the
  // monotonic clock, so that setting the system's date does not affect it.
  void LogPass(MonotonicTime now, bool is_last, LogWriter& log_writer) {
    if (!write_status_.ok()) return;
    write_status_ = log_writer.AddPass(start_wall_time_ + (now - start_),
                                       probe_.Read(), is_last);
  }

  const SamplingOptions& options_;
  const Clock& clock_;
  Supervisor supervisor_;
  const absl::Time start_wall_time_ = clock_.GetWallTime();
  const MonotonicTime start_ = clock_.Now();
  Probe probe_;
  absl::Status write_status_;
};

}  // namespace

int RunSampler(const SamplingOptions& options) {
  return Sampler(options, GetSystemClock()).Run();
}

}  // namespace traceq::sampler
