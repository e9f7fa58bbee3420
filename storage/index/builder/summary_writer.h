#ifndef STORAGE_INDEX_BUILDER_SUMMARY_WRITER_H_
#define STORAGE_INDEX_BUILDER_SUMMARY_WRITER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "storage/index/aggregate/channels.h"
#include "storage/index/aggregate/profile_accumulator.h"
#include "storage/index/format/block_writer.h"
#include "storage/index/format/checkpoints.h"
#include "storage/index/format/chunk.h"
#include "storage/index/format/entries.h"

namespace traceq {

// A track's call paths and channels stay in memory while it is written, as does
// one chunk. Each is limited to this many keys per record of chunk capacity.
inline constexpr size_t kMaxKeysPerChunkRecord = 8;

// Writes the summaries of one event track. Snapshots and checkpoints are spaced
// so that they stay small relative to the events that they summarize.
class SummaryWriter {
 public:
  using OnMismatchedLeave =
      absl::FunctionRef<void(size_t, const CallStack::LeaveResult&)>;

  SummaryWriter(ProfileAccumulator& accumulator, size_t chunk_capacity,
                BlockWriter& file)
      : chunk_capacity_(chunk_capacity),
        file_(file),
        accumulator_(accumulator),
        checkpoint_writer_(file, chunk_capacity / 4),
        pending_receives_(chunk_capacity) {}

  // Processes the track's next chunk, and fills in the summary fields of
  // `chunk` and `entry`.
  void Add(Chunk& chunk, ChunkEntry& entry,
           OnMismatchedLeave on_mismatched_leave);
  // Writes the track's final aggregate tables, and returns its checkpoint
  // pages.
  std::vector<CheckpointPage> Finish(TrackEntry& track);

 private:
  // Calls `visit` with each aggregate table that is within its key limit.
  template <typename Visitor>
  void ForEachCompleteTable(Visitor visit);
  // Returns the aggregates of `table` at `latest_time_`.
  template <typename SummaryTable>
  std::vector<typename SummaryTable::Value> GetCurrentAggregates(
      const SummaryTable& table);
  bool has_channels() const {
    return channel_table_.size() <= kMaxKeysPerChunkRecord * chunk_capacity_;
  }

  // Stores in `chunk` the snapshots that are due.
  void StoreSnapshots(Chunk& chunk, ChunkEntry& entry);
  // Replays `records` up to their last checkpoint of `level`, and adds the
  // checkpoints. Returns the number of replayed records.
  size_t AddCheckpoints(const RecordBatch& records, uint64_t level,
                        OnMismatchedLeave on_mismatched_leave);
  uint64_t ChooseCheckpointLevel(const ChunkEntry& entry);

  const size_t chunk_capacity_;
  BlockWriter& file_;
  ProfileAccumulator& accumulator_;
  CountTable count_table_;
  ChannelTable channel_table_;
  CheckpointWriter checkpoint_writer_;
  PendingReceiveTracker pending_receives_;
  uint64_t event_count_ = 0;
  Ticks latest_time_ = 0;
  SummaryArray<uint64_t> event_count_at_snapshot_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_SUMMARY_WRITER_H_
