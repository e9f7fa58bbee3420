#include "tests/bench/duckdb.h"

#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace traceq::bench {

DuckDb::DuckDb(const Bench& bench, const std::string& name,
               const StringList& arguments, const std::string& columns,
               std::string setup_sql)
    : setup_sql_(std::move(setup_sql)) {
  database_path_ =
      bench.EnsureWorkload(name + ".duckdb", [&](const fs::path& path) {
        const std::string csv_path = path.string() + ".text";
        const testing::ProcessResult process_result =
            testing::RunShell(absl::StrCat(
                "set -e; trap 'rm -f ", csv_path, "' EXIT; '",
                absl::StrJoin(bench.daemon.BuildCommand(arguments), "' '"),
                "' --format csv >", csv_path, "; duckdb ", path.string(),
                " \"CREATE TABLE t AS SELECT ", columns, " FROM read_csv('",
                csv_path, "', all_varchar = true)\""));
        if (process_result.exit_code != 0)
          throw std::runtime_error(process_result.stderr_text);
      });
}

std::vector<DuckDb::Result> DuckDb::Run(const StringList& queries,
                                        const std::string& digest_sql) const {
  std::string script =
      absl::StrCat("ATTACH '", database_path_.string(),
                   "' AS stored (READ_ONLY); CREATE TABLE t AS FROM stored.t; ",
                   setup_sql_, "\n");
  for (const std::string& query : queries) {
    // DuckDB's timer has millisecond resolution, so read the clock before and
    // after each run.
    for (int run = 0; run < 2; ++run) {
      absl::StrAppend(&script,
                      "SET VARIABLE start = epoch_us(now()); CREATE OR REPLACE "
                      "TABLE result AS ",
                      query,
                      "; SELECT epoch_us(now()) - getvariable('start');\n");
    }
    absl::StrAppend(&script, "SELECT coalesce(", digest_sql,
                    ", 0)::HUGEINT % (1::HUGEINT << 64) FROM result;\n");
  }
  const testing::TempDirectory directory;
  testing::WriteFile(directory / "script", script);
  const testing::ProcessResult process_result = testing::RunProgram(
      {"duckdb", "-bail", "-csv", "-noheader", "-f", directory / "script"});
  const StringList lines = process_result.GetLines();
  if (process_result.exit_code != 0 || lines.size() != 3 * queries.size())
    throw std::runtime_error("duckdb: " + process_result.stderr_text);
  std::vector<Result> results;
  for (size_t i = 0; i < lines.size(); i += 3) {
    results.push_back(
        {std::min(std::stod(lines[i]), std::stod(lines[i + 1])) / 1e6,
         std::stoull(lines[i + 2])});
  }
  return results;
}

std::pair<double, double> MeasureAgainstDuckDb(
    const std::vector<DuckDb::Result>& results,
    const std::function<uint64_t(size_t)>& run_query) {
  std::vector<double> duckdb_times;
  std::vector<double> traceq_times;
  for (size_t i = 0; i < results.size(); ++i) {
    duckdb_times.push_back(results[i].seconds);
    traceq_times.push_back(MeasureSeconds(1, [&] {
      RequireEqual(absl::StrCat("query ", i), results[i].digest, run_query(i));
    }));
  }
  return {ComputeMedian(duckdb_times), ComputeMedian(traceq_times)};
}

}  // namespace traceq::bench
