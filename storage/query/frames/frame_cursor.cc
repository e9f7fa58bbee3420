#include "storage/query/frames/frame_cursor.h"

#include <utility>

#include "storage/base/status_macros.h"
#include "storage/query/frames/frame_walker.h"

namespace traceq {

bool ShouldUseSummary(const Index& index, const TrackEntry& track,
                      Summary summary, TimeRange range) {
  // The chunks at both ends of the window are decoded in any case.
  return track.HasSummary(summary) && index.GetChunks(track, range).size() > 2;
}

template <typename Table>
FrameCursor<Table>::FrameCursor(const Index& index, const TrackEntry& track,
                                TimeRange range, QueryContext& context)
    : index_(index),
      track_(track),
      context_(context),
      chunks_(index.GetChunks(track)),
      uses_summary_(ShouldUseSummary(index, track, Table::kSummary, range)),
      accumulator_(index.regions(),
                   Table::kSummary == Summary::kPaths ? kMaxPaths : 0) {}

template <typename Table>
absl::Status FrameCursor<Table>::Open() {
  if (!uses_summary_) return absl::OkStatus();
  ASSIGN_OR_RETURN(table(), index_.ReadAggregateTable<Table>(track_));
  final_aggregates_.assign_range(table().aggregates());
  return absl::OkStatus();
}

template <typename Table>
auto FrameCursor<Table>::GetAggregatesBefore(Ticks time)
    -> absl::StatusOr<Aggregates> {
  if (time > track_.times.first) return GetAggregatesThrough(time - 1);
  if (!uses_summary_ && !has_started())
    RETURN_IF_ERROR(RestartAt(chunks_.begin()));
  return Aggregates();
}

template <typename Table>
auto FrameCursor<Table>::GetAggregatesThrough(Ticks last)
    -> absl::StatusOr<Aggregates> {
  const bool is_track_end = last >= track_.times.last;
  if (is_track_end && uses_summary_) return final_aggregates_;
  const ChunkIterator target = chunks_.FindAfterOrLast(last);
  RETURN_IF_ERROR(SkipTowards(target));
  while (entry_.number() != target.number()) {
    ReplayUntil(chunk_->records.size());
    entry_.Next();
    ASSIGN_OR_RETURN(chunk_, context_.ReadChunk(index_, *entry_));
    replayed_count_ = 0;
  }
  ReplayUntil(CountRecordsThrough(*entry_, chunk_->records, last));
  if (Table::kSummary == Summary::kPaths && !accumulator_.has_paths())
    return CreateLimitError(kMaxPaths, "call paths");
  const Ticks end_time = is_track_end ? track_.times.last : last + 1;
  return accumulator_.GetAggregatesAt<Table>(end_time);
}

template <typename Table>
absl::Status FrameCursor<Table>::SkipTowards(const ChunkIterator& target) {
  // Without a summary, the aggregates are relative to the first chunk read, so
  // no later chunk can be skipped.
  if (!uses_summary_ && has_started()) return absl::OkStatus();
  if (!uses_summary_) return RestartAt(target);
  ChunkIterator snapshot = target;
  snapshot.RewindToSnapshot(Table::kSummary, has_started()
                                                 ? entry_.number()
                                                 : chunks_.first_number());
  if (has_started() && snapshot.number() == entry_.number())
    return absl::OkStatus();
  return RestartAt(snapshot);
}

template <typename Table>
absl::Status FrameCursor<Table>::RestartAt(const ChunkIterator& entry) {
  entry_ = entry;
  ASSIGN_OR_RETURN(chunk_, context_.ReadChunk(index_, *entry_));
  replayed_count_ = 0;
  ASSIGN_OR_RETURN(CallStack stack, index_.ReadInitialStack(entry_, *chunk_));
  if (uses_summary_) table().SetAggregates(chunk_->GetSnapshot<Table>());
  accumulator_.Restart(std::move(stack), entry_.GetPrecedingMaxTime());
  return absl::OkStatus();
}

template <typename Table>
void FrameCursor<Table>::ReplayUntil(size_t end) {
  accumulator_.Replay(chunk_->records, replayed_count_, end, [](auto...) {});
  replayed_count_ = end;
}

template class FrameCursor<RegionTable>;
template class FrameCursor<PathTable>;

}  // namespace traceq
