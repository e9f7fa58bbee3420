#ifndef SERVER_EXECUTION_READ_AHEAD_H_
#define SERVER_EXECUTION_READ_AHEAD_H_

#include <atomic>
#include <deque>
#include <future>
#include <memory>
#include <vector>

#include "server/execution/page_encoder.h"
#include "storage/query/core/record_reader.h"

namespace traceq::server {

// Returns a result's pages in order while the thread pool reads and encodes up
// to `prefetch_count` subsequent parts. Each task stops after a bounded amount
// of output, so a stalled client holds memory but no pool thread.
class ReadAhead {
 public:
  // A single-part result is read on the thread that calls Next(). For a
  // multi-part result, only the first page is read there, so the number of
  // threads that compete with small queries is bounded by the pool size,
  // regardless of the number of streaming clients.
  ReadAhead(std::vector<std::unique_ptr<RecordReader>> parts,
            const PageEncoder& encoder, size_t prefetch_count);
  ~ReadAhead();

  // Replaces `pages` with the next pages. Returns false at the end. `limits`
  // also applies to the background tasks that this call starts.
  absl::StatusOr<bool> Next(PageLimits limits, std::vector<EncodedPage>& pages);

 private:
  struct Part {
    std::unique_ptr<RecordReader> reader;  // Null after the part's last page.
    std::future<void> task = {};
    std::vector<EncodedPage> pages = {};
    absl::Status status = {};
  };

  void StartPrefetching(PageLimits limits);
  // Returns when `part` has pages or has ended.
  void AwaitPages(Part& part, PageLimits limits);
  void StartTask(Part& part, PageLimits limits,
                 size_t max_buffered_bytes) const;
  // Reads at least one page, and continues until the buffered pages exceed
  // `max_buffered_bytes`.
  void ReadPages(Part& part, PageLimits limits, size_t max_buffered_bytes,
                 Page& page) const;

  const PageEncoder& encoder_;
  const size_t prefetch_count_;
  const bool uses_pool_;
  bool has_first_page_ = false;
  std::deque<Part> parts_;
  // The buffer of a single-part result. Not thread_local, because there are
  // many RPC threads and they must not retain memory.
  Page page_;
  size_t started_count_ = 1;  // Leading parts that need no prefetch task.
  std::atomic<bool> is_stopping_ = false;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_READ_AHEAD_H_
