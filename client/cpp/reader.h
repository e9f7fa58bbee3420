#ifndef CLIENT_CPP_READER_H_
#define CLIENT_CPP_READER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace traceq::client {

// Reads one Source of a trace's records and dispatches them to per-kind
// handlers, like OTF_Reader; docs/otf-reader.md maps between the two APIs. The
// daemon does not send kinds that have no handler. Changing the handlers,
// interval, locations or order rewinds the reader.
class Reader {
 public:
  // The values match v1::RecordStream.
  enum class Source {
    kDefinitions,
    kEvents,
    kMarkers,
    kSnapshots,
    kStatistics
  };
  enum class Flow { kContinue, kStop };
  using Handler = std::function<Flow(const Record&)>;

  Reader(Client client, std::string trace, Source source = Source::kEvents)
      : client_(std::move(client)), trace_(std::move(trace)), source_(source) {}

  // Registers `handler` for `kind`: a name such as "enter", or "*" for all
  // kinds that have no other handler.
  void On(const std::string& kind, Handler handler);

  // Selects the ticks [from, to). The interval, location and order settings do
  // not apply to definitions.
  void SetTimeInterval(uint64_t from, uint64_t to);
  uint64_t from() const { return from_; }
  uint64_t to() const { return to_; }
  void SetLocationEnabled(uint64_t location, bool enabled);
  void SetAllLocationsEnabled(bool enabled);
  bool IsLocationEnabled(uint64_t location) const {
    return all_enabled_ != toggled_locations_.contains(location);
  }
  // Enables only the locations of the OTF stream with id `stream`.
  absl::Status SelectStream(uint64_t stream);
  void SetSorted(bool sorted);

  // Sets the maximum number of records per Read() call. 0 means unlimited.
  void SetRecordLimit(uint64_t limit) { record_limit_ = limit; }
  uint64_t record_limit() const { return record_limit_; }
  // Sets the maximum number of records per message, effective from the next
  // RPC. 0 selects the default.
  void SetBatchSize(uint32_t max_records) { batch_size_ = max_records; }
  uint32_t batch_size() const { return batch_size_; }

  // Dispatches records until the end, the record limit, or a handler returning
  // kStop, and returns the record count. The next call resumes at the following
  // record, even after an error.
  absl::StatusOr<uint64_t> Read();
  bool at_end() const { return at_end_; }
  // Returns the current progress. Its bounds are available before the first
  // record is read.
  absl::StatusOr<v1::Progress> Progress();
  // Cancels the RPC. The next Read() starts at the first record.
  void Rewind();
  // Rewinds, and restores the default interval, locations and record limit.
  void Reset();

  // Returns the location ids of each OTF stream, by stream id. Empty for other
  // formats.
  absl::StatusOr<std::map<uint64_t, std::vector<uint64_t>>> Streams() const;

 private:
  // Starts the RPC unless it is running.
  absl::Status Open();
  v1::ReadEventsRequest BuildEventsRequest() const;
  void BindHandlers(const v1::Header& header);
  // Points `walker_` to the next batch, or sets `at_end_`.
  absl::Status ReadNextBatch();
  template <typename Request>
  absl::StatusOr<RecordStream> SendRequest(Request request) const;

  const Client client_;
  const std::string trace_;
  const Source source_;
  std::map<std::string, Handler> handlers_;
  uint64_t from_ = 0;
  uint64_t to_ = ~uint64_t{0};
  bool all_enabled_ = true;
  // The locations whose enabled state is the opposite of `all_enabled_`.
  std::set<uint64_t> toggled_locations_;
  bool sorted_ = true;
  uint64_t record_limit_ = 0;
  uint32_t batch_size_ = 0;

  std::optional<RecordStream> stream_;
  std::optional<Batch::Walker> walker_;
  std::vector<const Handler*> handlers_by_kind_;
  std::string cursor_;  // Resumes after the last batch read from `stream_`.
  v1::Progress progress_before_batch_;
  std::optional<uint64_t> last_time_;
  bool at_end_ = false;
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_READER_H_
