// Messages are matched by their sequence number on a channel, and collectives
// by their sequence number on a communicator. Matching within a window
// therefore needs only the counts of earlier operations, which the index
// stores.

#ifndef STORAGE_QUERY_MPI_MATCH_START_STATE_H_
#define STORAGE_QUERY_MPI_MATCH_START_STATE_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"
#include "storage/query/mpi/channel.h"

namespace traceq {

// The times at which reading operations starts, and the counts of the earlier
// operations that are skipped. An operation's time here is the maximum
// timestamp so far on its location. The default value skips nothing.
struct MatchStartState {
  // Computes a state in which no skipped operation can be listed, wait, or be
  // waited for at or after tick `window_start`.
  static absl::StatusOr<MatchStartState> Compute(const Index& index,
                                                 Ticks window_start,
                                                 QueryContext& context);

  // Returns the time from which `rank`'s operations other than sends are read.
  // It is never after `send_start_time`.
  Ticks GetNonSendStartTime(uint64_t rank) const {
    const auto found = non_send_start_times.find(rank);
    return found == non_send_start_times.end() ? 0 : found->second;
  }

  Ticks send_start_time = 0;
  absl::flat_hash_map<uint64_t, Ticks> non_send_start_times;
  // The number of skipped sends whose receives are not skipped.
  ChannelCounts in_flight_counts;
  // Keyed by {communicator, world rank}.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint64_t>
      skipped_collective_counts;
  std::optional<MemoryReservation> reservation;  // Covers the three maps.
};

// Returns the event tracks, keyed by world rank.
absl::btree_map<uint64_t, std::vector<const TrackEntry*>> GroupTracksByRank(
    const Index& index);

// Returns the ranks whose messages cannot be matched: they post non-blocking
// receives, but the trace has no completion records, which are the only records
// that identify the sender.
absl::flat_hash_set<uint64_t> FindRanksWithUnknownReceives(const Index& index);

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_MATCH_START_STATE_H_
