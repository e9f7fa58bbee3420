#include "storage/query/mpi/match_start_state.h"

#include <algorithm>
#include <span>

#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/frames/open_frames.h"
#include "storage/query/frames/track_aggregates.h"

namespace traceq {
namespace {

constexpr Kind kReceiveRequest = GetEventKind("irecv_request");
constexpr Kind kRequestCancelled = GetEventKind("request_cancelled");

using Tracks = std::span<const TrackEntry* const>;

bool MayPostReceives(const Index& index, const TrackEntry& track) {
  return index.GetChunks(track).MayContain(kReceiveRequest);
}

// Whether a start state is valid and saves work. It is invalid in a trace with
// cancellations, because the index's counts include cancelled sends. Computing
// it decodes a few chunks per track, or all preceding chunks several times for
// a track with no channel summary.
bool ShouldComputeStartState(const Index& index, Ticks window_start) {
  constexpr int64_t kOverheadChunks = 6;
  if (window_start == 0 || index.GetRecordCount(kRequestCancelled) > 0)
    return false;
  int64_t saved_chunk_count = 0;
  for (const TrackEntry& track : index.GetTracks(Stream::kEvents)) {
    const ChunkRange chunks = index.GetChunks(track);
    const auto preceding_chunk_count = static_cast<int64_t>(
        chunks.FindAfter(window_start - 1).number() - chunks.first_number());
    if (track.HasSummary(Summary::kChannels)) {
      saved_chunk_count += preceding_chunk_count - kOverheadChunks;
    } else {
      saved_chunk_count -= kOverheadChunks * (preceding_chunk_count + 1);
    }
  }
  return saved_chunk_count > 0;
}

class StartStateBuilder {
 public:
  StartStateBuilder(const Index& index, Ticks window_start,
                    QueryContext& context)
      : index_(index),
        window_start_(window_start),
        context_(context),
        unknown_ranks_(FindRanksWithUnknownReceives(index)) {
    start_state_.reservation = context.CreateReservation();
  }

  absl::StatusOr<MatchStartState> Build() {
    const auto tracks_by_rank = GroupTracksByRank(index_);
    const std::vector<std::pair<uint64_t, std::vector<const TrackEntry*>>>
        ranks(tracks_by_rank.begin(), tracks_by_rank.end());
    RETURN_IF_ERROR(context_.ForEach(ranks.size(), [&](size_t i) {
      return AddSends(ranks[i].first, ranks[i].second);
    }));
    RETURN_IF_ERROR(context_.ForEach(ranks.size(), [&](size_t i) {
      return AddNonSends(ranks[i].first, ranks[i].second);
    }));
    const MutexLock lock(mutex_);
    start_state_.send_start_time = window_start_;
    absl::erase_if(start_state_.in_flight_counts,
                   [](const auto& channel) { return channel.second == 0; });
    return std::move(start_state_);
  }

 private:
  // Counts of one rank's operations before a given tick.
  struct OperationCounts {
    ChannelCounts sends;
    ChannelCounts receives;
    // Keyed by communicator.
    absl::flat_hash_map<uint64_t, uint64_t> collectives;
  };

  absl::StatusOr<OperationCounts> CountOperations(uint64_t rank, Tracks tracks,
                                                  Ticks end_time) const {
    OperationCounts counts;
    for (const TrackEntry* track : tracks) {
      ASSIGN_OR_RETURN(const ChannelTable table,
                       CountChannels(index_, *track, end_time, context_));
      for (const auto& [key, aggregate] : table.entries()) {
        if (aggregate.count > 0) AddCount(rank, key, aggregate.count, counts);
      }
    }
    return counts;
  }

  // Ignores messages that cannot be matched.
  void AddCount(uint64_t rank, const ChannelKey& key, uint64_t count,
                OperationCounts& counts) const {
    if (key.action == MpiAction::kCollective) {
      counts.collectives[key.communicator] += count;
      return;
    }
    if (rank == kUndefined) return;
    if (key.action == MpiAction::kSend) {
      if (!unknown_ranks_.contains(key.peer))
        counts.sends[{key.communicator, key.tag, rank, key.peer}] += count;
    } else if (!unknown_ranks_.contains(rank)) {
      counts.receives[{key.communicator, key.tag, key.peer, rank}] += count;
    }
  }

  absl::Status AddSends(uint64_t rank, Tracks tracks) {
    ASSIGN_OR_RETURN(const OperationCounts counts,
                     CountOperations(rank, tracks, window_start_));
    const MutexLock lock(mutex_);
    start_state_.in_flight_counts.insert(counts.sends.begin(),
                                         counts.sends.end());
    return UpdateReservation();
  }

  // Chooses the time from which `rank`'s non-send operations are read. Starts
  // at the enter time of any MPI call that extends into the window, and moves
  // back until every skipped receive has a skipped send. Clock skew can move it
  // far back.
  absl::Status AddNonSends(uint64_t rank, Tracks tracks) {
    Ticks start_time = window_start_;
    for (const TrackEntry* track : tracks) {
      ASSIGN_OR_RETURN(const std::vector<Frame> frames,
                       ReadOpenFramesBefore(index_, *track, window_start_,
                                            CachePolicy::kNoInsert));
      for (const Frame& frame : frames) {
        if (index_.regions().GetParadigm(frame.region) == enums::kParadigmMpi)
          start_time = std::min(start_time, frame.enter_time);
      }
    }
    Ticks backoff_ticks = (window_start_ - index_.extent().first) / 4096 + 1;
    while (true) {
      if (!unknown_ranks_.contains(rank))
        start_time = FindReceivesCompleteTime(tracks, start_time);
      ASSIGN_OR_RETURN(const OperationCounts counts,
                       CountOperations(rank, tracks, start_time));
      const MutexLock lock(mutex_);
      const bool is_skipped = TrySkipOperations(rank, start_time, counts);
      if (is_skipped) return UpdateReservation();
      start_time -= std::min(start_time, backoff_ticks);
      // std::max keeps an overflow from reducing the step.
      backoff_ticks = std::max(backoff_ticks, 8 * backoff_ticks);
    }
  }

  // Returns a tick at or before `time` at which none of the rank's receives is
  // outstanding. The index records this only per track, so the result is 0 if
  // several tracks post receives.
  Ticks FindReceivesCompleteTime(Tracks tracks, Ticks time) const {
    bool has_posting_track = false;
    for (const TrackEntry* track : tracks) {
      if (!MayPostReceives(index_, *track)) continue;
      if (has_posting_track) return 0;
      has_posting_track = true;
      const ChunkRange chunks = index_.GetChunks(*track);
      ChunkIterator chunk = chunks.FindAfter(time);
      if (chunk.number() == chunks.first_number()) return 0;
      chunk.Prev();
      time = chunk->receives_complete_time;
    }
    return time;
  }

  // Records that `rank`'s non-send operations before `start_time` are skipped.
  // Returns false if a channel would have more skipped receives than skipped
  // sends.
  bool TrySkipOperations(uint64_t rank, Ticks start_time,
                         const OperationCounts& counts)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    ChannelCounts& in_flight_counts = start_state_.in_flight_counts;
    for (const auto& [channel, count] : counts.receives) {
      if (in_flight_counts[channel] < count) return false;
    }
    for (const auto& [channel, count] : counts.receives)
      in_flight_counts[channel] -= count;
    for (const auto& [communicator, count] : counts.collectives)
      start_state_.skipped_collective_counts[{communicator, rank}] = count;
    start_state_.non_send_start_times[rank] = start_time;
    return true;
  }

  absl::Status UpdateReservation() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return start_state_.reservation->Resize(
        GetContainerBytes(start_state_.non_send_start_times) +
        GetContainerBytes(start_state_.in_flight_counts) +
        GetContainerBytes(start_state_.skipped_collective_counts));
  }

  const Index& index_;
  const Ticks window_start_;
  QueryContext& context_;
  const absl::flat_hash_set<uint64_t> unknown_ranks_;
  Mutex mutex_;
  MatchStartState start_state_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<MatchStartState> MatchStartState::Compute(
    const Index& index, Ticks window_start, QueryContext& context) {
  if (!ShouldComputeStartState(index, window_start)) return MatchStartState();
  return StartStateBuilder(index, window_start, context).Build();
}

absl::btree_map<uint64_t, std::vector<const TrackEntry*>> GroupTracksByRank(
    const Index& index) {
  absl::btree_map<uint64_t, std::vector<const TrackEntry*>> tracks_by_rank;
  for (const TrackEntry& track : index.GetTracks(Stream::kEvents)) {
    tracks_by_rank[index.ranks().GetWorldRank(track.location)].push_back(
        &track);
  }
  return tracks_by_rank;
}

absl::flat_hash_set<uint64_t> FindRanksWithUnknownReceives(const Index& index) {
  absl::flat_hash_set<uint64_t> ranks;
  if (index.GetRecordCount(kinds::kIrecv) > 0 ||
      index.GetRecordCount(kReceiveRequest) <=
          index.GetRecordCount(kRequestCancelled))
    return ranks;
  for (const TrackEntry& track : index.GetTracks(Stream::kEvents)) {
    if (MayPostReceives(index, track))
      ranks.insert(index.ranks().GetWorldRank(track.location));
  }
  return ranks;
}

}  // namespace traceq
