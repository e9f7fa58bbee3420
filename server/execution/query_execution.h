#ifndef SERVER_EXECUTION_QUERY_EXECUTION_H_
#define SERVER_EXECUTION_QUERY_EXECUTION_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/execution/admission.h"
#include "server/execution/page_assembler.h"
#include "server/execution/query_plan.h"
#include "server/execution/query_traces.h"
#include "server/execution/trace_source.h"
#include "storage/base/clock.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// A request for a stream of records.
struct QueryRequest {
  std::string trace;
  const v1::ReadOptions& options;
  // Of the request without `trace` and `options`. A cursor is valid only for
  // the same hash.
  uint64_t query_hash;
  std::function<absl::StatusOr<QueryPlan>(const PlanContext&)> plan;
};

// The per-call objects that a query uses. They must outlive it.
struct QueryEnvironment {
  TraceSource& traces;
  AdmissionController::Reservation& reservation;
  const Clock& clock;
};

// Produces the pages of one request on demand. It restarts the query from its
// cursor after a preemption, and once after a corrupt index has been rebuilt.
class QueryExecution {
 public:
  // Receives the pages that report progress during NextPage().
  class Observer {
   public:
    virtual ~Observer() = default;

    // Thread-safe.
    virtual bool IsCancelled() const = 0;
    virtual bool IsWritable() const = 0;
    // Called only if IsWritable(). `page` is part of the result's sequence.
    virtual void WritePage(v1::RecordPage page) = 0;
  };

  struct ResultPage {
    v1::RecordPage message;
    bool is_last = false;
  };

  QueryExecution(QueryRequest request, QueryEnvironment environment,
                 Observer& observer);
  ~QueryExecution();

  // Returns the next page, or nullopt while the call waits for memory. After
  // the last page or an error it holds no memory, and must not be called again.
  absl::StatusOr<std::optional<ResultPage>> NextPage();

  // Declares that the client is not ready for a page, which makes the query
  // preemptible until NextPage(). Frees its memory if a waiter has asked for
  // it.
  void Suspend();

 private:
  enum class Outcome { kWaiting, kPageReady, kEnded };
  struct RunningQuery;

  absl::Status InitializeCursor();
  absl::StatusOr<Outcome> FillPageWithRecovery();
  absl::StatusOr<Outcome> FillPage();
  // Sets `query_` to a query that starts at the cursor. Leaves it null if the
  // call has to wait for memory.
  absl::Status StartQuery();
  absl::Status ReadPages();
  void StopQuery();
  absl::StatusOr<v1::RecordPage> TakePage();

  absl::StatusOr<const Index*> OpenIndex(const std::string& path);
  bool ReportProgress(const Progress& progress);
  bool IsProgressDue() const;

  const QueryRequest request_;
  TraceSource& source_;
  AdmissionController::Reservation& reservation_;
  const Clock& clock_;
  Observer& observer_;

  QueryTraces traces_;
  std::optional<PageAssembler> assembler_;
  uint64_t remaining_record_count_;
  bool has_rebuilt_index_ = false;
  MonotonicTime last_page_time_;

  // The thread that is in ReadPages(), which alone may write progress pages.
  std::atomic<std::thread::id> reading_thread_;
  absl::Status progress_status_;  // Why a progress page could not be written.

  std::unique_ptr<RunningQuery> query_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_QUERY_EXECUTION_H_
