#include "storage/query/mpi/collective_matcher.h"

#include <algorithm>

#include "storage/query/core/container_bytes.h"

namespace traceq {

bool CollectiveMatcher::Add(const Operation& operation) {
  const auto [found, is_new] =
      communicators_.try_emplace(operation.communicator);
  Communicator& communicator = found->second;
  if (is_new) communicator = BuildCommunicator(operation.communicator);
  const auto member = communicator.members.find(operation.rank);
  if (member == communicator.members.end()) return false;
  const uint64_t sequence_number = member->second.collective_count;
  ++member->second.collective_count;

  const auto instance =
      communicator.instances.try_emplace(sequence_number).first;
  std::vector<Operation>& arrivals = instance->second;
  arrival_capacity_ -= arrivals.capacity();
  if (arrivals.empty() && sequence_number < communicator.max_skipped_count) {
    // Skipped members left this collective before the window, so an enter time
    // of 0 gives the same result.
    for (const auto& [rank, other_member] : communicator.members) {
      if (sequence_number < other_member.skipped_count)
        arrivals.push_back({.rank = rank});
    }
  }
  arrivals.push_back(operation);
  if (arrivals.size() < communicator.members.size()) {
    arrival_capacity_ += arrivals.capacity();
    return true;
  }
  std::ranges::sort(arrivals, {}, [&](const Operation& arrival) {
    return communicator.members.at(arrival.rank).local_rank;
  });
  on_collective_(arrivals, communicator.members);
  communicator.instances.erase(instance);
  return true;
}

uint64_t CollectiveMatcher::CountPendingArrivals(
    absl::FunctionRef<bool(const Operation&)> predicate) const {
  uint64_t count = 0;
  for (const auto& [id, communicator] : communicators_) {
    for (const auto& [sequence_number, arrivals] : communicator.instances)
      count += std::ranges::count_if(arrivals, predicate);
  }
  return count;
}

uint64_t CollectiveMatcher::EstimateMemoryBytes() const {
  uint64_t bytes =
      GetContainerBytes(communicators_) + sizeof(Operation) * arrival_capacity_;
  for (const auto& [id, communicator] : communicators_) {
    bytes += GetContainerBytes(communicator.members) +
             GetContainerBytes(communicator.instances);
  }
  return bytes;
}

CollectiveMatcher::Communicator CollectiveMatcher::BuildCommunicator(
    uint64_t id) const {
  const auto& skipped_counts = start_state_.skipped_collective_counts;
  Communicator communicator;
  for (const uint64_t rank : index_.ranks().GetMemberRanks(id)) {
    const auto found = skipped_counts.find({id, rank});
    const uint64_t skipped_count =
        found == skipped_counts.end() ? 0 : found->second;
    const Member member = {.local_rank = communicator.members.size(),
                           .collective_count = skipped_count,
                           .skipped_count = skipped_count};
    communicator.members.try_emplace(rank, member);
    communicator.max_skipped_count =
        std::max(communicator.max_skipped_count, skipped_count);
  }
  return communicator;
}

}  // namespace traceq
