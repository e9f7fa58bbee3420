#ifndef TESTS_BENCH_REPORT_H_
#define TESTS_BENCH_REPORT_H_

#include <functional>
#include <string>

#include "tests/support/daemon.h"

namespace traceq::bench {

using testing::Daemon;
using testing::MakeRequest;
using testing::StringList;
using testing::ValueOrThrow;
namespace fs = std::filesystem;

inline constexpr size_t kMdEventCount = 31'400'000;  // Approximate.

// Returns the median duration of `run_count` calls of `action`, in seconds.
// `prepare` runs before each call and is not timed.
double MeasureSeconds(
    int run_count, const std::function<void()>& action,
    const std::function<void()>& prepare = [] {});
// The same for the program `command`, whose output is discarded. Throws if it
// fails.
double MeasureSeconds(
    int run_count, const StringList& command,
    const std::function<void()>& prepare = [] {});

// Calls each of `timers` `run_count` times and returns the median for each. The
// calls are interleaved so that variations in machine load affect all timers
// equally.
std::vector<double> MeasureInterleaved(
    int run_count, const std::vector<std::function<double()>>& timers);
double ComputeMedian(std::vector<double> values);

// Throws unless traceq's `actual` value equals the baseline's `expected` value.
void RequireEqual(const std::string& label, uint64_t expected, uint64_t actual);

// Each prints a row of a Markdown table. A `min_ratio` or `max_ratio` of 0
// means no target.
void PrintTableHeader();
void PrintRow(const std::string& label, const std::string& baseline,
              const std::string& measured, const std::string& ratio,
              const std::string& target, bool is_target_met);
void PrintSpeedUp(const std::string& label, const std::string& baseline_name,
                  double baseline_seconds, double measured_seconds,
                  double min_ratio);
void PrintSizeRatio(const std::string& label, const std::string& baseline_name,
                    double baseline_bytes, double measured_bytes,
                    double min_ratio);
void PrintTimeRatio(const std::string& label, const std::string& baseline_name,
                    double baseline_seconds, double measured_seconds,
                    double max_ratio);
void PrintMemory(const std::string& label, size_t bytes);

// Runs `script` from tests/bench with the system's Python, and returns the
// numbers that it prints.
std::vector<double> RunPython(const std::string& script,
                              const StringList& arguments);

std::string FormatSeconds(double seconds);
std::string FormatMebibytes(double bytes);

uint64_t GetDirectoryBytes(const fs::path& directory);

struct Window {
  uint64_t from;
  uint64_t to;
};
inline constexpr int kWindowCount = 15;
// Returns kWindowCount windows from a fixed seed. Each spans between
// `min_fraction` and `max_fraction` of the trace, rounded down to a multiple of
// `width_multiple` ticks.
std::vector<Window> GenerateRandomWindows(const v1::TraceSummary& trace,
                                          double min_fraction,
                                          double max_fraction,
                                          uint64_t width_multiple = 1);

template <typename Request>
Request MakeWindowRequest(const std::string& trace, Window window) {
  auto request = MakeRequest<Request>(trace);
  request.mutable_selection()->set_from("@" + std::to_string(window.from));
  request.mutable_selection()->set_to("@" + std::to_string(window.to));
  return request;
}

// The benchmark's daemon and workloads. Workloads are stored in the daemon's
// root and reused across runs.
struct Bench {
  // Returns the path of the workload `name`, creating it with `write` if it
  // does not exist.
  fs::path EnsureWorkload(
      const std::string& name,
      const std::function<void(const fs::path&)>& write) const;
  fs::path EnsureMdTrace() const;
  fs::path EnsureLongTrace() const;
  fs::path EnsureSensorTrace() const;
  fs::path EnsureWideTrace(size_t location_count) const;
  // Indexes the trace `name` if necessary, and loads its index into the page
  // cache.
  v1::TraceInfo WarmIndex(const std::string& name) const;
  // Returns a function that times `traceqd index` into an empty index
  // directory, and stores the peak RSS in `peak_bytes` unless that is null. The
  // archive is in the page cache from the second call on.
  std::function<double()> MakeIndexTimer(const std::string& name,
                                         size_t* peak_bytes = nullptr) const;
  // Returns a function that times DrainResult(request).
  template <typename Request>
  std::function<double()> MakeDrainTimer(const Request& request) const {
    return [this, request] {
      return MeasureSeconds(1, [&] { DrainResult(request); });
    };
  }

  // Reads the result of `request` through the C++ client, and returns its
  // record count.
  template <typename Request>
  uint64_t DrainResult(const Request& request) const {
    client::RecordStream stream = ValueOrThrow(daemon.client().Read(request));
    uint64_t record_count = 0;
    while (stream.Next()) record_count += stream.batch().size();
    ValueOrThrow(stream.status());
    return record_count;
  }

  // Returns the weighted sum of the result columns named in `weights`.
  template <typename Request>
  uint64_t SumColumns(
      const Request& request,
      const std::vector<std::pair<std::string, uint64_t>>& weights) const {
    client::RecordStream stream = ValueOrThrow(daemon.client().Read(request));
    uint64_t sum = 0;
    while (stream.Next()) {
      for (const wire::Table& table : stream.batch().tables()) {
        for (size_t i = 0; table.rows > 0 && i < weights.size(); ++i) {
          for (const uint64_t value : table.Column(weights[i].first))
            sum += weights[i].second * value;
        }
      }
    }
    ValueOrThrow(stream.status());
    return sum;
  }

  Daemon& daemon;
};

// The benchmark suites.
void BenchEvents(const Bench& bench);
void BenchAnalyses(const Bench& bench);
void BenchFormats(const Bench& bench);
void BenchSensors(const Bench& bench);
void BenchGrowth(const Bench& bench);
void BenchLoad(const Bench& bench);
void BenchShards(const Bench& bench);
void BenchUntuned(const Bench& bench);
void BenchRemote(const Bench& bench);
void BenchInterfaces(const Bench& bench);

}  // namespace traceq::bench

#endif  // TESTS_BENCH_REPORT_H_
