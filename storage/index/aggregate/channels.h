// State that lets message matching start in the middle of a trace: the
// cumulative message count of each channel, and the times at which no
// non-blocking receive was pending.

#ifndef STORAGE_INDEX_AGGREGATE_CHANNELS_H_
#define STORAGE_INDEX_AGGREGATE_CHANNELS_H_

#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "storage/index/format/summaries.h"
#include "storage/model/record_batch.h"

namespace traceq {

// Adds to `channels` the collectives in `records`, and the sends and receives
// whose peer is known.
void AddChannelCounts(const RecordBatch& records, ChannelTable& channels);

// Tracks the posted but incomplete non-blocking receives of one track.
class PendingReceiveTracker {
 public:
  // If more than `max_pending_count` receives are pending at once, or a pending
  // request id is posted again, the time that Add() returns stops advancing for
  // the rest of the track.
  explicit PendingReceiveTracker(size_t max_pending_count)
      : max_pending_count_(max_pending_count) {}

  // Processes the next chunk's `records`; `latest_time` is the track's maximum
  // timestamp including them. Returns the value for
  // ChunkEntry::receives_complete_time.
  Ticks Add(const RecordBatch& records, Ticks latest_time);

 private:
  void ScanRequests(const RecordBatch& records);
  void AdvanceTime(Ticks now);

  const size_t max_pending_count_;
  absl::flat_hash_set<uint64_t> pending_requests_;
  bool is_tracking_disabled_ = false;
  Ticks now_ = 0;
  Ticks receives_complete_time_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_AGGREGATE_CHANNELS_H_
