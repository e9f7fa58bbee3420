// Benchmarks profile, matrix and timeline queries against DuckDB, and their
// scaling with trace length.

#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/bench/duckdb.h"

namespace traceq::bench {
namespace {

constexpr uint64_t kBinCount = 2000;

// Each runs one query on `window` and returns a digest of the result.
uint64_t QueryProfile(const Bench& bench, const std::string& trace,
                      Window window) {
  return bench.SumColumns(
      MakeWindowRequest<v1::ReadProfileRequest>(trace, window),
      {{"visits", 1}});
}

uint64_t QueryMatrix(const Bench& bench, const std::string& trace,
                     Window window) {
  return bench.SumColumns(
      MakeWindowRequest<v1::ReadMatrixRequest>(trace, window),
      {{"sender", 1}, {"receiver", 3}, {"messages", 5}, {"bytes", 1}});
}

uint64_t QueryTimeline(const Bench& bench, const std::string& trace,
                       Window window) {
  auto request = MakeWindowRequest<v1::ReadTimelineRequest>(trace, window);
  request.set_bins(kBinCount);
  return bench.SumColumns(request, {{"busy_ticks", 1}});
}

struct Analysis {
  std::string name;
  decltype(&QueryProfile) run_query;
  // $0 is the start of the window, $1 its end and $2 the bin width, in ticks.
  std::string sql;
  std::string digest_sql;
  double min_speedup;
};

// The SQL queries do less work than traceq's: they compute no exclusive times
// and do not clip frames to the window.
const std::vector<Analysis>& GetAnalyses() {
  static const auto* const kAnalyses = new std::vector<Analysis>{
      {"Profile", QueryProfile,
       "SELECT region, count(*) FILTER (kind = 'enter') AS visits, sum(CASE "
       "kind WHEN 'leave' THEN time ELSE -time END) AS inclusive "
       "FROM t WHERE kind IN ('enter', 'leave') AND time >= $0 AND time < $1 "
       "GROUP BY region",
       "sum(visits)", 30},
      {"Matrix", QueryMatrix,
       "SELECT sender, receiver, count(*) AS messages, sum(bytes) AS bytes "
       "FROM t WHERE kind = 'send' AND time >= $0 AND time < $1 GROUP BY ALL",
       "sum(sender + 3 * receiver + 5 * messages + bytes)", 30},
      {"Timeline", QueryTimeline,
       "SELECT location, (time - $0) // $2 AS bin, count(*) AS enters FROM t "
       "WHERE kind = 'enter' AND time >= $0 AND time < $1 GROUP BY ALL",
       "count(*)", 10}};
  return *kAnalyses;
}

// Returns a function that times `run_query` on a new window per call. Each
// window spans between `min_fraction` and `max_fraction` of the trace.
std::function<double()> MakeWindowTimer(const Bench& bench,
                                        decltype(&QueryProfile) run_query,
                                        const std::string& trace,
                                        double min_fraction,
                                        double max_fraction) {
  return
      [&bench, run_query, trace, next_index = size_t{0},
       windows = GenerateRandomWindows(bench.WarmIndex(trace).summary(),
                                       min_fraction, max_fraction)]() mutable {
        return MeasureSeconds(
            1, [&] { run_query(bench, trace, windows.at(next_index++)); });
      };
}

uint64_t QueryWaits(const Bench& bench, const std::string& trace,
                    Window window) {
  return bench.DrainResult(
      MakeWindowRequest<v1::ReadWaitsRequest>(trace, window));
}

}  // namespace

void BenchAnalyses(const Bench& bench) {
  bench.EnsureMdTrace();
  const v1::TraceSummary trace = bench.WarmIndex("md").summary();
  const DuckDb duckdb(
      bench, "md", {"events", "md"},
      "time::BIGINT AS time, location::INT AS location, kind::ENUM('enter', "
      "'leave', 'send', 'irecv_request', 'collective_begin', "
      "'collective_end', 'thread_begin', 'thread_end') AS kind, region, "
      "(location::BIGINT // 268435455)::TINYINT AS sender, "
      "peer_world_rank::TINYINT AS receiver, bytes::INT AS bytes");
  for (const Analysis& analysis : GetAnalyses()) {
    for (const auto& [name, min_fraction, max_fraction] :
         {std::tuple("all of md", 1.0, 1.0),
          std::tuple("random windows", 0.05, 0.95)}) {
      const std::vector<Window> windows =
          GenerateRandomWindows(trace, min_fraction, max_fraction, kBinCount);
      StringList queries;
      for (const auto [from, to] : windows)
        queries.push_back(
            absl::Substitute(analysis.sql, from, to, (to - from) / kBinCount));
      std::vector<DuckDb::Result> results =
          duckdb.Run(queries, analysis.digest_sql);
      // The SQL timeline only counts enters, so check the sum of the bins
      // against traceq's profile instead.
      for (size_t i = 0;
           analysis.run_query == QueryTimeline && i < windows.size(); ++i)
        results[i].digest = bench.SumColumns(
            MakeWindowRequest<v1::ReadProfileRequest>("md", windows[i]),
            {{"exclusive_ticks", 1}});
      bench.WarmIndex("md");
      const auto [duckdb_seconds, traceq_seconds] =
          MeasureAgainstDuckDb(results, [&](size_t i) {
            return analysis.run_query(bench, "md", windows[i]);
          });
      PrintSpeedUp(absl::StrCat(analysis.name, " of ", name), "DuckDB",
                   duckdb_seconds, traceq_seconds, analysis.min_speedup);
    }
  }
  const double fraction = static_cast<double>(trace.ticks_per_second()) / 1000 /
                          static_cast<double>(trace.end() - trace.begin());
  const std::vector<Window> short_windows =
      GenerateRandomWindows(trace, fraction, fraction);
  StringList select_queries;
  for (const auto [from, to] : short_windows)
    select_queries.push_back(
        std::format("FROM t WHERE time >= {0} AND time < {1}", from, to));
  const std::vector<DuckDb::Result> select_results =
      duckdb.Run(select_queries, "count(*)");
  for (const auto& [name, min_speedup] :
       {std::pair("first time asked", 0), std::pair("one warm call", 10)}) {
    const auto [duckdb_seconds, traceq_seconds] =
        MeasureAgainstDuckDb(select_results, [&](size_t i) {
          return bench.DrainResult(
              MakeWindowRequest<v1::ReadEventsRequest>("md", short_windows[i]));
        });
    PrintSpeedUp(absl::StrCat("A 1 ms window, ", name), "DuckDB",
                 duckdb_seconds, traceq_seconds, min_speedup);
  }
  PrintRow(
      "A call that does nothing", "",
      FormatSeconds(MeasureSeconds(
          101, [&] { ValueOrThrow(bench.daemon.client().CheckHealth()); })),
      "", "", true);
  PrintRow(
      "Waits of all of md", "",
      FormatSeconds(MeasureSeconds(
          3,
          [&] { bench.DrainResult(MakeRequest<v1::ReadWaitsRequest>("md")); })),
      "", "", true);
  bench.EnsureLongTrace();
  for (const Analysis& analysis : GetAnalyses()) {
    const std::vector<double> times = MeasureInterleaved(
        kWindowCount,
        {MakeWindowTimer(bench, analysis.run_query, "md", 0.3, 0.9),
         MakeWindowTimer(bench, analysis.run_query, "long", 0.3, 0.9)});
    PrintTimeRatio(analysis.name + " of random windows of long", "md", times[0],
                   times[1], 1.5);
  }
  const std::vector<double> times = MeasureInterleaved(
      kWindowCount, {MakeWindowTimer(bench, QueryWaits, "md", 0.01, 0.01),
                     MakeWindowTimer(bench, QueryWaits, "long", 0.001, 0.001)});
  PrintTimeRatio("Waits in 314,000 events of long", "md", times[0], times[1],
                 0);
}

}  // namespace traceq::bench
