#ifndef TESTS_BENCH_DUCKDB_H_
#define TESTS_BENCH_DUCKDB_H_

#include <string>
#include <vector>

#include "tests/bench/report.h"

namespace traceq::bench {

// Runs queries through the DuckDB CLI, on a table that is loaded into memory
// before the first query.
class DuckDb {
 public:
  struct Result {
    double seconds;   // Measured inside DuckDB; the minimum of two runs.
    uint64_t digest;  // A checksum of the query's rows.
  };

  // Creates table `t` by selecting `columns` (SQL) from the CSV output of
  // `traceq ARGUMENTS`, and caches it as NAME.duckdb in the workload directory.
  // `setup_sql` runs after each load of the table.
  DuckDb(const Bench& bench, const std::string& name,
         const StringList& arguments, const std::string& columns,
         std::string setup_sql = "");

  // Returns one result per query. `digest_sql` is an SQL aggregate over the
  // query's rows.
  std::vector<Result> Run(const StringList& queries,
                          const std::string& digest_sql) const;

 private:
  fs::path database_path_;
  std::string setup_sql_;
};

// Times `run_query(i)` once for each of `results`, and throws unless it returns
// results[i].digest. Returns the median seconds of DuckDB and of traceq.
std::pair<double, double> MeasureAgainstDuckDb(
    const std::vector<DuckDb::Result>& results,
    const std::function<uint64_t(size_t)>& run_query);

}  // namespace traceq::bench

#endif  // TESTS_BENCH_DUCKDB_H_
