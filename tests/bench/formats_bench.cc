// Benchmarks indexing of md's events converted to OTF 1.x and to CLOG2.

#include <otf.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/support/clog2_writer.h"

namespace traceq::bench {
namespace {

// Maps ids to consecutive tokens from 1, in order of first use.
class TokenMap {
 public:
  uint32_t operator()(uint64_t id) {
    return tokens_.try_emplace(id, tokens_.size() + 1).first->second;
  }

 private:
  std::map<uint64_t, uint32_t> tokens_;
};

// Converts md to OTF. An event with no OTF equivalent becomes a no-op with its
// first field as a key-value pair.
void WriteOtf(const Bench& bench, const fs::path& directory, bool compressed) {
  fs::create_directories(directory);
  OTF_FileManager* file_manager = OTF_FileManager_open(100);
  OTF_Writer* writer =
      OTF_Writer_open((directory / "md").c_str(), 0, file_manager);
  OTF_Writer_setCompression(writer, compressed
                                        ? OTF_FILECOMPRESSION_COMPRESSED
                                        : OTF_FILECOMPRESSION_UNCOMPRESSED);
  OTF_KeyValueList* key_values = OTF_KeyValueList_new();
  TokenMap process_tokens;
  TokenMap function_tokens;
  OTF_Writer_writeDefTimerResolution(writer, 0, 1'000'000'000);
  OTF_Writer_writeDefKeyValue(writer, 0, 1, OTF_UINT64, "field", "");
  bench.daemon.ForEach(
      MakeRequest<v1::ReadDefinitionsRequest>("md"),
      [&](const client::Record& record) {
        if (record.kind() == "location")
          OTF_Writer_writeDefProcess(writer, 0, process_tokens(record["id"]),
                                     record.Text("name").c_str(), 0);
        if (record.kind() == "region")
          OTF_Writer_writeDefFunction(writer, 0, function_tokens(record["id"]),
                                      record.Text("name").c_str(), 0, 0);
      });
  bench.daemon.ForEach(
      MakeRequest<v1::ReadEventsRequest>("md"),
      [&](const client::Record& record) {
        const uint32_t process = process_tokens(record.location);
        if (record.kind() == "enter" || record.kind() == "leave") {
          (record.kind() == "enter" ? OTF_Writer_writeEnter
                                    : OTF_Writer_writeLeave)(
              writer, record.time, function_tokens(record["region"]), process,
              0);
        } else if (record.kind() == "send") {
          OTF_Writer_writeSendMsg(writer, record.time, process,
                                  record["peer_world_rank"] + 1, 0,
                                  record["tag"], record["bytes"], 0);
        } else {
          OTF_KeyValueList_reset(key_values);
          if (wire::AttributesField(*record.table->kind) > 0)
            OTF_KeyValueList_appendUint64(key_values, 1,
                                          record.table->columns[0][record.row]);
          OTF_Writer_writeNoOpKV(writer, record.time, process, key_values);
        }
      });
  OTF_KeyValueList_close(key_values);
  OTF_Writer_close(writer);
  OTF_FileManager_close(file_manager);
}

// Converts md to CLOG2. An event with no CLOG2 equivalent becomes a solo event.
void WriteClog2(const Bench& bench, const fs::path& directory) {
  fs::create_directories(directory);
  testing::Clog2Writer log(directory / "md.clog2", 8, true, 1 << 16);
  TokenMap process_tokens;
  TokenMap state_tokens;
  bench.daemon.ForEach(MakeRequest<v1::ReadDefinitionsRequest>("md"),
                       [&](const client::Record& record) {
                         if (record.kind() == "location")
                           process_tokens(record["id"]);
                         if (record.kind() == "region")
                           log.DefineState(600 + 2 * state_tokens(record["id"]),
                                           601 + 2 * state_tokens(record["id"]),
                                           record.Text("name"));
                       });
  bench.daemon.ForEach(
      MakeRequest<v1::ReadEventsRequest>("md"),
      [&](const client::Record& record) {
        const double seconds = static_cast<double>(record.time) * 1e-9;
        const int rank = process_tokens(record.location) - 1;
        if (record.kind() == "send")
          return log.WriteMessage(seconds, rank, true,
                                  record["peer_world_rank"], record["tag"],
                                  record["bytes"]);
        log.WriteEvent(seconds, rank,
                       record["region"] == wire::kNone
                           ? 5000
                           : 600 + 2 * state_tokens(record["region"]) +
                                 (record.kind() == "leave" ? 1 : 0));
      });
  log.Finish();
}

int IgnoreRecord() { return OTF_RETURN_OK; }

uint64_t ReadWithLibotf(const fs::path& master) {
  OTF_FileManager* file_manager = OTF_FileManager_open(100);
  OTF_HandlerArray* handlers = OTF_HandlerArray_open();
  for (const int record :
       {OTF_ENTER_RECORD, OTF_LEAVE_RECORD, OTF_SEND_RECORD, OTF_NOOP_RECORD}) {
    OTF_HandlerArray_setHandler(handlers,
                                reinterpret_cast<OTF_FunctionPointer*>(
                                    reinterpret_cast<void (*)()>(IgnoreRecord)),
                                record);
  }
  OTF_Reader* reader = OTF_Reader_open(master.c_str(), file_manager);
  const uint64_t event_count = OTF_Reader_readEventsUnsorted(reader, handlers);
  OTF_Reader_close(reader);
  OTF_HandlerArray_close(handlers);
  OTF_FileManager_close(file_manager);
  return event_count;
}

}  // namespace

void BenchFormats(const Bench& bench) {
  constexpr int kRunCount = 5;
  bench.EnsureMdTrace();
  const fs::path uncompressed_directory = bench.EnsureWorkload(
      "md-otf",
      [&](const fs::path& directory) { WriteOtf(bench, directory, false); });
  bench.EnsureWorkload("md-otf-z", [&](const fs::path& directory) {
    WriteOtf(bench, directory, true);
  });
  bench.EnsureWorkload("md-clog2", [&](const fs::path& directory) {
    WriteClog2(bench, directory);
  });
  const uint64_t event_count =
      ReadWithLibotf(uncompressed_directory / "md.otf");
  for (const std::string trace : {"md", "md-otf", "md-otf-z", "md-clog2"}) {
    RequireEqual("events of " + trace, event_count,
                 ValueOrThrow(bench.daemon.client().GetTrace(trace)).events());
  }
  const std::vector<double> times = MeasureInterleaved(
      kRunCount,
      {[&] {
         return MeasureSeconds(
             1, [&] { ReadWithLibotf(uncompressed_directory / "md.otf"); });
       },
       bench.MakeIndexTimer("md-otf"), bench.MakeIndexTimer("md"),
       bench.MakeIndexTimer("md-clog2"), bench.MakeIndexTimer("md-otf-z")});
  PrintSpeedUp("Index md-otf, plain", "libotf, unsorted", times[0], times[1],
               4);
  PrintSpeedUp("Index md as CLOG2", "our OTF2 import", times[2], times[3],
               1.0 / 2);
  PrintSpeedUp("Index md-otf, compressed", "our OTF2 import", times[2],
               times[4], 1.0 / 3);
}

}  // namespace traceq::bench
