#ifndef STORAGE_QUERY_MPI_MATCHER_H_
#define STORAGE_QUERY_MPI_MATCHER_H_

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "storage/query/mpi/channel.h"
#include "storage/query/mpi/operations.h"

namespace traceq {

// The values match enums::kMatchStatus.
enum class MatchStatus : uint8_t {
  kMatched,
  kReceivedBeforeSent,
  kNeverReceived,
  kNeverSent,
  kCancelled,
  kUnknown
};

// See FindRanksWithUnknownReceives().
inline constexpr absl::string_view kUnknownReceivesNote =
    "the trace's writer records no completions of non-blocking receives, so "
    "the matching and the wait times of the ranks that use them cannot be "
    "known";

// Matches sends with receives in posting order, separately for each combination
// of communicator, sender, receiver and tag.
class Matcher {
 public:
  // Either `send` or `receive` may be null. A send that the MatchStartState
  // skipped has time 0.
  using MessageCallback = std::move_only_function<void(
      const Operation* send, const Operation* receive, MatchStatus)>;

  // `skipped_send_counts` is MatchStartState::in_flight_counts.
  Matcher(const Index& index, ChannelCounts skipped_send_counts,
          MessageCallback on_message);

  const absl::flat_hash_set<uint64_t>& unknown_ranks() const {
    return unknown_ranks_;
  }
  // The memory of the queues of pending operations.
  uint64_t EstimateMemoryBytes() const;
  // Whether any pending operation's call overlaps `range`.
  bool HasPendingIn(TimeRange range) const;

  // Each rank's operations must be added in order, beginning at the start times
  // of the MatchStartState.
  void Add(const Operation& operation);
  // Reports all remaining operations as unmatched, and appends warnings about
  // incomplete requests to `notes`.
  void Finish(std::vector<std::string>& notes);

 private:
  // One rank's sends or receives, in posting order. An open request blocks the
  // entries after it, because it may still precede them on a channel or be
  // cancelled.
  struct PostingQueue {
    enum class State : uint8_t { kOpen, kReady, kDropped };
    struct Entry {
      Operation operation;
      State state;
    };

    std::deque<Entry> entries;
    // Also the sequence number of entries.front().
    uint64_t released_count = 0;
    // Sequence numbers of the open entries, keyed by request id.
    absl::flat_hash_map<uint64_t, std::vector<uint64_t>> open_requests;
    // Requests that blocked too many entries.
    absl::flat_hash_set<uint64_t> abandoned_requests;
  };
  struct RankQueues {
    PostingQueue sends;
    PostingQueue receives;
  };
  // A channel's unmatched operations, starting at index `head`: either all
  // sends or all receives.
  struct ChannelQueue {
    std::span<const Operation> GetUnmatched() const {
      return std::span(operations).subspan(head);
    }

    std::vector<Operation> operations;
    size_t head = 0;
  };

  void AddReceive(PostingQueue& receives, const Operation& receive);
  // Applies the completion of a send, or the cancellation of any request.
  void AddRequestEnd(RankQueues& queues, const Operation& operation);
  void PostOperation(PostingQueue& queue, const Operation& operation,
                     bool is_open);
  // Returns the open entry that `operation` completes or cancels, or null.
  PostingQueue::Entry* CloseRequest(PostingQueue& queue,
                                    const Operation& operation);
  // Pops entries up to the first open one and matches them. Abandons an open
  // entry while `queue` has more than `max_buffered_count` entries.
  void ReleaseEntries(PostingQueue& queue, size_t max_buffered_count);
  // Stops tracking `request`, whose entry is the first in `queue`.
  void AbandonRequest(PostingQueue& queue, uint64_t request);
  void MatchOrEnqueue(const Operation& operation);
  // Matches `receive` with a send that the start state skipped, if one remains.
  bool TryMatchSkippedSend(const Channel& channel, const Operation& receive);
  void ReportUnmatched(const Operation& operation, MatchStatus status);

  MessageCallback on_message_;
  const absl::flat_hash_set<uint64_t> unknown_ranks_;
  const bool has_cancellations_;
  const size_t max_buffered_count_;
  absl::node_hash_map<uint64_t, RankQueues> queues_by_rank_;
  ChannelCounts skipped_send_counts_;
  absl::flat_hash_map<Channel, ChannelQueue> channels_;
  size_t channel_capacity_ = 0;  // The sum over all of `channels_`.
  uint64_t late_completion_count_ = 0;
  uint64_t incomplete_request_count_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_MPI_MATCHER_H_
