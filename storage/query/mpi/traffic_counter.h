#ifndef STORAGE_QUERY_MPI_TRAFFIC_COUNTER_H_
#define STORAGE_QUERY_MPI_TRAFFIC_COUNTER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "storage/query/core/groups.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"

namespace traceq {

// The totals of one sender for each key that has a message or call.
template <typename Key>
struct Traffic {
  absl::btree_map<Key, CountAggregate> totals;
  MemoryReservation reservation;
};

// Counts the messages and collective calls of the selected locations in the
// window, one sender at a time. Thread-safe.
class TrafficCounter {
 public:
  // A sender is a group of locations, by `grouping`: kRank, kNode or kAll. Adds
  // the selected chunks to the expected progress of `context`.
  TrafficCounter(const Index& index, const Selection& selection,
                 Grouping grouping, QueryContext& context);

  // Senders are sorted by id.
  size_t sender_count() const { return senders_.size(); }
  // A node for Grouping::kNode, and otherwise a world rank.
  uint64_t GetSenderId(size_t sender_index) const;

  // Keyed by the same type of id as GetSenderId().
  absl::StatusOr<Traffic<uint64_t>> CountByReceiver(size_t sender_index) const;
  // Keyed by the bit width of the message size.
  absl::StatusOr<Traffic<uint64_t>> CountBySize(size_t sender_index) const;
  // Keyed by the name of the collective operation.
  absl::StatusOr<Traffic<std::string>> CountByOperation(
      size_t sender_index) const;

 private:
  // `get_key(CountKey)` returns the key to add a count to, or nullopt to ignore
  // it.
  template <typename Key, typename GetKey>
  absl::StatusOr<Traffic<Key>> CountByKey(size_t sender_index,
                                          GetKey get_key) const;

  const Index& index_;
  const TimeRange range_;
  const bool by_node_;
  QueryContext& context_;
  std::vector<LocationGroup> senders_;
  absl::flat_hash_map<uint64_t, uint64_t> node_by_rank_;  // If `by_node_`.
};

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_TRAFFIC_COUNTER_H_
