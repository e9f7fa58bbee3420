#ifndef STORAGE_QUERY_REGIONS_TRACK_BINS_H_
#define STORAGE_QUERY_REGIONS_TRACK_BINS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/query_context.h"
#include "storage/query/regions/bin_grid.h"

namespace traceq {

// The exclusive time of each region in one bin. Entries may be 0.
struct RegionTimes {
  // Consecutive entries with the same paradigm.
  struct Run {
    uint64_t paradigm;
    size_t size;
  };

  void Add(const Index& index, RegionId region, Ticks region_ticks);

  std::vector<RegionId> regions;
  std::vector<Ticks> ticks;  // Indexed like `regions`.
  std::vector<Run> runs;
};

using BinCallback = absl::FunctionRef<void(size_t bin, const RegionTimes&)>;

// Calls `on_bin` for each bin of `grid` in order, with the exclusive times
// summed across `tracks`. Requires `grid.size()` > 0.
absl::Status ForEachBin(const Index& index,
                        std::span<const TrackEntry* const> tracks,
                        const BinGrid& grid, QueryContext& context,
                        BinCallback on_bin);

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_TRACK_BINS_H_
