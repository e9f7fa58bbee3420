// Benchmarks the daemon with many concurrent clients, and with a remote client.

#include <algorithm>
#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/bench/report.h"
#include "tests/support/test_trace.h"

namespace traceq::bench {
namespace {

constexpr size_t kStreamCount = 32;
constexpr size_t kQueryCount = 1000;
constexpr int kCycleCount = 1000;

// Returns the sorted latencies, in seconds, of kQueryCount queries for 1 ms
// windows at random offsets, issued 3 ms apart.
std::vector<double> MeasureSmallQueries(const Bench& bench,
                                        const v1::TraceSummary& trace,
                                        uint64_t seed) {
  testing::Random random(seed);
  std::vector<double> seconds;
  while (seconds.size() < kQueryCount) {
    const uint64_t from =
        trace.begin() + random.NextBelow(trace.end() - trace.begin());
    seconds.push_back(MeasureSeconds(1, [&] {
      bench.DrainResult(MakeWindowRequest<v1::ReadEventsRequest>(
          "long", {from, from + trace.ticks_per_second() / 1000}));
    }));
    absl::SleepFor(absl::Milliseconds(3));
  }
  std::ranges::sort(seconds);
  return seconds;
}

void BenchLatency(const Bench& bench) {
  bench.EnsureLongTrace();
  const v1::TraceSummary trace = bench.WarmIndex("long").summary();
  const double idle_median =
      MeasureSmallQueries(bench, trace, 1)[kQueryCount / 2];

  std::atomic<size_t> streaming_count = 0;
  std::vector<std::jthread> clients;
  while (clients.size() < kStreamCount) {
    clients.emplace_back([&](const std::stop_token& stop) {
      const client::Client stream_client =
          ValueOrThrow(client::Client::Connect(bench.daemon.address()));
      for (bool is_first = true; !stop.stop_requested();) {
        client::RecordStream stream = ValueOrThrow(
            stream_client.Read(MakeRequest<v1::ReadEventsRequest>("long")));
        streaming_count += std::exchange(is_first, false) ? 1 : 0;
        while (!stop.stop_requested() && stream.Next()) {
        }
        ValueOrThrow(stream.status());
      }
    });
  }
  testing::WaitUntil([&] { return streaming_count == kStreamCount; });
  const size_t started_count = streaming_count;
  const std::vector<double> loaded_latencies =
      MeasureSmallQueries(bench, trace, 2);
  for (std::jthread& client : clients) client.request_stop();
  PrintTimeRatio(absl::StrCat("A small query's 99th percentile, with ",
                              started_count, " clients streaming"),
                 "its idle median", idle_median,
                 loaded_latencies[kQueryCount * 99 / 100], 20);
}

struct ResourceUsage {
  std::string ToString() const {
    return absl::StrCat(FormatMebibytes(resident_bytes), ", ", descriptor_count,
                        " descriptors");
  }

  double resident_bytes;
  size_t descriptor_count;
};

void BenchConnectionCycles(const Bench& bench) {
  const std::string proc_directory =
      absl::StrCat("/proc/", bench.daemon.process().pid());
  const auto run_cycles = [&](int cycle_count) {
    for (int i = 0; i < cycle_count; ++i)
      ValueOrThrow(ValueOrThrow(client::Client::Connect(bench.daemon.address()))
                       .Read(MakeRequest<v1::ReadEventsRequest>("long")))
          .Next();
    absl::SleepFor(absl::Seconds(1));
    const std::string status = testing::ReadFile(proc_directory + "/status");
    return ResourceUsage{
        1024 * std::stod(status.substr(status.find("VmRSS:") + 6)),
        testing::ListFileNames(proc_directory + "/fd").size()};
  };
  const ResourceUsage initial_usage = run_cycles(kCycleCount / 10);
  const ResourceUsage final_usage = run_cycles(kCycleCount);
  PrintRow("1,000 times: connect, start a stream, leave",
           "before: " + initial_usage.ToString(), final_usage.ToString(), "",
           "flat",
           final_usage.resident_bytes < 1.1 * initial_usage.resident_bytes &&
               final_usage.descriptor_count <= initial_usage.descriptor_count);
}

}  // namespace

void BenchLoad(const Bench& bench) {
  BenchLatency(bench);
  BenchConnectionCycles(bench);
}

void BenchRemote(const Bench& bench) {
  bench.EnsureMdTrace();
  bench.WarmIndex("md");
  const std::vector<double> measurements = RunPython(
      "remote_bench.py", {bench.daemon.root(), bench.daemon.index_directory()});
  PrintTimeRatio("Remote: a 1 ms window, on an open connection",
                 "one round trip", measurements.at(0), measurements.at(1), 1.5);
  PrintTimeRatio("Remote: a timeline of 100 bins, likewise", "one round trip",
                 measurements.at(0), measurements.at(2), 1.5);
  PrintTimeRatio("Remote: that window as a `traceq` process, with TLS",
                 "one round trip", measurements.at(0), measurements.at(3), 0);
  PrintTimeRatio("Remote: all of md, " + FormatMebibytes(measurements.at(4)),
                 "those bytes at 100 Mbit/s", measurements.at(4) / 12.5e6,
                 measurements.at(5), 1.25);
}

}  // namespace traceq::bench
