#include "storage/model/ranks.h"

#include <algorithm>
#include <span>

namespace traceq {
namespace {

constexpr int kGroupMembersField = GetFieldIndex(kinds::kGroup, "members");
constexpr int kGroupTypeField = GetFieldIndex(kinds::kGroup, "type");
constexpr int kGroupParadigmField = GetFieldIndex(kinds::kGroup, "paradigm");
constexpr int kGroupFlagsField = GetFieldIndex(kinds::kGroup, "flags");

}  // namespace

std::vector<LocationId> Ranks::Group::GetLocations() const {
  if (members_are_locations) return {members.begin(), members.end()};
  if (ranks_are_global && members.empty()) return {world.begin(), world.end()};
  std::vector<LocationId> locations;
  locations.reserve(members.size());
  for (const uint64_t rank : members) {
    locations.push_back(rank < world.size() ? world[rank] : kUndefined);
  }
  return locations;
}

Ranks::Ranks(const Definitions& definitions) : definitions_(definitions) {
  // EZTrace uses one group id for both the world's location group and its rank
  // group. Rank groups are registered second, so a communicator resolves to the
  // rank group regardless of definition order.
  absl::flat_hash_map<uint64_t, std::span<const LocationId>> world_by_paradigm;
  definitions.ForEach(kinds::kGroup, [&](RecordView group) {
    if (group[kGroupTypeField] != enums::kGroupCommLocations) return;
    world_by_paradigm.try_emplace(group[kGroupParadigmField],
                                  group.GetList(kGroupMembersField));
    groups_[group[0]] = {.world = group.GetList(kGroupMembersField),
                         .ranks_are_global = true};
  });
  definitions.ForEach(kinds::kGroup, [&](RecordView group) {
    const uint64_t type = group[kGroupTypeField];
    const bool members_are_locations = type == enums::kGroupLocations;
    if (!members_are_locations && type != enums::kGroupCommRanks &&
        type != enums::kGroupCommSelf)
      return;
    const bool is_global =
        (group[kGroupFlagsField] & enums::kGroupFlagGlobalMembers) != 0;
    groups_[group[0]] = {
        .members = group.GetList(kGroupMembersField),
        .world = world_by_paradigm[group[kGroupParadigmField]],
        .ranks_are_global = is_global && !members_are_locations,
        .members_are_locations = members_are_locations,
        .is_self = type == enums::kGroupCommSelf};
  });
  mpi_world_ = world_by_paradigm[enums::kParadigmMpi];
  for (uint64_t rank = 0; rank < mpi_world_.size(); ++rank) {
    rank_by_location_.try_emplace(mpi_world_[rank], rank);
    rank_by_process_.try_emplace(GetProcessId(mpi_world_[rank]), rank);
  }
  rank_by_process_.erase(kUndefined);
}

uint64_t Ranks::GetProcessId(LocationId location) const {
  const auto found = definitions_.Find(Type::kLocation, location);
  return found ? (*found)[GetFieldIndex(kinds::kLocation, "location_group")]
               : kUndefined;
}

uint64_t Ranks::GetWorldRank(LocationId location) const {
  const auto location_entry = rank_by_location_.find(location);
  if (location_entry != rank_by_location_.end()) return location_entry->second;
  const auto process_entry = rank_by_process_.find(GetProcessId(location));
  return process_entry == rank_by_process_.end() ? kUndefined
                                                 : process_entry->second;
}

Ranks::Group Ranks::FindGroup(uint64_t id) const {
  const auto found = groups_.find(id);
  return found == groups_.end() ? Group() : found->second;
}

Ranks::Group Ranks::GetPeerGroup(uint64_t communicator,
                                 LocationId caller) const {
  const auto comm = definitions_.Find(Type::kComm, communicator);
  if (!comm) return {};
  if (comm->kind() == kinds::kComm) {
    return FindGroup((*comm)[GetFieldIndex(kinds::kComm, "group")]);
  }
  const Group group_a =
      FindGroup((*comm)[GetFieldIndex(kinds::kInterComm, "group_a")]);
  const Group group_b =
      FindGroup((*comm)[GetFieldIndex(kinds::kInterComm, "group_b")]);
  const uint64_t rank = GetWorldRank(caller);
  const bool is_in_group_a = group_a.is_self
                                 ? !std::ranges::contains(group_b.members, rank)
                                 : std::ranges::contains(group_a.members, rank);
  return is_in_group_a ? group_b : group_a;
}

std::vector<uint64_t> Ranks::GetMemberRanks(uint64_t communicator) const {
  std::vector<uint64_t> members;
  const auto comm = definitions_.Find(Type::kComm, communicator);
  if (!comm) return members;
  for (const absl::string_view field_name : {"group", "group_a", "group_b"}) {
    const int field = FindField(comm->kind(), field_name);
    if (field < 0) continue;
    for (const LocationId location : FindGroup((*comm)[field]).GetLocations())
      members.push_back(GetWorldRank(location));
  }
  return members;
}

}  // namespace traceq
