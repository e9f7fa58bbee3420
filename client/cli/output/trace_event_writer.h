#ifndef CLIENT_CLI_OUTPUT_TRACE_EVENT_WRITER_H_
#define CLIENT_CLI_OUTPUT_TRACE_EVENT_WRITER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "client/cli/output/output.h"
#include "client/cpp/client.h"

namespace traceq::cli {

// Streams JSON in the Trace Event format, which the Perfetto UI opens. Times
// are microseconds since the trace's first event. Only names are kept in
// memory, never events.
class TraceEventWriter {
 public:
  // Registers a location definition. Call it for every location before Begin().
  void AddLocation(const client::Record& definition);

  // Writes the JSON preamble. `header` is the ReadSlices result header, which
  // holds the time window.
  void Begin(const v1::ReadSlicesRequest& request, const v1::Header& header,
             Output& output);
  void AddSlices(const client::Batch& edges);
  // Writes a flow if both endpoints are exported and the send is not after the
  // receive; otherwise an instant event for each exported endpoint.
  void AddMessage(const client::Record& message);
  // Writes a counter event. Pass each series in time order, including the
  // samples just outside the window.
  void AddSample(const std::string& title, const client::Record& sample);
  void End();

 private:
  struct Process {
    std::string name;
    size_t id = 0;  // 0 until its metadata event is written.
    size_t thread_count = 0;
  };
  struct Thread {
    std::string name;
    uint64_t group = wire::kNone;
    // The "pid" and "tid" members; empty until first use.
    std::string json_ids = {};
  };

  // Returns the thread of `location`. On first use, writes the metadata events
  // that name the thread and its process.
  const Thread& GetOrAddThread(uint64_t location);
  void WriteNameEvent(absl::string_view entity_type, absl::string_view json_ids,
                      absl::string_view name);
  // Sets `counter_name_` for the series of `sample`.
  void BeginSeries(const std::string& title, const Thread& thread,
                   const client::Record& sample);
  void WriteEvent(absl::string_view phase, const Thread& thread, uint64_t ticks,
                  absl::string_view json_members);
  bool IsInWindow(uint64_t ticks) const {
    return ticks >= from_ && ticks < to_;
  }

  Output* output_ = nullptr;
  v1::TraceSummary trace_;
  uint64_t from_ = 0;
  uint64_t to_ = 0;
  bool has_all_locations_ = true;
  bool has_events_ = false;
  absl::flat_hash_map<uint64_t, Process> processes_;
  absl::node_hash_map<uint64_t, Thread> threads_;
  // Processes and threads share one sequence: viewers need small ids, and no
  // thread id may equal another process's id.
  size_t last_id_ = 0;
  // The JSON "name" and "cat" members, by region id.
  absl::flat_hash_map<uint64_t, std::string> slice_names_;
  absl::flat_hash_set<uint64_t> locations_with_slices_;
  uint64_t flow_count_ = 0;
  // The (metric, location) being written, and its name as a JSON string.
  std::pair<uint64_t, uint64_t> current_series_ = {wire::kNone, wire::kNone};
  std::string counter_name_;
  // (location group, counter name) pairs.
  absl::flat_hash_set<std::pair<uint64_t, std::string>> used_counter_names_;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_TRACE_EVENT_WRITER_H_
