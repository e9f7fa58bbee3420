// Benchmarks indexing, streaming and printing of md and other archives against
// libotf2 and otf2-print.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/bench/libotf2_baseline.h"
#include "tests/bench/report.h"
#include "tests/bench/workloads.h"

namespace traceq::bench {
namespace {

constexpr int kRunCount = 7;

uint64_t CountLines(const StringList& command, const std::string& pattern) {
  return std::stoull(
      testing::RunShell(absl::StrCat("'", absl::StrJoin(command, "' '"),
                                     "' 2>/dev/null | LC_ALL=C grep -cE '",
                                     pattern, "'"))
          .stdout_text);
}

void CheckStream(const Bench& bench, const v1::ReadEventsRequest& request,
                 const Digest& expected) {
  Digest digest;
  bench.daemon.ForEach(request, [&](const client::Record& record) {
    const bool has_fields = wire::AttributesField(*record.table->kind) > 0;
    digest.Add(record.time, record.location,
               has_fields ? record.table->columns[0][record.row] : 0);
  });
  RequireEqual("events", expected.event_count, digest.event_count);
  RequireEqual("digest", expected.sum, digest.sum);
  RequireEqual("time order", expected.is_sorted ? 1 : 0,
               digest.is_sorted ? 1 : 0);
}

std::function<double()> MakeLibotf2Timer(const fs::path& anchor, Order order) {
  return [anchor, order] {
    return MeasureSeconds(1, [&] { ReadWithLibotf2(anchor, order); });
  };
}

void BenchStreams(const Bench& bench, const fs::path& anchor) {
  for (const Order order : {Order::kByLocation, Order::kByTime}) {
    auto request = MakeRequest<v1::ReadEventsRequest>("md");
    request.set_unsorted(order == Order::kByLocation);
    Digest expected;
    ReadWithLibotf2(anchor, order, &expected);
    CheckStream(bench, request, expected);
    const std::string name = request.unsorted()
                                 ? "libotf2, location by location"
                                 : "libotf2, merged";
    if (request.unsorted()) {
      size_t peak_bytes = 0;
      const std::vector<double> times = MeasureInterleaved(
          kRunCount, {MakeLibotf2Timer(anchor, order),
                      bench.MakeIndexTimer("md", &peak_bytes)});
      PrintSpeedUp("Index md from nothing", name, times[0], times[1], 2);
      PrintMemory("Importer's peak memory on md", peak_bytes);
    }
    const std::vector<double> times = MeasureInterleaved(
        kRunCount,
        {MakeLibotf2Timer(anchor, order), bench.MakeDrainTimer(request)});
    PrintSpeedUp(
        absl::StrCat("Stream md to the C++ client, ",
                     request.unsorted() ? "unsorted" : "in time order"),
        name, times[0], times[1], 2);
  }
}

// Returns the serialized size of md's compressed event pages, excluding gRPC
// framing.
double MeasureWireBytes(const Bench& bench) {
  auto request = MakeRequest<v1::ReadEventsRequest>("md");
  request.mutable_options()->set_encoding(v1::ENCODING_COMPRESSED_COLUMNS);
  client::RecordStream stream =
      ValueOrThrow(bench.daemon.client().Read(request));
  double bytes = 0;
  while (stream.Next())
    bytes += static_cast<double>(stream.page().ByteSizeLong());
  ValueOrThrow(stream.status());
  return bytes;
}

void BenchText(const Bench& bench, const fs::path& anchor,
               const v1::TraceInfo& info) {
  const uint64_t from = (info.summary().begin() + info.summary().end()) / 2;
  const uint64_t to = from + info.summary().ticks_per_second() / 1000;
  const StringList otf2_print_command = {
      "otf2-print", "--time", absl::StrCat(from), absl::StrCat(to - 1), anchor};
  const StringList traceq_command = bench.daemon.BuildCommand(
      {"events", "md", "--from", absl::StrCat("@", from), "--to",
       absl::StrCat("@", to)});
  const std::string otf2_event_pattern = "^[A-Z_]+ +[0-9]+ +[0-9]+";
  RequireEqual("lines in a window",
               CountLines(otf2_print_command, otf2_event_pattern),
               CountLines(traceq_command, "^ *[0-9]"));
  PrintSpeedUp("A 1 ms window, as a whole `traceq` process",
               "`otf2-print --time`", MeasureSeconds(3, otf2_print_command),
               MeasureSeconds(31, traceq_command), 50);

  RequireEqual("lines", CountLines({"otf2-print", anchor}, otf2_event_pattern),
               info.events());
  const double baseline_seconds = MeasureSeconds(1, {"otf2-print", anchor});
  for (const std::string format : {"table", "csv", "jsonl"}) {
    const StringList dump_command =
        bench.daemon.BuildCommand({"events", "md", "--format", format});
    RequireEqual("lines", info.events(),
                 CountLines(dump_command, "^[ {0-9]*[0-9\"]"));
    PrintSpeedUp("All of md as text, " + format, "`otf2-print`",
                 baseline_seconds, MeasureSeconds(3, dump_command), 5);
  }
}

void BenchPandas(const Bench& bench, const fs::path& anchor) {
  const std::vector<double> seconds =
      RunPython("pandas_bench.py", {bench.daemon.address(), "md", anchor});
  PrintSpeedUp("All of md into pandas", "python3-otf2", seconds.at(0),
               seconds.at(1), 50);
}

// Benchmarks indexing, streaming and a profile of the archive `name` against
// libotf2, without targets.
void BenchArchive(const Bench& bench, const std::string& name,
                  const fs::path& anchor) {
  size_t peak_bytes = 0;
  const std::vector<double> times =
      MeasureInterleaved(3, {MakeLibotf2Timer(anchor, Order::kByLocation),
                             bench.MakeIndexTimer(name, &peak_bytes)});
  const double baseline_seconds = times[0];
  PrintSpeedUp(absl::StrCat("Index ", name, ", in ",
                            FormatMebibytes(static_cast<double>(peak_bytes))),
               "libotf2", baseline_seconds, times[1], 0);
  Digest expected;
  ReadWithLibotf2(anchor, Order::kByLocation, &expected);
  const auto request = MakeRequest<v1::ReadEventsRequest>(name);
  RequireEqual("events", expected.event_count, bench.DrainResult(request));
  PrintSpeedUp(absl::StrCat("Stream ", name, " in time order"),
               "libotf2, merged", MakeLibotf2Timer(anchor, Order::kByTime)(),
               MeasureSeconds(3, [&] { bench.DrainResult(request); }), 0);
  auto profile_request = MakeRequest<v1::ReadProfileRequest>(name);
  profile_request.mutable_selection()->set_from("31%");
  PrintSpeedUp(absl::StrCat("Profile of a window of ", name), "libotf2",
               baseline_seconds,
               MeasureSeconds(3, [&] { bench.DrainResult(profile_request); }),
               0);
}

}  // namespace

void BenchEvents(const Bench& bench) {
  const fs::path anchor = bench.EnsureMdTrace() / "eztrace_log.otf2";
  const v1::TraceInfo info = ValueOrThrow(bench.daemon.client().GetTrace("md"));
  const auto archive_bytes =
      static_cast<double>(GetDirectoryBytes(bench.EnsureMdTrace()));
  BenchStreams(bench, anchor);
  PrintSizeRatio("Size of md's index", "the archive", archive_bytes,
                 static_cast<double>(info.index_bytes()), 8);
  PrintSizeRatio("Bytes on the wire, in time order, compressed", "the archive",
                 archive_bytes, MeasureWireBytes(bench), 5);
  BenchText(bench, anchor, info);
  BenchPandas(bench, anchor);
}

void BenchUntuned(const Bench& bench) {
  const fs::path hpcc =
      bench.EnsureWorkload("hpcc", [](const fs::path& directory) {
        MeasureSeconds(
            1, StringList{testing::GetSourceDirectory() / "tests/bench/record",
                          "hpcc", directory});
      });
  BenchArchive(bench, "hpcc", hpcc / "eztrace_log.otf2");
  for (const auto& [name, variant] :
       {std::pair("lopsided", WorkloadVariant::kSkewed),
        std::pair("regions", WorkloadVariant::kManyRegions),
        std::pair("attributes", WorkloadVariant::kAttributes)}) {
    BenchArchive(bench, name,
                 bench.EnsureWorkload(name, [variant = variant](
                                                const fs::path& directory) {
                   WriteCallTrace(directory, 8, kMdEventCount, variant);
                 }) / "traces.otf2");
  }
  for (const std::string name : {"power9-occ", "lo2s-firestarter-1"}) {
    const fs::path source_directory =
        testing::GetRealTracesDirectory() / "otf2" / name;
    if (!fs::exists(source_directory)) continue;
    BenchArchive(
        bench, name, bench.EnsureWorkload(name, [&](const fs::path& directory) {
          fs::copy(source_directory, directory, fs::copy_options::recursive);
        }) / "traces.otf2");
  }
}

}  // namespace traceq::bench
