#ifndef CLIENT_CPP_RECORD_STREAM_H_
#define CLIENT_CPP_RECORD_STREAM_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/batch.h"
#include "proto/schema.h"
#include "traceq/v1/records.pb.h"

namespace traceq::client {

using wire::Batch;
using wire::Record;

// Receives the indexing progress, in archive bytes, while a call waits for the
// index.
using OnIndexing = std::function<void(const v1::Gauge&)>;

// The pages of one call. The destructor cancels the call.
class PageSource {
 public:
  virtual ~PageSource() = default;

  // Returns the next page, or null at the end of the stream.
  virtual absl::StatusOr<std::shared_ptr<const v1::RecordPage>> Read() = 0;
  virtual void Cancel() = 0;
};

// Iterates over a streamed result, one batch at a time:
//
//   while (stream.Next()) Use(stream.batch());
//   if (!stream.status().ok()) ...
//
// The destructor cancels the query in the daemon.
class RecordStream {
 public:
  // Blocks until the header arrives, so that schema() and the bounds of
  // progress() are available before the first record.
  static absl::StatusOr<RecordStream> Open(std::unique_ptr<PageSource> source,
                                           OnIndexing on_indexing);

  // Advances to the next batch, which is empty if its page only reports
  // progress. Returns false at the end or on an error.
  bool Next();
  const Batch& batch() const { return batch_; }
  // The current batch in its wire encoding.
  const v1::RecordPage& page() const { return *page_; }
  const absl::Status& status() const { return status_; }

  const wire::Schema& schema() const { return *schema_; }
  // The trace's summary, which includes whether data was lost.
  const v1::TraceSummary& trace() const { return schema_->header().trace(); }
  const v1::Progress& progress() const { return progress_; }
  // The ReadOptions.cursor value that resumes after the current batch.
  const std::string& cursor() const { return cursor_; }
  // Whether the entire result was read. False after a limit or an error.
  bool finished() const { return finished_; }
  // The daemon's diagnostic notes on the result so far, without duplicates.
  const std::vector<std::string>& notes() const { return notes_; }

  // May be called from any thread. Next() then fails with CANCELLED.
  void Cancel() { source_->Cancel(); }

 private:
  RecordStream(std::unique_ptr<PageSource> source, OnIndexing on_indexing)
      : source_(std::move(source)), on_indexing_(std::move(on_indexing)) {}

  // Reads the next page into `page_`, passing indexing progress pages to
  // `on_indexing_`. Returns false at the end or on an error.
  bool ReadPage();

  std::unique_ptr<PageSource> source_;
  OnIndexing on_indexing_;
  // Heap-allocated so that the pointer in `batch_` survives a move of the
  // stream.
  std::unique_ptr<wire::Schema> schema_ = std::make_unique<wire::Schema>();
  std::shared_ptr<const v1::RecordPage> page_;
  bool has_pending_page_ = false;
  bool ended_ = false;
  Batch batch_;
  absl::Status status_;
  v1::Progress progress_;
  std::string cursor_;
  bool finished_ = false;
  std::vector<std::string> notes_;
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_RECORD_STREAM_H_
