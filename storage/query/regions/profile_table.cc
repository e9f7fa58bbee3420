#include "storage/query/regions/profile_table.h"

#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/frames/frame_cursor.h"
#include "storage/query/frames/track_aggregates.h"

namespace traceq {
namespace {

// A region table does not store the exclusive times of its paradigms.
void DeriveParadigmExclusiveTimes(const Regions& regions, RegionTable& table) {
  for (const RegionSlot slot : table.slots()) {
    if (!table.key(slot).is_region()) continue;
    const uint64_t paradigm = regions.GetParadigm(table.key(slot).region());
    const RegionSlot paradigm_slot =
        table.FindOrAddSlot(RegionKey::ForParadigm(paradigm));
    table[paradigm_slot].exclusive_ticks += table[slot].exclusive_ticks;
  }
}

// A path table does not store inclusive times.
void DerivePathInclusiveTimes(PathTable& paths) {
  for (const PathSlot slot : paths.slots() | std::views::reverse) {
    paths[slot].inclusive_ticks += paths[slot].exclusive_ticks;
    paths[paths.key(slot).parent].inclusive_ticks +=
        paths[slot].inclusive_ticks;
  }
}

// Returns, by slot, whether a path or any of its descendants has frames.
std::vector<bool> FindPathsWithFrames(PathTable& paths) {
  std::vector<bool> has_frames(paths.size());
  for (const PathSlot slot : paths.slots() | std::views::reverse) {
    const size_t slot_index = std::to_underlying(slot);
    if (paths[slot] == FrameAggregate() && !has_frames[slot_index]) continue;
    const PathSlot parent = paths.key(slot).parent;
    has_frames[slot_index] = true;
    has_frames[std::to_underlying(parent)] = true;
  }
  return has_frames;
}

// Merges per-track aggregates into profile nodes. Not thread-safe.
class ProfileMerger {
 public:
  ProfileMerger(const Index& index, ProfileKey key)
      : index_(index), key_(key) {}

  size_t node_count() const { return nodes_.size(); }
  size_t GetMemoryBytes() const {
    return GetContainerBytes(nodes_) + GetContainerBytes(node_indices_) +
           GetContainerBytes(node_indices_by_context_);
  }
  std::vector<ProfileNode> ReleaseNodes() { return std::move(nodes_); }

  // Adds the regions or the paradigms of `table`, depending on the key.
  void AddRegions(const RegionTable& table, LocationId location) {
    const bool by_paradigm = key_ == ProfileKey::kParadigm;
    for (const auto& [key, aggregate] : table.entries()) {
      if (key.is_paradigm() != by_paradigm) continue;
      if (aggregate == FrameAggregate()) continue;
      const size_t node_index =
          FindOrAddNode(ProfileTable::kRootIndex,
                        by_paradigm ? key.paradigm() : key.region());
      nodes_[node_index].stats.Add(aggregate, location);
    }
  }

  void AddPaths(PathTable& paths, LocationId location) {
    const std::vector<bool> has_frames = FindPathsWithFrames(paths);
    std::vector<size_t> node_by_slot(paths.size(), ProfileTable::kRootIndex);
    for (const PathSlot slot : paths.slots()) {
      if (!has_frames[std::to_underlying(slot)]) continue;
      const PathSlot parent = paths.key(slot).parent;
      const size_t node_index = FindOrAddNode(
          node_by_slot[std::to_underlying(parent)], paths.key(slot).region);
      node_by_slot[std::to_underlying(slot)] = node_index;
      if (paths[slot] != FrameAggregate())
        nodes_[node_index].stats.Add(paths[slot], location);
    }
  }

  void AddSamples(const CountTable& counts) {
    for (const auto& [key, aggregate] : counts.entries()) {
      if (key.type() != CountType::kSample || aggregate.count == 0) continue;
      const auto [entry, is_new] =
          node_indices_by_context_.try_emplace(key.context());
      if (is_new) entry->second = FindOrAddContextNode(key.context());
      nodes_[entry->second].stats.sample_count += aggregate.count;
    }
  }

 private:
  size_t FindOrAddNode(size_t parent_index, uint64_t id) {
    const auto [entry, is_new] =
        node_indices_.try_emplace({parent_index, id}, nodes_.size());
    if (is_new) nodes_.push_back({.parent_index = parent_index, .id = id});
    return entry->second;
  }

  // Returns the canonical regions of a calling context, innermost first. A flat
  // profile needs only the innermost. Never empty.
  std::vector<RegionId> ListContextRegions(uint64_t context_id) const {
    constexpr int kRegion = GetFieldIndex(kinds::kCallingContext, "region");
    constexpr int kParent = GetFieldIndex(kinds::kCallingContext, "parent");
    std::vector<RegionId> regions;
    // The parent references of an archive may form a cycle.
    absl::flat_hash_set<uint64_t> visited_ids;
    while (!visited_ids.contains(context_id)) {
      visited_ids.insert(context_id);
      const auto context =
          index_.definitions().Find(Type::kCallingContext, context_id);
      if (!context) break;
      regions.push_back(index_.regions().GetCanonicalId((*context)[kRegion]));
      if (key_ != ProfileKey::kContext) break;
      context_id = (*context)[kParent];
    }
    if (regions.empty()) regions.push_back(kUndefined);
    return regions;
  }

  size_t FindOrAddContextNode(uint64_t context_id) {
    const std::vector<RegionId> regions = ListContextRegions(context_id);
    size_t node_index = ProfileTable::kRootIndex;
    if (key_ == ProfileKey::kParadigm)
      return FindOrAddNode(node_index,
                           index_.regions().GetParadigm(regions[0]));
    for (const RegionId region : regions | std::views::reverse)
      node_index = FindOrAddNode(node_index, region);
    return node_index;
  }

  const Index& index_;
  const ProfileKey key_;
  std::vector<ProfileNode> nodes_ = {ProfileNode()};
  // Keyed by (parent index, id).
  absl::flat_hash_map<std::pair<size_t, uint64_t>, size_t> node_indices_;
  absl::flat_hash_map<uint64_t, size_t> node_indices_by_context_;
};

// What one track adds to a profile. A table that the key does not use is empty.
struct TrackProfile {
  RegionTable regions;
  PathTable paths;
  CountTable counts;
};

absl::StatusOr<TrackProfile> ComputeTrackProfile(const Index& index,
                                                 const TrackEntry& track,
                                                 TimeRange range,
                                                 ProfileKey key,
                                                 QueryContext& context) {
  TrackProfile profile;
  if (track.frame_count > 0 && key == ProfileKey::kPath) {
    ASSIGN_OR_RETURN(profile.paths,
                     AggregateTrack<PathTable>(index, track, range, context));
    DerivePathInclusiveTimes(profile.paths);
  }
  if (track.frame_count > 0 && !IsTreeKey(key)) {
    ASSIGN_OR_RETURN(profile.regions,
                     AggregateTrack<RegionTable>(index, track, range, context));
    if (key == ProfileKey::kParadigm)
      DeriveParadigmExclusiveTimes(index.regions(), profile.regions);
  }
  if (HasSamples(index) && key != ProfileKey::kPath) {
    ASSIGN_OR_RETURN(profile.counts,
                     AggregateTrack<CountTable>(index, track, range, context));
  }
  return profile;
}

absl::StatusOr<std::vector<ProfileNode>> MergeTrackProfiles(
    const Index& index, std::span<const TrackEntry* const> tracks,
    TimeRange range, ProfileKey key, QueryContext& context,
    MemoryReservation& reservation) {
  Mutex mutex;
  ProfileMerger merger(index, key);
  RETURN_IF_ERROR(context.ForEach(tracks.size(), [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(
        TrackProfile profile,
        ComputeTrackProfile(index, *tracks[i], range, key, context));
    const MutexLock lock(mutex);
    merger.AddRegions(profile.regions, tracks[i]->location);
    merger.AddPaths(profile.paths, tracks[i]->location);
    merger.AddSamples(profile.counts);
    if (key == ProfileKey::kPath && merger.node_count() > kMaxPaths)
      return CreateLimitError(kMaxPaths, "call paths");
    return reservation.Resize(merger.GetMemoryBytes());
  }));
  return merger.ReleaseNodes();
}

// The index stores the region profile of the whole trace, without samples.
bool CanUseStoredProfile(const Index& index, size_t track_count,
                         TimeRange range, ProfileKey key) {
  return key == ProfileKey::kRegion && !HasSamples(index) &&
         range.ContainsRange(index.extent()) &&
         track_count == index.GetTracks(Stream::kEvents).size();
}

std::vector<ProfileNode> CopyStoredProfile(const Index& index) {
  std::vector<ProfileNode> nodes = {ProfileNode()};
  nodes.reserve(1 + index.GetStoredProfile().size());
  for (const auto& [region, stats] : index.GetStoredProfile())
    nodes.push_back({ProfileTable::kRootIndex, region, stats});
  return nodes;
}

}  // namespace

bool HasSamples(const Index& index) {
  constexpr Kind kContextSample = GetEventKind("calling_context_sample");
  return index.GetRecordCount(kContextSample) > 0;
}

absl::StatusOr<ProfileTable> TabulateProfile(
    const Index& index, std::span<const TrackEntry* const> tracks,
    TimeRange range, ProfileKey key, QueryContext& context) {
  ProfileTable table = {.nodes = {},
                        .reservation = context.CreateReservation()};
  if (CanUseStoredProfile(index, tracks.size(), range, key)) {
    table.nodes = CopyStoredProfile(index);
  } else {
    ASSIGN_OR_RETURN(table.nodes,
                     MergeTrackProfiles(index, tracks, range, key, context,
                                        table.reservation));
  }
  RETURN_IF_ERROR(table.reservation.Resize(GetContainerBytes(table.nodes)));
  return table;
}

}  // namespace traceq
