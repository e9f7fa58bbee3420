#include "server/execution/query_execution.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/execution/cursor.h"
#include "server/execution/page_encoder.h"
#include "server/execution/read_ahead.h"
#include "server/execution/transport.h"
#include "server/runtime/log.h"
#include "storage/base/error.h"
#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

// The time after a page at which the next one is sent even if it has no
// records.
constexpr absl::Duration kProgressInterval = absl::Milliseconds(100);
constexpr size_t kMaxConcurrentParts = 9;
// A stalled call can be preempted after kMinStallTimeout plus this multiple of
// the time that its restart would take.
constexpr int kRestartCostFactor = 10;
constexpr absl::Duration kMinStallTimeout = absl::Milliseconds(250);

}  // namespace

// All that a preemption frees. Each member may refer to those before it.
struct QueryExecution::RunningQuery {
  RunningQuery(QueryContext::ProgressCallback on_progress, MemoryBudget& budget)
      : query_context(std::move(on_progress), &budget) {}

  QueryContext query_context;
  std::optional<PlanContext> plan_context;
  QueryResult result;
  std::optional<PageEncoder> encoder;
  std::optional<ReadAhead> reader;

  // Those from `next_page_index` on have not been assembled yet.
  std::vector<EncodedPage> pages;
  size_t next_page_index = 0;
  bool has_more_pages = true;
  uint64_t skip_count = 0;  // Leading records that remain to be dropped.

  MonotonicTime start_time;
  std::optional<absl::Duration> restart_cost;  // The time to the first page.
};

QueryExecution::QueryExecution(QueryRequest request,
                               QueryEnvironment environment, Observer& observer)
    : request_(std::move(request)),
      source_(environment.traces),
      reservation_(environment.reservation),
      clock_(environment.clock),
      observer_(observer),
      traces_(environment.traces),
      remaining_record_count_(request_.options.limit()),
      last_page_time_(clock_.Now()) {
  if (remaining_record_count_ == 0) remaining_record_count_ = UINT64_MAX;
}

QueryExecution::~QueryExecution() { StopQuery(); }

absl::StatusOr<std::optional<QueryExecution::ResultPage>>
QueryExecution::NextPage() {
  if (!assembler_) RETURN_IF_ERROR(InitializeCursor());
  reservation_.EndStall();
  ASSIGN_OR_RETURN(const Outcome outcome, FillPageWithRecovery());
  if (outcome == Outcome::kWaiting) return std::nullopt;
  const bool is_last = outcome == Outcome::kEnded;
  absl::StatusOr<v1::RecordPage> page = TakePage();
  if (is_last || !page.ok()) StopQuery();
  if (!page.ok()) return page.status();
  return ResultPage{*std::move(page), is_last};
}

void QueryExecution::Suspend() {
  absl::Duration timeout = kMinStallTimeout;
  if (query_ != nullptr && query_->restart_cost)
    timeout += kRestartCostFactor * *query_->restart_cost;
  reservation_.BeginStall(timeout);
  if (reservation_.IsPreemptionRequested()) StopQuery();
}

absl::Status QueryExecution::InitializeCursor() {
  Cursor cursor;
  if (!request_.options.cursor().empty()) {
    ASSIGN_OR_RETURN(
        cursor, Cursor::Decode(request_.options.cursor(), request_.query_hash));
  }
  cursor.Skip(request_.options.skip());
  assembler_.emplace(request_.query_hash, cursor);
  return absl::OkStatus();
}

absl::StatusOr<QueryExecution::Outcome> QueryExecution::FillPageWithRecovery() {
  while (true) {
    absl::StatusOr<Outcome> outcome = FillPage();
    if (outcome.ok()) return outcome;
    StopQuery();
    const ErrorDetails details = GetErrorDetails(outcome.status());
    if (details.reason != error_reasons::kIndexCorrupt || has_rebuilt_index_)
      return outcome;
    LogWarning("damaged index", outcome.status());
    traces_.DiscardIndex(details.path);
    has_rebuilt_index_ = true;
  }
}

// A page of records is complete only when the next one has been read, so that a
// small result is one message with its header, names, records and end marker.
absl::StatusOr<QueryExecution::Outcome> QueryExecution::FillPage() {
  if (query_ == nullptr) RETURN_IF_ERROR(StartQuery());
  if (query_ == nullptr) return Outcome::kWaiting;
  RunningQuery& query = *query_;
  while (remaining_record_count_ > 0 && query.has_more_pages) {
    if (query.next_page_index == query.pages.size()) {
      RETURN_IF_ERROR(ReadPages());
      continue;
    }
    EncodedPage& page = query.pages[query.next_page_index];
    if (query.skip_count > 0) {
      // ReadPages() ends a page where the skipped records end.
      query.skip_count -=
          std::min<uint64_t>(query.skip_count, page.record_count);
      ++query.next_page_index;
      continue;
    }
    if (!assembler_->Append(page, *query.encoder)) return Outcome::kPageReady;
    ++query.next_page_index;
    remaining_record_count_ -= page.record_count;
    if (page.record_count == 0 && IsProgressDue()) return Outcome::kPageReady;
  }
  if (!query.has_more_pages) assembler_->MarkFinished();
  return Outcome::kEnded;
}

// A plan can use significant memory, so it does not outlive a wait.
absl::Status QueryExecution::StartQuery() {
  if (reservation_.IsWaiting()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Index* index, OpenIndex(request_.trace));
  const Cursor start = assembler_->cursor();
  // Read-ahead requires page limits that are known in advance, which excludes a
  // record limit or skipped records.
  const bool is_unlimited =
      request_.options.limit() == 0 && start.delivered_count == 0;

  auto query = std::make_unique<RunningQuery>(
      [this](const Progress& progress) { return ReportProgress(progress); },
      reservation_);
  query->start_time = clock_.Now();
  query->skip_count = start.delivered_count;
  query->plan_context.emplace(
      *index, start.position, is_unlimited,
      [this](const std::string& path) { return OpenIndex(path); },
      query->query_context);
  ASSIGN_OR_RETURN(QueryPlan plan, request_.plan(*query->plan_context));
  if (assembler_->has_header() || !request_.options.cursor().empty())
    RETURN_IF_ERROR(traces_.CheckFingerprint(start.fingerprint));

  if (!reservation_.Acquire(plan.part_bytes())) return absl::OkStatus();
  ASSIGN_OR_RETURN(query->result, std::move(plan).CreateResult());
  QueryResult& result = query->result;
  if (!reservation_.Acquire(result.part_bytes)) return absl::OkStatus();

  const PageEncoder& encoder =
      query->encoder.emplace(*index, result, request_.options.encoding());
  if (!assembler_->has_header()) {
    assembler_->AddHeader(encoder, result, traces_.ComputeFingerprint(),
                          !traces_.HasDataLoss());
  }
  size_t part_count = 1;
  if (is_unlimited) {
    part_count = reservation_.AcquireConcurrentParts(
        std::min<size_t>({result.parts.size(), GetThreadCount() + size_t{2},
                          kMaxConcurrentParts}));
  }
  query->reader.emplace(std::move(result.parts), encoder, part_count - 1);
  query_ = std::move(query);
  return absl::OkStatus();
}

absl::Status QueryExecution::ReadPages() {
  if (observer_.IsCancelled()) return MakeCallCancelledError();
  RunningQuery& query = *query_;
  PageLimits limits = query.encoder->limits();
  uint64_t max_records = remaining_record_count_;
  if (query.skip_count > 0) {
    max_records = query.skip_count;
  } else if (request_.options.batch_size() > 0) {
    max_records =
        std::min<uint64_t>(max_records, request_.options.batch_size());
  }
  limits.max_records = std::min<uint64_t>(limits.max_records, max_records);

  reading_thread_ = std::this_thread::get_id();
  const absl::StatusOr<bool> has_more = query.reader->Next(limits, query.pages);
  reading_thread_ = std::thread::id();
  RETURN_IF_ERROR(progress_status_);
  ASSIGN_OR_RETURN(query.has_more_pages, has_more);
  query.next_page_index = 0;
  if (!query.restart_cost) query.restart_cost = clock_.Now() - query.start_time;
  return absl::OkStatus();
}

void QueryExecution::StopQuery() {
  query_ = nullptr;
  reservation_.Release();
}

absl::StatusOr<v1::RecordPage> QueryExecution::TakePage() {
  RETURN_IF_ERROR(source_.RecheckAccess());
  last_page_time_ = clock_.Now();
  return assembler_->TakePage();
}

absl::StatusOr<const Index*> QueryExecution::OpenIndex(
    const std::string& path) {
  return traces_.Open(path, [this](uint64_t done_bytes, uint64_t total_bytes) {
    if (observer_.IsWritable()) {
      v1::RecordPage page;
      page.mutable_indexing()->set_current(done_bytes);
      page.mutable_indexing()->set_maximum(total_bytes);
      observer_.WritePage(std::move(page));
    }
    return !observer_.IsCancelled();
  });
}

// Called from any thread of the query. Returns false to cancel it.
bool QueryExecution::ReportProgress(const Progress& progress) {
  if (observer_.IsCancelled()) return false;
  if (reading_thread_ != std::this_thread::get_id()) return true;
  if (!IsProgressDue() || !observer_.IsWritable()) return true;
  assembler_->UpdateProgress(progress);
  absl::StatusOr<v1::RecordPage> page = TakePage();
  if (!page.ok()) {
    progress_status_ = page.status();
    return false;
  }
  observer_.WritePage(*std::move(page));
  return true;
}

bool QueryExecution::IsProgressDue() const {
  return clock_.Now() >= last_page_time_ + kProgressInterval;
}

}  // namespace traceq::server
