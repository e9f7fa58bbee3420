#include "tests/bench/report.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <format>
#include <iterator>
#include <print>
#include <sstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/bench/workloads.h"
#include "tests/support/test_trace.h"

namespace traceq::bench {
namespace {

constexpr double kMebibyte = 1 << 20;

void RequireSuccess(const testing::ProcessResult& process_result) {
  if (process_result.exit_code != 0)
    throw std::runtime_error(process_result.stderr_text);
}

}  // namespace

double MeasureSeconds(int run_count, const std::function<void()>& action,
                      const std::function<void()>& prepare) {
  std::vector<double> times;
  for (int run = 0; run < run_count; ++run) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    action();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count());
  }
  return ComputeMedian(times);
}

double ComputeMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<double> MeasureInterleaved(
    int run_count, const std::vector<std::function<double()>>& timers) {
  std::vector<std::vector<double>> times(timers.size());
  for (int run = 0; run < run_count; ++run) {
    for (size_t i = 0; i < timers.size(); ++i) times[i].push_back(timers[i]());
  }
  std::vector<double> medians;
  std::ranges::transform(times, std::back_inserter(medians), ComputeMedian);
  return medians;
}

double MeasureSeconds(int run_count, const StringList& command,
                      const std::function<void()>& prepare) {
  return MeasureSeconds(
      run_count,
      [&] {
        RequireSuccess(
            testing::Process(command, /*discard_output=*/true).Wait());
      },
      prepare);
}

void RequireEqual(const std::string& label, uint64_t expected,
                  uint64_t actual) {
  if (expected != actual)
    throw std::runtime_error(absl::StrCat(label, ": expected ", expected,
                                          " from the baseline, got ", actual));
}

void PrintRow(const std::string& label, const std::string& baseline,
              const std::string& measured, const std::string& ratio,
              const std::string& target, bool is_target_met) {
  std::print("| {} | {} | {} | {} | {}{} |\n", label, baseline, measured, ratio,
             target, is_target_met ? "" : ", **missed**");
  std::fflush(stdout);
}

std::vector<Window> GenerateRandomWindows(const v1::TraceSummary& trace,
                                          double min_fraction,
                                          double max_fraction,
                                          uint64_t width_multiple) {
  testing::Random random(1);
  const uint64_t length = trace.end() - trace.begin();
  std::vector<Window> windows(kWindowCount);
  for (Window& window : windows) {
    const double fraction =
        min_fraction + (max_fraction - min_fraction) *
                           static_cast<double>(random.NextBelow(1000)) / 1000;
    const uint64_t width =
        static_cast<uint64_t>(fraction * static_cast<double>(length)) /
        width_multiple * width_multiple;
    window.from = trace.begin() + random.NextBelow(length - width + 1);
    window.to = window.from + width;
  }
  return windows;
}

void PrintTableHeader() {
  std::print(
      "| Work | Baseline | traceq | Ratio | Target |\n| --- | --- | --- | --- "
      "| --- |\n");
}

void PrintSpeedUp(const std::string& label, const std::string& baseline_name,
                  double baseline_seconds, double measured_seconds,
                  double min_ratio) {
  PrintRow(label, baseline_name + ": " + FormatSeconds(baseline_seconds),
           FormatSeconds(measured_seconds),
           std::format("{:.{}f}x", baseline_seconds / measured_seconds,
                       baseline_seconds < measured_seconds ? 2 : 1),
           min_ratio == 0 ? "" : std::format("{:.3g}x", min_ratio),
           baseline_seconds / measured_seconds >= min_ratio);
}

void PrintSizeRatio(const std::string& label, const std::string& baseline_name,
                    double baseline_bytes, double measured_bytes,
                    double min_ratio) {
  PrintRow(label, baseline_name + ": " + FormatMebibytes(baseline_bytes),
           FormatMebibytes(measured_bytes),
           std::format("1/{:.1f}", baseline_bytes / measured_bytes),
           std::format("1/{:g}", min_ratio),
           baseline_bytes / measured_bytes >= min_ratio);
}

void PrintTimeRatio(const std::string& label, const std::string& baseline_name,
                    double baseline_seconds, double measured_seconds,
                    double max_ratio) {
  PrintRow(
      label, baseline_name + ": " + FormatSeconds(baseline_seconds),
      FormatSeconds(measured_seconds),
      std::format("{:.2g} times as long", measured_seconds / baseline_seconds),
      max_ratio == 0 ? "" : std::format("at most {:g}", max_ratio),
      max_ratio == 0 || measured_seconds / baseline_seconds <= max_ratio);
}

void PrintMemory(const std::string& label, size_t bytes) {
  PrintRow(label, "", FormatMebibytes(static_cast<double>(bytes)), "",
           "under 1 GiB", bytes < size_t{1} << 30);
}

std::string FormatSeconds(double seconds) {
  return seconds >= 1 ? std::format("{:.2f} s", seconds)
                      : std::format("{:.3g} ms", seconds * 1e3);
}

std::string FormatMebibytes(double bytes) {
  return std::format("{:.0f} MiB", bytes / kMebibyte);
}

std::vector<double> RunPython(const std::string& script,
                              const StringList& arguments) {
  const std::string source_directory = testing::GetSourceDirectory();
  StringList command = {
      "env",
      absl::StrCat("PYTHONPATH=", source_directory,
                   "/client/python:", source_directory, "/tests/python"),
      absl::StrCat("PATH=", testing::GetProgramPath(""), ":",
                   secure_getenv("PATH"), ":/usr/sbin"),
      "/usr/bin/python3",
      "-B",
      source_directory + "/tests/bench/" + script};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const testing::ProcessResult process_result = testing::RunProgram(command);
  RequireSuccess(process_result);
  std::istringstream output(process_result.stdout_text);
  return {std::istream_iterator<double>(output), {}};
}

uint64_t GetDirectoryBytes(const fs::path& directory) {
  uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(directory))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

v1::TraceInfo Bench::WarmIndex(const std::string& name) const {
  v1::TraceInfo info = ValueOrThrow(daemon.client().GetTrace(name));
  for (const fs::path& index :
       fs::directory_iterator(daemon.index_directory())) {
    if (fs::file_size(index) == info.index_bytes())
      MeasureSeconds(1, StringList{"cat", index});
  }
  return info;
}

fs::path Bench::EnsureWorkload(
    const std::string& name,
    const std::function<void(const fs::path&)>& write) const {
  fs::path directory = daemon.root() / name;
  if (fs::exists(directory)) return directory;
  std::print(stderr, "generating the workload {}\n", name);
  const fs::path temp_path = daemon.root() / (name + ".unfinished");
  fs::remove_all(temp_path);
  write(temp_path);
  fs::rename(temp_path, directory);
  sync();
  return directory;
}

fs::path Bench::EnsureMdTrace() const {
  return EnsureWorkload("md", [](const fs::path& directory) {
    RequireSuccess(testing::RunProgram(
        {testing::GetSourceDirectory() / "tests/bench/record", "melt",
         directory, "8", "40000"}));
  });
}

fs::path Bench::EnsureLongTrace() const {
  return EnsureWorkload("long", [](const fs::path& directory) {
    WriteCallTrace(directory, 8, 10 * kMdEventCount);
  });
}

fs::path Bench::EnsureSensorTrace() const {
  return EnsureWorkload("sensors", [](const fs::path& directory) {
    WriteSensorTrace(directory, 100'000'000);
  });
}

fs::path Bench::EnsureWideTrace(size_t location_count) const {
  return EnsureWorkload(
      absl::StrCat("wide-", location_count), [&](const fs::path& directory) {
        WriteCallTrace(directory, location_count, kMdEventCount);
      });
}

std::function<double()> Bench::MakeIndexTimer(const std::string& name,
                                              size_t* peak_bytes) const {
  return [archive = daemon.root() / name, peak_bytes] {
    const testing::TempDirectory temp_directory;
    // A child's peak RSS starts at its parent's, so the importer is spawned by
    // the small `time` program.
    const double seconds = MeasureSeconds(
        1, StringList{"time", "-f", "%M", "-o", temp_directory / "peak",
                      testing::GetProgramPath("traceqd"), "index", archive,
                      "--index-dir", temp_directory / "index"});
    if (peak_bytes != nullptr)
      *peak_bytes = std::stoull(testing::ReadFile(temp_directory / "peak"))
                    << 10;
    return seconds;
  };
}

}  // namespace traceq::bench
