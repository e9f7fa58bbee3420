// Benchmarks scaling from md to a trace ten times as long, and to traces with
// many locations.

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/support/test_trace.h"

namespace traceq::bench {
namespace {

// Returns the median query time over uncached 1 ms windows at random offsets.
// In md and long, a window has about 2,700 events.
double MeasureWindowSeconds(const Bench& bench, const std::string& trace) {
  const v1::TraceSummary summary = bench.WarmIndex(trace).summary();
  testing::Random random(1);
  return MeasureSeconds(101, [&] {
    auto request = MakeRequest<v1::ReadEventsRequest>(trace);
    const uint64_t from =
        summary.begin() + random.NextBelow(summary.end() - summary.begin());
    request.mutable_selection()->set_from(absl::StrCat("@", from));
    request.mutable_selection()->set_to(
        absl::StrCat("@", from + summary.ticks_per_second() / 1000));
    bench.DrainResult(request);
  });
}

void BenchWide(const Bench& bench, size_t location_count) {
  const fs::path directory = bench.EnsureWideTrace(location_count);
  const std::string name = directory.filename();
  const auto time_cat = [&] {
    return MeasureSeconds(
        1, StringList{"sh", "-c",
                      "cd \"$0\" && ls -U | xargs -P $(nproc) -n 5000 cat",
                      directory / "traces"});
  };
  size_t peak_bytes = 0;
  const std::vector<double> index_times =
      MeasureInterleaved(5, {bench.MakeIndexTimer("md"), time_cat,
                             bench.MakeIndexTimer(name, &peak_bytes)});
  PrintTimeRatio("Index " + name, "md, as many events", index_times[0],
                 index_times[2], 3);
  PrintMemory("Importer's peak memory on " + name, peak_bytes);
  PrintTimeRatio("Index " + name, "`cat` of its files, on all cores",
                 index_times[1], index_times[2], 0);
  const auto events_request = MakeRequest<v1::ReadEventsRequest>(name);
  RequireEqual("events", kMdEventCount / location_count * location_count,
               bench.DrainResult(events_request));
  PrintSpeedUp("Profile of all of " + name, "indexing it", index_times[2],
               MeasureSeconds(3,
                              [&] {
                                bench.DrainResult(
                                    MakeRequest<v1::ReadProfileRequest>(name));
                              }),
               100);
  const std::vector<double> stream_times = MeasureInterleaved(
      5, {bench.MakeDrainTimer(MakeRequest<v1::ReadEventsRequest>("md")),
          bench.MakeDrainTimer(events_request)});
  PrintTimeRatio("Stream " + name + " in time order", "md, as many events",
                 stream_times[0], stream_times[1], 3);
}

}  // namespace

void BenchGrowth(const Bench& bench) {
  bench.EnsureMdTrace();
  bench.EnsureLongTrace();
  size_t peak_bytes = 0;
  const std::vector<double> times = MeasureInterleaved(
      5,
      {bench.MakeIndexTimer("md"), bench.MakeIndexTimer("long", &peak_bytes)});
  PrintTimeRatio("Index long", "md", times[0], times[1], 11);
  PrintMemory("Importer's peak memory on long", peak_bytes);
  PrintTimeRatio("A new 1 ms window of long", "md",
                 MeasureWindowSeconds(bench, "md"),
                 MeasureWindowSeconds(bench, "long"), 1.5);
  for (const size_t location_count : {10'000, 100'000})
    BenchWide(bench, location_count);
}

void BenchShards(const Bench& bench) {
  constexpr int kShardCount = 4;
  for (const fs::path& archive :
       {bench.EnsureLongTrace(), bench.EnsureWideTrace(10'000)}) {
    const testing::TempDirectory temp_directory;
    const auto time_index = [&](const std::string& flag,
                                const std::string& value) {
      return MeasureSeconds(
          1, StringList{testing::GetProgramPath("traceqd"), "index", archive,
                        "--index-dir", temp_directory.path(), flag, value});
    };
    const double unsharded_seconds =
        MeasureInterleaved(3, {bench.MakeIndexTimer(archive.filename())})[0];
    double sharded_seconds = 0;
    for (int i = 0; i < kShardCount; ++i)
      sharded_seconds +=
          time_index("--shard", absl::StrCat(i, "/", kShardCount));
    const double publish_seconds =
        time_index("--publish", absl::StrCat(kShardCount));
    PrintTimeRatio(absl::StrCat("Index ", archive.filename().string(),
                                " in 4 shards, one after another"),
                   "whole", unsharded_seconds, sharded_seconds, 0);
    PrintTimeRatio("Publish those", "whole", unsharded_seconds, publish_seconds,
                   0);
  }
}

}  // namespace traceq::bench
