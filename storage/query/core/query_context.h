#ifndef STORAGE_QUERY_CORE_QUERY_CONTEXT_H_
#define STORAGE_QUERY_CORE_QUERY_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/record_reader.h"

namespace traceq {

// Progress reporting, cancellation and memory reservation for a query that
// computes for a long time between rows. Thread-safe.
class QueryContext {
 public:
  // Called from any thread while the result's single part is being read.
  // Returning false cancels the query.
  using ProgressCallback = std::move_only_function<bool(const Progress&) const>;

  // A null `budget` is unlimited. Otherwise it must outlive the context.
  explicit QueryContext(ProgressCallback on_progress = nullptr,
                        MemoryBudget* budget = nullptr)
      : on_progress_(std::move(on_progress)), memory_(budget) {}

  // Returns an empty reservation, for memory in addition to the result's
  // `part_bytes`. It must not outlive the context.
  MemoryReservation CreateReservation() { return MemoryReservation(memory_); }

  // Adds `bytes` to the total that progress is measured against. The first
  // nonempty `range` is the time range of the progress. These two functions
  // must not be called concurrently with any other.
  void AddExpectedBytes(TimeRange range, uint64_t bytes);
  // Adds the stored size of the chunks of `tracks` in `range`.
  void AddExpectedChunks(const Index& index,
                         std::span<const TrackEntry* const> tracks,
                         TimeRange range);
  Progress progress() const {
    return ComputeProgress(range_, done_bytes_, total_bytes_);
  }

  // Adds `bytes` to the progress and reports it. Returns CANCELLED if the
  // callback returns false.
  absl::Status AdvanceProgress(uint64_t bytes);
  // Advances the progress by the chunk's stored size, and reads it without
  // inserting it into the cache.
  absl::StatusOr<std::shared_ptr<const Chunk>> ReadChunk(
      const Index& index, const ChunkEntry& entry);

  // Calls `task(i)` for i in [0, count) on all cores. Starts no more tasks
  // after an error, and returns the first one.
  absl::Status ForEach(size_t count,
                       absl::FunctionRef<absl::Status(size_t)> task);

 private:
  const ProgressCallback on_progress_;
  MemoryTracker memory_;
  TimeRange range_;
  uint64_t total_bytes_ = 0;
  std::atomic<uint64_t> done_bytes_ = 0;
};

// Returns the RESOURCE_EXHAUSTED error for a query that exceeds `limit` items.
// `item_name` is a plural noun, such as "call paths".
absl::Status CreateLimitError(uint64_t limit, absl::string_view item_name);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_QUERY_CONTEXT_H_
