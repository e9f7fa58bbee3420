#ifndef STORAGE_QUERY_FRAMES_FRAME_WALKER_H_
#define STORAGE_QUERY_FRAMES_FRAME_WALKER_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/query_context.h"

namespace traceq {

// The entry to or exit from a frame.
struct Transition {
  Ticks time;
  Frame frame;
  bool is_enter;
  // True if no event causes the transition, but the boundary of the window or
  // the end of the location's events.
  bool is_clipped;
  // After the transition; kUndefined if the stack is empty.
  RegionId innermost_region;
};

// Iterates over the balanced frame transitions of one location in a window:
// frames open at the window's start are entered there, and frames open at its
// end, or never left, are closed. An event's effective time is the maximum
// timestamp up to that event.
class FrameWalker {
 public:
  FrameWalker(const Index& index, const TrackEntry& track, TimeRange range,
              QueryContext& context);

  // Replaces `transitions` with those of the next chunk. Returns false at the
  // end.
  absl::StatusOr<bool> Next(std::vector<Transition>& transitions);

  // The maximum timestamp of the chunks read so far, or 0 before the first.
  Ticks max_read_time() const { return max_read_time_; }
  // Returns the size of the call stack.
  size_t GetMemoryBytes() const {
    return sizeof(Frame) * stack_.frames().capacity();
  }

 private:
  void AppendInitialEnters(std::vector<Transition>& transitions) const;
  void ReplayRecords(const RecordBatch& records, size_t begin, size_t end,
                     std::vector<Transition>& transitions);
  void AppendFinalLeaves(std::vector<Transition>& transitions) const;

  const Index& index_;
  const TrackEntry& track_;
  const TimeRange range_;
  QueryContext& context_;
  ChunkIterator next_chunk_;
  bool has_started_ = false;
  Ticks max_read_time_ = 0;
  CallStack stack_;
};

// Returns the number of leading `records` whose effective time is before
// `time`. `entry` describes their chunk.
size_t CountRecordsBefore(const ChunkEntry& entry, const RecordBatch& records,
                          Ticks time);
// The same for an effective time of at most `last`.
size_t CountRecordsThrough(const ChunkEntry& entry, const RecordBatch& records,
                           Ticks last);

// Returns the call stack after the first `record_count` records of `chunk`,
// which was read from `entry`.
absl::StatusOr<CallStack> ComputeStackAfter(const Index& index,
                                            const ChunkIterator& entry,
                                            const Chunk& chunk,
                                            size_t record_count);

}  // namespace traceq

#endif  // STORAGE_QUERY_FRAMES_FRAME_WALKER_H_
