#include "storage/query/mpi/operations.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "storage/base/direct_mapped_cache.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"

namespace traceq {
namespace {

using CollectivePattern = Operation::CollectivePattern;

// Classifies by name, because OTF2's collective operations and OTF's collective
// definitions both use MPI's names.
CollectivePattern ClassifyCollective(std::string name) {
  absl::AsciiStrToLower(&name);
  const auto name_contains = [&](absl::string_view substring) {
    return absl::StrContains(name, substring);
  };
  if (name_contains("destroy") || name_contains("free") ||
      name_contains("deallocate"))
    return CollectivePattern::kNone;
  if (name_contains("all") || name_contains("reduce_scatter"))
    return CollectivePattern::kAllToAll;
  if (name_contains("scan")) return CollectivePattern::kPrefix;
  if (name_contains("bcast") || name_contains("scatter"))
    return CollectivePattern::kOneToAll;
  if (name_contains("gather") || name_contains("reduce"))
    return CollectivePattern::kAllToOne;
  return CollectivePattern::kAllToAll;
}

}  // namespace

// Reads and buffers the operations of one track.
class OperationReader::TrackCursor {
 public:
  TrackCursor(const Index& index, const TrackEntry& track, uint64_t rank,
              const MatchStartState& start_state, QueryContext& context)
      : index_(index),
        context_(context),
        track_(track),
        rank_(rank),
        send_start_time_(start_state.send_start_time),
        non_send_start_time_(start_state.GetNonSendStartTime(rank)),
        next_chunk_(
            index.GetChunks(track, {non_send_start_time_, ~Ticks{0}}).begin()),
        reservation_(context.CreateReservation()) {}

  uint64_t rank() const { return rank_; }
  ChunkRange GetUnreadChunks() const { return next_chunk_.GetRemaining(); }
  std::span<const Operation> batch() const {
    return std::span(buffer_).first(batch_size_);
  }

  // Returns a lower bound on the start times of the operations after the
  // current batch, and of their calls.
  Ticks GetEarliestRemainingTime() const {
    Ticks earliest_time =
        next_chunk_.Valid() ? next_chunk_->suffix_min_time : ~Ticks{0};
    for (const Operation& operation : std::span(buffer_).subspan(batch_size_)) {
      earliest_time =
          std::min({earliest_time, operation.enter_time, operation.time});
    }
    if (!next_chunk_.Valid()) return earliest_time;
    for (const Frame& frame : stack_.frames()) {
      if (index_.regions().GetParadigm(frame.region) == enums::kParadigmMpi)
        return std::min(earliest_time, frame.enter_time);
    }
    return earliest_time;
  }

  // Replaces the current batch with the following operations through tick
  // `last`.
  absl::Status ReadBatch(Ticks last) {
    buffer_.erase(buffer_.begin(),
                  buffer_.begin() + static_cast<ptrdiff_t>(batch_size_));
    for (OpenOperation& open_operation : open_operations_)
      open_operation.buffer_index -= batch_size_;
    while (next_chunk_.Valid() && latest_time_ <= last)
      RETURN_IF_ERROR(ReadChunk());
    batch_size_ = std::ranges::upper_bound(buffer_, last, {},
                                           &Operation::monotonic_time) -
                  buffer_.begin();
    // Reads ahead to find the leave times of the batch's calls. A call that is
    // still open after kMaxEventsPerCall more events is treated as ending
    // there.
    const auto has_open_call = [&] {
      return !open_operations_.empty() &&
             open_operations_.front().buffer_index < batch_size_;
    };
    size_t event_count = 0;
    while (has_open_call() && next_chunk_.Valid() &&
           event_count < kMaxEventsPerCall) {
      event_count += next_chunk_->record_count;
      RETURN_IF_ERROR(ReadChunk());
    }
    if (has_open_call()) FinishAllCalls(latest_time_);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kMaxEventsPerCall = 1 << 16;

  // An operation whose enclosing call has not ended.
  struct OpenOperation {
    size_t buffer_index;  // Index into buffer_.
    // The size of the call stack at the operation. Non-decreasing within
    // open_operations_.
    size_t depth;
  };

  // Makes capacity for the operations in `records`. The capacity is exact,
  // because with many cursors unused capacity would dominate memory usage.
  absl::Status GrowBuffer(const RecordBatch& records) {
    size_t required_capacity = buffer_.size();
    for (const Table& table : records.tables()) {
      if (kMpiKinds[table.kind].action != MpiAction::kNone)
        required_capacity += table.row_count;
    }
    RETURN_IF_ERROR(reservation_.Resize(
        sizeof(Operation) * std::max(required_capacity, buffer_.capacity()) +
        sizeof(OpenOperation) * open_operations_.capacity() +
        sizeof(Frame) * stack_.frames().size()));
    buffer_.reserve(required_capacity);
    return absl::OkStatus();
  }

  absl::Status ReadChunk() {
    ASSIGN_OR_RETURN(const auto chunk,
                     context_.ReadChunk(index_, *next_chunk_));
    if (!is_initialized_) {
      ASSIGN_OR_RETURN(stack_, index_.ReadInitialStack(next_chunk_, *chunk));
      latest_time_ = stack_.now();
      is_initialized_ = true;
    }
    next_chunk_.Next();
    RETURN_IF_ERROR(GrowBuffer(chunk->records));
    AddOperations(chunk->records);
    if (!next_chunk_.Valid()) FinishAllCalls(track_.times.last);
    return absl::OkStatus();
  }

  void AddOperations(const RecordBatch& records) {
    size_t replayed_count = 0;
    const auto replay_until = [&](size_t end) {
      stack_.Replay(
          records, replayed_count, end, [](auto...) {},
          [&](size_t /*record*/, Ticks time,
              const CallStack::LeaveResult& leave_result) {
            if (!open_operations_.empty()) FinishCall(leave_result.depth, time);
          });
      replayed_count = end;
    };
    for (size_t i = 0; i < records.size(); ++i) {
      latest_time_ = std::max(latest_time_, records.times()[i]);
      const MpiAction action = kMpiKinds[records.kinds()[i]].action;
      if (action == MpiAction::kNone) continue;
      const Ticks start_time =
          action == MpiAction::kSend ? send_start_time_ : non_send_start_time_;
      if (latest_time_ < start_time) continue;
      replay_until(i);
      AddOperation(records[i], records.times()[i]);
    }
    replay_until(records.size());
  }

  void AddOperation(RecordView record, Ticks time) {
    const MpiKind& fields = kMpiKinds[record.kind()];
    const auto get_field = [&](int field) {
      return field < 0 ? kUndefined : record[field];
    };
    Operation& operation = buffer_.emplace_back(
        Operation{.time = time,
                  .monotonic_time = latest_time_,
                  .location = track_.location,
                  .rank = rank_,
                  .peer = get_field(fields.peer_field),
                  .communicator = get_field(fields.communicator_field),
                  .tag = get_field(fields.tag_field),
                  .bytes = get_field(fields.bytes_field),
                  .request = get_field(fields.request_field),
                  .enter_time = time,
                  .leave_time = time,
                  .action = fields.action});
    if (operation.action == MpiAction::kCollective)
      SetCollectiveFields(record, operation);
    if (stack_.frames().empty()) return;
    const Frame& frame = stack_.frames().back();
    const RegionId call_region = mpi_region_cache_.Get(frame.region, [&] {
      const Regions& regions = index_.regions();
      return regions.GetParadigm(frame.region) == enums::kParadigmMpi
                 ? regions.GetCanonicalId(frame.region)
                 : kUndefined;
    });
    if (call_region == kUndefined) return;
    operation.region = call_region;
    operation.enter_time = frame.enter_time;
    open_operations_.push_back({buffer_.size() - 1, stack_.frames().size()});
  }

  void SetCollectiveFields(RecordView record, Operation& operation) const {
    const Ranks& ranks = index_.ranks();
    if (record.kind() == GetEventKind("collective_end")) {
      operation.pattern = ClassifyCollective(
          enums::GetValueName(enums::kCollective, record[0]));
      operation.peer = ranks.ToWorldRank(
          ranks.GetPeerGroup(operation.communicator, track_.location),
          record[GetFieldIndex(GetEventKind("collective_end"), "root")],
          track_.location);
    } else {
      operation.pattern = ClassifyCollective(
          index_.definitions().GetName(Type::kCollective, record[0]));
      operation.peer =
          ranks.GetWorldRank(record[FindField(record.kind(), "root_process")]);
    }
  }

  // Ends the call at stack index `depth`, and decrements the depth of the
  // operations in calls above it.
  void FinishCall(size_t depth, Ticks time) {
    auto end = open_operations_.end();
    while (end != open_operations_.begin() && (end - 1)->depth > depth + 1) {
      --end;
      --end->depth;
    }
    auto first = end;
    uint32_t receive_count = 0;
    while (first != open_operations_.begin() &&
           (first - 1)->depth == depth + 1) {
      --first;
      if (buffer_[first->buffer_index].action == MpiAction::kReceive)
        ++receive_count;
    }
    ++finished_call_count_;
    for (auto it = first; it != end; ++it) {
      Operation& operation = buffer_[it->buffer_index];
      operation.leave_time = time;
      operation.call_id = finished_call_count_;
      operation.call_receive_count = receive_count;
    }
    open_operations_.erase(first, end);
  }

  void FinishAllCalls(Ticks time) {
    while (!open_operations_.empty())
      FinishCall(open_operations_.back().depth - 1, time);
  }

  const Index& index_;
  QueryContext& context_;
  const TrackEntry& track_;
  const uint64_t rank_;
  const Ticks send_start_time_;
  const Ticks non_send_start_time_;
  ChunkIterator next_chunk_;
  MemoryReservation reservation_;
  bool is_initialized_ = false;
  Ticks latest_time_ = 0;
  uint32_t finished_call_count_ = 0;
  CallStack stack_;
  // Maps a region to its canonical id, or to kUndefined if it is not MPI.
  DirectMappedCache<RegionId, 3> mpi_region_cache_;
  std::vector<Operation> buffer_;
  size_t batch_size_ = 0;
  std::vector<OpenOperation> open_operations_;
};

OperationReader::OperationReader(QueryContext& context)
    : context_(context), reservation_(context.CreateReservation()) {}

OperationReader::~OperationReader() = default;

absl::Status OperationReader::Open(const Index& index,
                                   const MatchStartState& start_state) {
  constexpr uint64_t kChunksPerBatch = 16;
  cursors_.reserve(index.GetTracks(Stream::kEvents).size());
  RETURN_IF_ERROR(UpdateReservation());
  for (const auto& [rank, tracks] : GroupTracksByRank(index)) {
    for (const TrackEntry* track : tracks)
      cursors_.emplace_back(index, *track, rank, start_state, context_);
  }
  return ChooseBatchEndTimes(
      kChunksPerBatch *
      std::max<uint64_t>(cursors_.size(), index.chunk_capacity()));
}

absl::Status OperationReader::ChooseBatchEndTimes(uint64_t min_event_count) {
  using ChunkEnd = std::pair<Ticks, uint64_t>;  // {time, record count}.
  size_t chunk_count = 0;
  for (const TrackCursor& cursor : cursors_)
    chunk_count += cursor.GetUnreadChunks().size();
  MemoryReservation chunk_ends_reservation = context_.CreateReservation();
  RETURN_IF_ERROR(
      chunk_ends_reservation.Resize(sizeof(ChunkEnd) * chunk_count));
  std::vector<ChunkEnd> chunk_ends;
  chunk_ends.reserve(chunk_count);
  for (const TrackCursor& cursor : cursors_) {
    for (const ChunkEntry& entry : cursor.GetUnreadChunks())
      chunk_ends.emplace_back(entry.prefix_max_time, entry.record_count);
  }
  std::ranges::sort(chunk_ends);
  uint64_t event_count = 0;
  for (const auto& [time, record_count] : chunk_ends) {
    event_count += record_count;
    if (event_count < min_event_count) continue;
    batch_end_times_.push_back(time);
    event_count = 0;
  }
  batch_end_times_.push_back(~Ticks{0});
  return absl::OkStatus();
}

absl::Status OperationReader::UpdateReservation() {
  return reservation_.Resize(GetContainerBytes(cursors_) +
                             GetContainerBytes(batch_end_times_) +
                             GetContainerBytes(batch_operations_));
}

bool OperationReader::IsPast(Ticks time) const {
  return at_end() ||
         std::ranges::all_of(cursors_, [time](const TrackCursor& cursor) {
           return cursor.GetEarliestRemainingTime() > time;
         });
}

absl::StatusOr<std::span<const Operation* const>> OperationReader::Next() {
  const Ticks last = batch_end_times_[batch_index_];
  ++batch_index_;
  RETURN_IF_ERROR(context_.ForEach(
      cursors_.size(), [&](size_t i) { return cursors_[i].ReadBatch(last); }));
  batch_operations_.clear();
  // Only the tracks of the same rank need to be merged.
  ptrdiff_t first = 0;
  for (size_t i = 0; i < cursors_.size(); ++i) {
    const ptrdiff_t middle = std::ssize(batch_operations_);
    if (i > 0 && cursors_[i].rank() != cursors_[i - 1].rank()) first = middle;
    for (const Operation& operation : cursors_[i].batch())
      batch_operations_.push_back(&operation);
    std::ranges::inplace_merge(
        batch_operations_.begin() + first, batch_operations_.begin() + middle,
        batch_operations_.end(), {}, &Operation::monotonic_time);
  }
  RETURN_IF_ERROR(UpdateReservation());
  return batch_operations_;
}

}  // namespace traceq
