#ifndef STORAGE_INDEX_FORMAT_PROFILE_STATS_H_
#define STORAGE_INDEX_FORMAT_PROFILE_STATS_H_

#include <cstdint>

#include "storage/index/format/duration_stats.h"
#include "storage/index/format/summaries.h"

namespace traceq {

// The values of one profile row. They do not depend on the order in which
// locations are added.
struct ProfileStats {
  void Add(const FrameAggregate& aggregate, LocationId location) {
    ++location_count;
    visit_count += aggregate.visit_count;
    exclusive.Add(aggregate.exclusive_ticks, location);
    inclusive.Add(aggregate.inclusive_ticks, location);
  }

  void Add(const ProfileStats& other) {
    location_count += other.location_count;
    visit_count += other.visit_count;
    sample_count += other.sample_count;
    exclusive.Add(other.exclusive);
    inclusive.Add(other.inclusive);
  }

  uint64_t location_count = 0;
  uint64_t visit_count = 0;
  uint64_t sample_count = 0;
  DurationStats exclusive = {};
  DurationStats inclusive = {};
};

// One row of the whole trace's profile, which the manifest stores.
struct RegionProfile {
  RegionId region = 0;  // Canonical.
  ProfileStats stats = {};
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_PROFILE_STATS_H_
