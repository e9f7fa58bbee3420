#ifndef STORAGE_QUERY_REGIONS_PROFILE_TABLE_H_
#define STORAGE_QUERY_REGIONS_PROFILE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"

namespace traceq {

enum class ProfileKey { kRegion, kPath, kParadigm, kContext };

inline bool IsTreeKey(ProfileKey key) {
  return key == ProfileKey::kPath || key == ProfileKey::kContext;
}

// One region, paradigm, call path or calling context.
struct ProfileNode {
  // Whether the node has frames or samples in the window, as opposed to being
  // only an ancestor of a node that does.
  bool is_active() const {
    return stats.location_count > 0 || stats.sample_count > 0;
  }

  size_t parent_index = 0;  // Lower than the node's own index.
  uint64_t id = 0;          // A canonical region or a paradigm.
  ProfileStats stats = {};
};

// A profile as a tree, which has depth 1 unless IsTreeKey().
struct ProfileTable {
  // The root is not a result row.
  static constexpr size_t kRootIndex = 0;

  std::vector<ProfileNode> nodes;
  MemoryReservation reservation;
};

// Whether the trace has calling-context samples.
bool HasSamples(const Index& index);

// Computes the profile of `tracks` within `range`.
absl::StatusOr<ProfileTable> TabulateProfile(
    const Index& index, std::span<const TrackEntry* const> tracks,
    TimeRange range, ProfileKey key, QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_PROFILE_TABLE_H_
