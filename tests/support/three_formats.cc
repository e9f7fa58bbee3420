#include "tests/support/three_formats.h"

#include <format>
#include <map>
#include <string>

#include "tests/support/clog2_writer.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

constexpr uint64_t kRankCount = 3;
enum : RegionId { kMain = 1, kSend, kRecv };

TestTrace MakeRingTrace() {
  TestTrace trace({0, 1, 2}, 1'000'000'000);
  trace.DefineRegion(kMain, "main");
  trace.DefineRegion(kSend, "MPI_Send", enums::kParadigmMpi);
  trace.DefineRegion(kRecv, "MPI_Recv", enums::kParadigmMpi);
  for (uint64_t rank = 0; rank < kRankCount; ++rank) {
    trace.AddEnter(rank, 0, kMain);
    for (uint64_t step = 0; step < 10; ++step) {
      const Ticks start = 1000 * step + 100 * (rank + 1);
      const uint64_t previous_rank = (rank + kRankCount - 1) % kRankCount;
      trace.AddEnter(rank, start, kSend);
      trace.Add(rank, start + 5, kinds::kSend,
                {(rank + 1) % kRankCount, 0, step % 2, 100 * rank + step, 0});
      trace.AddLeave(rank, start + 10, kSend);
      trace.AddEnter(rank, start + 20, kRecv);
      trace.Add(rank, start + 400, kinds::kRecv,
                {previous_rank, 0, step % 2, 100 * previous_rank + step, 0});
      trace.AddLeave(rank, start + 410, kRecv);
    }
    trace.AddLeave(rank, 10'000, kMain);
  }
  return trace;
}

void WriteOtf(const TestTrace& trace, const fs::path& directory) {
  std::map<std::string, std::string> files = {
      {"otf", "1:1,3\n2:2\n"},
      {"0.def", "DTR3b9aca00\nDFG1NM\"Application\"\nDFG2NM\"MPI\"\n"}};
  for (const auto& [id, name] : trace.region_names) {
    const int group = id == kMain ? 1 : 2;
    files["0.def"] += std::format("DF{:x}G{}NM\"{}\"\n", id, group, name);
  }
  for (uint64_t rank = 0; rank < kRankCount; ++rank) {
    files["0.def"] += std::format("DP{:x}NM\"rank {}\"\n", rank + 1, rank);
  }
  for (const TestEvent& event : trace.GetAllEvents(/*in_time_order=*/true)) {
    const std::string stream = event.location == 1 ? "2" : "1";
    const std::string record_prefix =
        std::format("{:x}\n*{:x}\n", event.time, event.location + 1);
    std::string& text = files[stream + ".events"];
    text += record_prefix;
    if (event.kind == kinds::kEnter) {
      text += std::format("E{:x}\n", event.row[0]);
    } else if (event.kind == kinds::kLeave) {
      text += "L\n";
    } else {
      const char keyword = event.kind == kinds::kSend ? 'S' : 'R';
      text += std::format("{}{:x}L{:x}T{:x}C0\n", keyword, event.row[0] + 1,
                          event.row[3], event.row[2]);
      files[stream + ".snaps"] += record_prefix + "TE1O0\n";
      files[stream + ".stats"] += record_prefix + "SF1N1E2I3\n";
    }
  }
  for (const auto& [extension, text] : files) {
    WriteFile(directory / ("ring." + extension), text);
  }
}

void WriteClog2(const TestTrace& trace, const fs::path& directory) {
  fs::create_directories(directory);
  Clog2Writer log(directory / "ring.clog2", kRankCount);
  for (const TestEvent& event : trace.GetAllEvents(true)) {
    const double seconds = static_cast<double>(event.time) * 1e-9;
    if (event.row.size() == 1) {
      log.WriteEvent(
          seconds, event.location,
          600 + 2 * event.row[0] + (event.kind == kinds::kLeave ? 1 : 0));
    } else {
      log.WriteMessage(seconds, event.location, event.kind == kinds::kSend,
                       event.row[0], event.row[2], event.row[3]);
    }
  }
  for (const auto& [id, name] : trace.region_names) {
    log.DefineState(600 + 2 * id, 601 + 2 * id, name);
  }
  log.Finish();
}

}  // namespace

void WriteRingInThreeFormats(const fs::path& directory) {
  const TestTrace trace = MakeRingTrace();
  trace.WriteOtf2(directory / "otf2");
  WriteOtf(trace, directory / "otf");
  WriteClog2(trace, directory / "clog2");
}

}  // namespace traceq::testing
