#ifndef STORAGE_QUERY_FRAMES_OPEN_FRAMES_H_
#define STORAGE_QUERY_FRAMES_OPEN_FRAMES_H_

#include <memory>
#include <vector>

#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"

namespace traceq {

// Returns the frames that the events of `track` before `time` entered and did
// not leave, outermost first. Empty if `time` is after the track's last event.
absl::StatusOr<std::vector<Frame>> ReadOpenFramesBefore(
    const Index& index, const TrackEntry& track, Ticks time,
    CachePolicy cache_policy);

// Returns a reader of those frames for each of `tracks`, as open_frame records.
// In its positions, `phase` is 0 and `resume_key` is an index into `tracks`.
std::unique_ptr<RecordReader> CreateOpenFrameReader(
    const Index& index, std::vector<const TrackEntry*> tracks, Ticks time,
    Position start, Progress progress);

}  // namespace traceq

#endif  // STORAGE_QUERY_FRAMES_OPEN_FRAMES_H_
