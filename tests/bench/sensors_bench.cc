// Benchmarks binned series against DuckDB, and the sampler's CPU usage.

#include <ctime>
#include <format>
#include <fstream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "tests/bench/duckdb.h"
#include "tests/bench/workloads.h"

namespace traceq::bench {
namespace {

constexpr uint64_t kSeriesBinCount = 2000;
constexpr int kSamplingSeconds = 10;

constexpr const char* kTenVariables =
    "free:uint@/proc/meminfo+r=1;c=1,cached:uint@/proc/meminfo+r=4;c=1,"
    "user:uint@/proc/stat+c=1;d,system:uint@/proc/stat+c=3;d,"
    "in:uint@/proc/net/dev+r=2;c=1;d,out:uint@/proc/net/dev+r=2;c=9;d,"
    "load:double@/proc/loadavg+,up:double@/proc/uptime+,"
    "files:uint@/proc/sys/fs/file-nr+s=\t,pages:uint@/proc/self/statm+c=1";

// Returns the CPU usage, in percent of a core, of the minimum work of any
// sampler: waking every 10 ms and making the kernel generate the contents of
// `paths`.
double MeasureBaselineCpuPercent(const StringList& paths) {
  std::vector<std::ifstream> files(paths.begin(), paths.end());
  const std::clock_t start = std::clock();
  for (int pass = 0; pass < 100 * kSamplingSeconds; ++pass) {
    absl::SleepFor(absl::Milliseconds(10));
    for (std::ifstream& file : files) file.seekg(0).get();
  }
  return 100.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC /
         kSamplingSeconds;
}

void BenchSampler(const std::string& label, const std::string& variables) {
  std::set<std::string> paths;
  for (const absl::string_view variable : absl::StrSplit(variables, ','))
    paths.insert(
        StringList(absl::StrSplit(variable, absl::ByAnyChar("@+"))).at(1));
  const testing::TempDirectory directory;
  const testing::ProcessResult process_result = testing::RunShell(absl::StrCat(
      "TIMEFORMAT='%3U %3S'; time ", testing::GetProgramPath("traceq-sample"),
      " '", variables, "' --period 10ms --output ",
      (directory / "log.csv").string(), " -- sleep ", kSamplingSeconds));
  RequireEqual("the sampler's exit status", 0, process_result.exit_code);
  const std::pair<std::string, std::string> cpu_times =
      absl::StrSplit(process_result.stderr_text, ' ');
  const double cpu_percent =
      (std::stod(cpu_times.first) + std::stod(cpu_times.second)) /
      kSamplingSeconds * 100;
  PrintRow("Sample " + label + " every 10 ms",
           std::format("a loop that only reads: {:.2f}%",
                       MeasureBaselineCpuPercent({paths.begin(), paths.end()})),
           std::format("{:.2f}% of a core", cpu_percent), "", "under 1%",
           cpu_percent < 1);
}

void BenchSensorLog(const Bench& bench) {
  constexpr size_t kRowCount = 2'000'000;
  const fs::path log =
      bench.EnsureWorkload("sensor-log",
                           [](const fs::path& directory) {
                             WriteSensorLog(directory, kRowCount);
                           }) /
      "log.csv";
  RequireEqual("samples", kSensorCount * kRowCount,
               bench.WarmIndex("sensor-log").events());
  const auto time_duckdb_load = [&] {
    const testing::TempDirectory directory;
    return MeasureSeconds(1, StringList{"duckdb", directory / "db",
                                        absl::StrCat("CREATE TABLE t AS FROM '",
                                                     log.string(), "'")});
  };
  const std::vector<double> times = MeasureInterleaved(
      3, {time_duckdb_load, bench.MakeIndexTimer("sensor-log")});
  PrintSpeedUp("Index a sensor log of 8 million values", "DuckDB loading it",
               times[0], times[1], 0);
}

}  // namespace

void BenchSensors(const Bench& bench) {
  bench.EnsureSensorTrace();
  const v1::TraceSummary trace =
      ValueOrThrow(bench.daemon.client().GetTrace("sensors")).summary();
  const DuckDb duckdb(bench, "sensors", {"series", "sensors", "*"},
                      "time::BIGINT AS time, metric_id::TINYINT AS metric, "
                      "value::BIGINT AS value");
  for (const auto& [name, min_fraction, max_fraction] :
       {std::tuple("all", 1.0, 1.0),
        std::tuple("random windows", 0.05, 0.95)}) {
    const std::vector<Window> windows = GenerateRandomWindows(
        trace, min_fraction, max_fraction, kSeriesBinCount);
    StringList queries;
    for (size_t i = 0; i < windows.size(); ++i) {
      const auto [from, to] = windows[i];
      queries.push_back(std::format(
          "SELECT (time - {}) // {} AS bin, arg_min(value, time) AS first, "
          "arg_max(value, time) AS last, min(value) AS minimum, max(value) AS "
          "maximum, count(*) AS count, avg(value) AS mean FROM t WHERE metric "
          "= {} AND time >= {} AND time < {} GROUP BY bin",
          from, (to - from) / kSeriesBinCount, i % kSensorCount, from, to));
    }
    const std::vector<DuckDb::Result> results = duckdb.Run(
        queries, "sum(first + 3 * last + 5 * minimum + 7 * maximum + count)");
    bench.WarmIndex("sensors");
    const auto [duckdb_seconds,
                traceq_seconds] = MeasureAgainstDuckDb(results, [&](size_t i) {
      auto request =
          MakeWindowRequest<v1::ReadSeriesRequest>("sensors", windows[i]);
      request.mutable_source()->set_metric(absl::StrCat("#", i % kSensorCount));
      request.set_bins(kSeriesBinCount);
      return bench.SumColumns(request, {{"first", 1},
                                        {"last", 3},
                                        {"minimum", 5},
                                        {"maximum", 7},
                                        {"count", 1}});
    });
    PrintSpeedUp(absl::StrCat("A series of sensors in 2,000 bins, ", name),
                 "DuckDB", duckdb_seconds, traceq_seconds, 30);
  }
  BenchSensorLog(bench);
  BenchSampler("one variable", "up:double@/proc/uptime+");
  BenchSampler("ten variables of seven files", kTenVariables);
}

}  // namespace traceq::bench
