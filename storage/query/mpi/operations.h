#ifndef STORAGE_QUERY_MPI_OPERATIONS_H_
#define STORAGE_QUERY_MPI_OPERATIONS_H_

#include <span>
#include <vector>

#include "storage/model/mpi_actions.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"
#include "storage/query/mpi/match_start_state.h"

namespace traceq {

// An MPI event and its enclosing MPI call.
struct Operation {
  // Which ranks wait for which in a collective: all for all (kAllToAll), all
  // for the root (kOneToAll), the root for all (kAllToOne), or each for the
  // lower ranks (kPrefix).
  enum class CollectivePattern : uint8_t {
    kNone,
    kAllToAll,
    kOneToAll,
    kAllToOne,
    kPrefix
  };

  bool has_call() const { return region != kUndefined; }

  Ticks time = 0;
  Ticks monotonic_time = 0;  // The maximum timestamp so far on the location.
  LocationId location = 0;
  uint64_t rank = 0;
  // The world rank of the other endpoint, or of a collective's root.
  uint64_t peer = kUndefined;
  uint64_t communicator = 0;
  uint64_t tag = 0;
  uint64_t bytes = 0;
  uint64_t request = kUndefined;  // Set for non-blocking operations.
  // The innermost frame, if its paradigm is MPI. Otherwise `region` is
  // kUndefined, and `enter_time` and `leave_time` equal `time`.
  RegionId region = kUndefined;
  Ticks enter_time = 0;
  Ticks leave_time = 0;
  uint32_t call_id = 0;  // Unique within the location.
  uint32_t call_receive_count = 0;
  MpiAction action = MpiAction::kNone;
  CollectivePattern pattern = CollectivePattern::kNone;
};

// Reads MPI operations in parallel, in batches that cover consecutive time
// ranges. A batch is sorted by rank and then `monotonic_time`. Batch boundaries
// depend only on the index and the start state.
class OperationReader {
 public:
  explicit OperationReader(QueryContext& context);
  ~OperationReader();

  // Must be called once, before the other methods.
  absl::Status Open(const Index& index, const MatchStartState& start_state);

  bool at_end() const { return batch_index_ == batch_end_times_.size(); }
  // Whether all remaining operations and their calls start after `time`.
  bool IsPast(Ticks time) const;
  // Returns the next batch, which is valid until the next call.
  absl::StatusOr<std::span<const Operation* const>> Next();

 private:
  class TrackCursor;

  // Divides the unread chunks into batches of at least `min_event_count`
  // events.
  absl::Status ChooseBatchEndTimes(uint64_t min_event_count);
  absl::Status UpdateReservation();

  QueryContext& context_;
  MemoryReservation reservation_;     // Excludes the buffers of the cursors.
  std::vector<TrackCursor> cursors_;  // Sorted by rank.
  std::vector<Ticks> batch_end_times_;
  size_t batch_index_ = 0;
  std::vector<const Operation*> batch_operations_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_OPERATIONS_H_
