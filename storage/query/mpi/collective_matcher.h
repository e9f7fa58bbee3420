#ifndef STORAGE_QUERY_MPI_COLLECTIVE_MATCHER_H_
#define STORAGE_QUERY_MPI_COLLECTIVE_MATCHER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "storage/query/mpi/operations.h"

namespace traceq {

// Matches the calls of a communicator's members to one collective by their
// sequence number on that communicator.
class CollectiveMatcher {
 public:
  struct Member {
    size_t local_rank = 0;
    uint64_t collective_count = 0;
    // The part of `collective_count` that the start state skips.
    uint64_t skipped_count = 0;
  };
  using Members = absl::flat_hash_map<uint64_t, Member>;  // By world rank.

  // `arrivals` has one operation per member, indexed by local rank. An arrival
  // that the MatchStartState skipped has time 0.
  using CollectiveCallback = std::move_only_function<void(
      std::span<const Operation> arrivals, const Members& members)>;

  // `start_state` must outlive the matcher.
  CollectiveMatcher(const Index& index, const MatchStartState& start_state,
                    CollectiveCallback on_collective)
      : index_(index),
        start_state_(start_state),
        on_collective_(std::move(on_collective)) {}

  // Returns false if the operation's rank is not a member of its communicator.
  [[nodiscard]] bool Add(const Operation& operation);

  // Counts the arrivals for which `predicate` is true, at the collectives that
  // still lack a member.
  uint64_t CountPendingArrivals(
      absl::FunctionRef<bool(const Operation&)> predicate) const;
  uint64_t EstimateMemoryBytes() const;

 private:
  struct Communicator {
    Members members;
    // The arrivals at each incomplete collective, keyed by sequence number.
    absl::flat_hash_map<uint64_t, std::vector<Operation>> instances;
    uint64_t max_skipped_count = 0;
  };

  Communicator BuildCommunicator(uint64_t id) const;

  const Index& index_;
  const MatchStartState& start_state_;
  CollectiveCallback on_collective_;
  absl::flat_hash_map<uint64_t, Communicator> communicators_;
  size_t arrival_capacity_ = 0;  // The sum over all instances.
};

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_COLLECTIVE_MATCHER_H_
