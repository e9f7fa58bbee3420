#ifndef STORAGE_QUERY_FRAMES_TRACK_AGGREGATES_H_
#define STORAGE_QUERY_FRAMES_TRACK_AGGREGATES_H_

#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/query_context.h"

namespace traceq {

// Returns the aggregates of `track` within `range`. `Table` is RegionTable,
// PathTable or CountTable. Frame events use their effective time (see
// FrameWalker), and other records their own timestamp.
template <typename Table>
absl::StatusOr<Table> AggregateTrack(const Index& index,
                                     const TrackEntry& track, TimeRange range,
                                     QueryContext& context);

// Returns the channel counts of the events of `track` whose effective time is
// before `end`.
absl::StatusOr<ChannelTable> CountChannels(const Index& index,
                                           const TrackEntry& track, Ticks end,
                                           QueryContext& context);

}  // namespace traceq

#endif  // STORAGE_QUERY_FRAMES_TRACK_AGGREGATES_H_
