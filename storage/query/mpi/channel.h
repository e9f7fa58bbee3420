#ifndef STORAGE_QUERY_MPI_CHANNEL_H_
#define STORAGE_QUERY_MPI_CHANNEL_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace traceq {

// The key within which MPI delivers messages in posting order.
struct Channel {
  bool operator==(const Channel&) const = default;

  template <typename HashState>
  friend HashState AbslHashValue(HashState state, const Channel& channel) {
    return HashState::combine(std::move(state), channel.communicator,
                              channel.tag, channel.sender, channel.receiver);
  }

  uint64_t communicator;
  uint64_t tag;
  uint64_t sender;    // World rank.
  uint64_t receiver;  // World rank.
};

using ChannelCounts = absl::flat_hash_map<Channel, uint64_t>;

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_CHANNEL_H_
