#include "storage/query/core/query_context.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/mutex.h"
#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"

namespace traceq {

void QueryContext::AddExpectedChunks(const Index& index,
                                     std::span<const TrackEntry* const> tracks,
                                     TimeRange range) {
  uint64_t bytes = 0;
  for (const TrackEntry* track : tracks) {
    bytes += index.GetChunks(*track, range).GetStoredBytes();
  }
  AddExpectedBytes(range.Intersect(index.extent()), bytes);
}

void QueryContext::AddExpectedBytes(TimeRange range, uint64_t bytes) {
  if (range_.empty()) range_ = range;
  total_bytes_ += bytes;
}

absl::Status QueryContext::AdvanceProgress(uint64_t bytes) {
  done_bytes_ += bytes;
  if (on_progress_ && !on_progress_(progress())) {
    return absl::CancelledError("the call was cancelled");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Chunk>> QueryContext::ReadChunk(
    const Index& index, const ChunkEntry& entry) {
  RETURN_IF_ERROR(AdvanceProgress(entry.stored_bytes()));
  return index.ReadChunk(entry, CachePolicy::kNoInsert);
}

absl::Status QueryContext::ForEach(
    size_t count, absl::FunctionRef<absl::Status(size_t)> task) {
  Mutex mutex;
  absl::Status first_error;
  std::atomic<bool> has_failed = false;
  ParallelFor(count, [&](size_t i) {
    if (has_failed) return;
    absl::Status status = task(i);
    if (status.ok()) status = AdvanceProgress(0);
    if (status.ok()) return;
    const MutexLock lock(mutex);
    first_error.Update(status);
    has_failed = true;
  });
  return first_error;
}

absl::Status CreateLimitError(uint64_t limit, absl::string_view item_name) {
  return AttachDetails(
      absl::ResourceExhaustedError(
          absl::StrCat("the query exceeds the limit of ", limit, " ", item_name,
                       "; choose a shorter window or fewer locations")),
      {.reason = error_reasons::kLimitExceeded, .value = absl::StrCat(limit)});
}

}  // namespace traceq
