// Benchmarks every query through every interface, on a small and a large trace.

#include <fcntl.h>
#include <google/protobuf/text_format.h>

#include <print>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/file.h"
#include "tests/bench/report.h"
#include "tests/bench/workloads.h"

namespace traceq::bench {
namespace {

constexpr int kInterfaceRunCount = 3;

struct Query {
  // CLI arguments without the trace; empty if no command exists.
  std::string command;
  // TimeQuery() for the request's type.
  void (*time_query)(const Bench&, const Query&, const std::string& trace);
  std::string request;  // In protobuf text format, without the trace.
  bool uses_sensor_trace = false;
};

// Restarts the daemon and evicts its index files from the page cache.
void DropCaches(const Bench& bench) {
  bench.daemon.Start();
  for (const fs::path& path :
       fs::directory_iterator(bench.daemon.index_directory())) {
    const File index(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
    if (posix_fadvise(index.descriptor(), 0, 0, POSIX_FADV_DONTNEED) != 0) {
      throw std::runtime_error("cannot evict " + path.string() +
                               " from the page cache");
    }
  }
  ValueOrThrow(bench.daemon.client().CheckHealth());
}

template <typename Request>
void TimeQuery(const Bench& bench, const Query& query,
               const std::string& trace) {
  Request request;
  if (!google::protobuf::TextFormat::ParseFromString(query.request, &request))
    throw std::runtime_error(query.request);
  request.set_trace(trace);
  const std::string method(
      absl::StripSuffix(Request::descriptor()->name(), "Request"));
  bench.WarmIndex(trace);
  const uint64_t record_count = bench.DrainResult(request);
  StringList cells = {
      absl::StrCat("`", method, "` of ", trace), absl::StrCat(record_count),
      FormatSeconds(MeasureSeconds(kInterfaceRunCount,
                                   [&] { bench.DrainResult(request); }))};
  for (const char* format : {"table", "csv", "jsonl"}) {
    StringList arguments = absl::StrSplit(query.command, ' ');
    arguments.insert(arguments.begin() + 1, {trace, "--format", format});
    cells.push_back(
        query.command.empty()
            ? ""
            : FormatSeconds(MeasureSeconds(
                  kInterfaceRunCount, bench.daemon.BuildCommand(arguments))));
  }
  const std::vector<double> measurements =
      RunPython("interfaces_bench.py",
                {bench.daemon.address(), method,
                 absl::BytesToHexString(request.SerializeAsString())});
  for (const size_t offset : {0, 2}) {
    RequireEqual("records", record_count,
                 static_cast<uint64_t>(measurements.at(offset + 1)));
    cells.push_back(FormatSeconds(measurements.at(offset)));
  }
  cells.push_back(FormatSeconds(MeasureSeconds(
      1, [&] { bench.DrainResult(request); }, [&] { DropCaches(bench); })));
  std::print("| {} |\n", absl::StrJoin(cells, " | "));
}

// Queries with large results select 2% of the trace.
std::vector<Query> MakeQueries(const std::string& other_trace) {
  const std::string narrow_flags = " --from 50% --to 52%";
  const std::string narrow_selection = R"(selection {from: "50%" to: "52%"})";
  const std::string wide_selection = R"(selection {from: "13%"})";
  const std::string source = R"(source {metric: "power0"} )";
  return {
      {"defs", TimeQuery<v1::ReadDefinitionsRequest>, ""},
      {"events" + narrow_flags, TimeQuery<v1::ReadEventsRequest>,
       narrow_selection},
      {"", TimeQuery<v1::ReadSlicesRequest>, narrow_selection},
      {"profile --from 13%", TimeQuery<v1::ReadProfileRequest>, wide_selection},
      {"timeline --from 13% --bins 2000", TimeQuery<v1::ReadTimelineRequest>,
       wide_selection + "bins: 2000"},
      {"stack --from 13%", TimeQuery<v1::ReadStacksRequest>, wide_selection},
      {"matrix --from 13%", TimeQuery<v1::ReadMatrixRequest>, wide_selection},
      {"messages" + narrow_flags, TimeQuery<v1::MatchMessagesRequest>,
       narrow_selection},
      {"waits --from 13%", TimeQuery<v1::ReadWaitsRequest>, wide_selection},
      {"find MPI_Send --from 13%", TimeQuery<v1::FindVisitsRequest>,
       wide_selection + R"(regions: "MPI_Send")"},
      {"compare " + other_trace, TimeQuery<v1::CompareProfilesRequest>,
       absl::StrCat("other_trace: '", other_trace, "'")},
      {"metrics", TimeQuery<v1::ListMetricsRequest>, "", true},
      {"series power0" + narrow_flags, TimeQuery<v1::ReadSeriesRequest>,
       source + narrow_selection, true},
      {"integrate power0 --from 13%", TimeQuery<v1::SummarizeSeriesRequest>,
       source + wide_selection, true}};
}

}  // namespace

void BenchInterfaces(const Bench& bench) {
  bench.EnsureMdTrace();
  bench.EnsureSensorTrace();
  bench.EnsureWorkload("melt", [](const fs::path& directory) {
    fs::copy(testing::GetSourceDirectory() / "docs/sample/melt", directory,
             fs::copy_options::recursive);
  });
  bench.EnsureWorkload("sensor", [](const fs::path& directory) {
    WriteSensorTrace(directory, 10'000);
  });
  std::print(
      "\n| Query | Records | C++ | Table | CSV | JSON Lines | Python | Rows | "
      "C++, cold |\n| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const auto& [call_trace, sensor_trace] :
       {std::pair("melt", "sensor"), std::pair("md", "sensors")}) {
    for (const Query& query : MakeQueries(call_trace)) {
      query.time_query(bench, query,
                       query.uses_sensor_trace ? sensor_trace : call_trace);
    }
  }
  std::print("\n| Command | Time |\n| --- | --- |\n");
  for (const char* command :
       {"health", "ls melt", "info md", "markers md", "timeline md --plot",
        "timeline md --svg -", "profile md --svg -", "matrix md --svg -",
        "series sensors power0 --svg -",
        "export md --from 50% --to 52% --output -"}) {
    std::print("| `traceq {}` | {} |\n", command,
               FormatSeconds(MeasureSeconds(
                   kInterfaceRunCount,
                   bench.daemon.BuildCommand(absl::StrSplit(command, ' ')))));
  }
}

}  // namespace traceq::bench
