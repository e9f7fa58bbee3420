#ifndef STORAGE_MODEL_RANKS_H_
#define STORAGE_MODEL_RANKS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/model/definitions.h"

namespace traceq {

// Translates between ranks in communicators, world ranks and locations.
// Thread-safe.
class Ranks {
 public:
  // The processes of a communicator, or of one side of an inter-communicator.
  struct Group {
    // Returns the members' locations in rank order, with kUndefined for a
    // member that has none.
    std::vector<LocationId> GetLocations() const;

    std::span<const uint64_t> members = {};  // World ranks.
    std::span<const LocationId> world = {};  // The location of each world rank.
    bool ranks_are_global = false;
    bool members_are_locations = false;  // Else they are world ranks.
    bool is_self = false;  // Rank 0 is the caller, as in MPI_COMM_SELF.
  };

  // `definitions` must outlive this object and must not be modified.
  explicit Ranks(const Definitions& definitions);

  // Returns the MPI world rank of the process that contains `location`, which
  // may be any of its threads, or kUndefined.
  uint64_t GetWorldRank(LocationId location) const;

  // Converts `rank` in `group`, as used by `caller`, to a world rank. Returns
  // kUndefined if `group` has no such rank.
  uint64_t ToWorldRank(const Group& group, uint64_t rank,
                       LocationId caller) const {
    if (group.is_self) return rank == 0 ? GetWorldRank(caller) : kUndefined;
    if (!group.ranks_are_global)
      rank = rank < group.members.size() ? group.members[rank] : kUndefined;
    if (group.members_are_locations) return GetWorldRank(rank);
    return rank < group.world.size() ? rank : kUndefined;
  }

  // Returns an empty group if `id` is not defined.
  Group FindGroup(uint64_t id) const;

  // Returns the group that the peer ranks of `caller` on `communicator` refer
  // to. For an inter-communicator, this is the remote group.
  Group GetPeerGroup(uint64_t communicator, LocationId caller) const;

  // Returns the world ranks of `communicator` in communicator rank order. For
  // an inter-communicator, returns those of both groups.
  std::vector<uint64_t> GetMemberRanks(uint64_t communicator) const;

 private:
  uint64_t GetProcessId(LocationId location) const;

  const Definitions& definitions_;
  absl::flat_hash_map<uint64_t, Group> groups_;
  std::span<const LocationId> mpi_world_;
  absl::flat_hash_map<LocationId, uint64_t> rank_by_location_;
  absl::flat_hash_map<uint64_t, uint64_t> rank_by_process_;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_RANKS_H_
