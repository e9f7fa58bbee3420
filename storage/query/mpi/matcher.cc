#include "storage/query/mpi/matcher.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/query/core/container_bytes.h"

namespace traceq {
namespace {

// The limit on operations blocked by open requests, over all locations.
constexpr size_t kMaxBufferedOperations = 500'000;

}  // namespace

Matcher::Matcher(const Index& index, ChannelCounts skipped_send_counts,
                 MessageCallback on_message)
    : on_message_(std::move(on_message)),
      unknown_ranks_(FindRanksWithUnknownReceives(index)),
      has_cancellations_(
          index.GetRecordCount(GetEventKind("request_cancelled")) > 0),
      max_buffered_count_(std::max<size_t>(
          8, kMaxBufferedOperations / (index.locations().size() + 1))),
      skipped_send_counts_(std::move(skipped_send_counts)) {}

uint64_t Matcher::EstimateMemoryBytes() const {
  // An empty std::deque allocates one block and an array of block pointers.
  constexpr uint64_t kEmptyDequeBytes = 512 + 64;
  constexpr uint64_t kMinAllocationBytes = 32;
  uint64_t bytes = GetContainerBytes(channels_) +
                   sizeof(Operation) * channel_capacity_ +
                   queues_by_rank_.size() * sizeof(RankQueues);
  for (const auto& [rank, queues] : queues_by_rank_) {
    for (const PostingQueue* queue : {&queues.sends, &queues.receives}) {
      bytes += kEmptyDequeBytes +
               sizeof(PostingQueue::Entry) * queue->entries.size() +
               GetContainerBytes(queue->open_requests) +
               kMinAllocationBytes * queue->open_requests.size() +
               GetContainerBytes(queue->abandoned_requests);
    }
  }
  return bytes;
}

void Matcher::Add(const Operation& operation) {
  const MpiAction action = operation.action;
  if (action == MpiAction::kCollective) return;
  const bool is_send = action == MpiAction::kSend;
  const bool is_message = is_send || action == MpiAction::kReceive;
  const bool has_unknown_receiver =
      unknown_ranks_.contains(is_send ? operation.peer : operation.rank);
  if (is_message && (has_unknown_receiver || operation.peer == kUndefined ||
                     operation.rank == kUndefined)) {
    ReportUnmatched(operation, MatchStatus::kUnknown);
    return;
  }
  if (has_unknown_receiver && action == MpiAction::kPostReceive) return;

  RankQueues& queues = queues_by_rank_[operation.rank];
  if (is_send) {
    const bool may_be_cancelled =
        has_cancellations_ && operation.request != kUndefined;
    PostOperation(queues.sends, operation, /*is_open=*/may_be_cancelled);
  } else if (action == MpiAction::kPostReceive) {
    PostOperation(queues.receives, operation, /*is_open=*/true);
  } else if (action == MpiAction::kReceive) {
    AddReceive(queues.receives, operation);
  } else {
    AddRequestEnd(queues, operation);
  }
  ReleaseEntries(queues.sends, max_buffered_count_);
  ReleaseEntries(queues.receives, max_buffered_count_);
}

void Matcher::AddReceive(PostingQueue& receives, const Operation& receive) {
  PostingQueue::Entry* posted = CloseRequest(receives, receive);
  if (posted == nullptr) {
    PostOperation(receives, receive, /*is_open=*/false);
  } else {
    *posted = {receive, PostingQueue::State::kReady};
  }
}

void Matcher::AddRequestEnd(RankQueues& queues, const Operation& operation) {
  using State = PostingQueue::State;
  const bool is_cancellation = operation.action == MpiAction::kCancel;
  PostingQueue::Entry* entry = CloseRequest(queues.sends, operation);
  if (entry == nullptr && is_cancellation)
    entry = CloseRequest(queues.receives, operation);
  if (entry != nullptr)
    entry->state = is_cancellation ? State::kDropped : State::kReady;
}

void Matcher::PostOperation(PostingQueue& queue, const Operation& operation,
                            bool is_open) {
  using State = PostingQueue::State;
  if (is_open) {
    const uint64_t sequence_number =
        queue.released_count + queue.entries.size();
    queue.open_requests[operation.request].push_back(sequence_number);
    queue.entries.push_back({operation, State::kOpen});
  } else if (queue.entries.empty()) {
    MatchOrEnqueue(operation);
  } else {
    queue.entries.push_back({operation, State::kReady});
  }
}

Matcher::PostingQueue::Entry* Matcher::CloseRequest(
    PostingQueue& queue, const Operation& operation) {
  const auto found = queue.open_requests.find(operation.request);
  if (found == queue.open_requests.end()) {
    if (queue.abandoned_requests.erase(operation.request) > 0) {
      ++late_completion_count_;
      --incomplete_request_count_;
    }
    return nullptr;
  }
  // Request ids are reused after completion and may be per thread, so this
  // prefers the latest entry from the same location.
  std::vector<uint64_t>& sequence_numbers = found->second;
  const auto get_entry = [&](uint64_t sequence_number) -> PostingQueue::Entry& {
    return queue.entries[sequence_number - queue.released_count];
  };
  auto selected = std::ranges::find_last_if(
                      sequence_numbers,
                      [&](uint64_t sequence_number) {
                        return get_entry(sequence_number).operation.location ==
                               operation.location;
                      })
                      .begin();
  if (selected == sequence_numbers.end()) --selected;
  PostingQueue::Entry& entry = get_entry(*selected);
  sequence_numbers.erase(selected);
  if (sequence_numbers.empty()) queue.open_requests.erase(found);
  return &entry;
}

void Matcher::ReleaseEntries(PostingQueue& queue, size_t max_buffered_count) {
  using State = PostingQueue::State;
  while (!queue.entries.empty()) {
    const auto& [operation, state] = queue.entries.front();
    if (state == State::kOpen) {
      if (queue.entries.size() <= max_buffered_count) return;
      AbandonRequest(queue, operation.request);
    }
    if (operation.action == MpiAction::kPostReceive) {
      // A receive that did not complete has no channel.
    } else if (state == State::kDropped) {
      ReportUnmatched(operation, MatchStatus::kCancelled);
    } else {
      MatchOrEnqueue(operation);
    }
    queue.entries.pop_front();
    ++queue.released_count;
  }
}

void Matcher::AbandonRequest(PostingQueue& queue, uint64_t request) {
  const auto found = queue.open_requests.find(request);
  std::vector<uint64_t>& sequence_numbers = found->second;
  sequence_numbers.erase(sequence_numbers.begin());
  if (sequence_numbers.empty()) queue.open_requests.erase(found);
  if (queue.abandoned_requests.size() < max_buffered_count_)
    queue.abandoned_requests.insert(request);
  ++incomplete_request_count_;
}

void Matcher::MatchOrEnqueue(const Operation& operation) {
  const bool is_send = operation.action == MpiAction::kSend;
  const Channel channel = {
      .communicator = operation.communicator,
      .tag = operation.tag,
      .sender = is_send ? operation.rank : operation.peer,
      .receiver = is_send ? operation.peer : operation.rank};
  if (!is_send && TryMatchSkippedSend(channel, operation)) return;
  const auto found = channels_.try_emplace(channel).first;
  auto& [operations, head] = found->second;
  if (operations.empty() || operations[head].action == operation.action) {
    channel_capacity_ -= operations.capacity();
    operations.push_back(operation);
    channel_capacity_ += operations.capacity();
    return;
  }
  const Operation& send = is_send ? operation : operations[head];
  const Operation& receive = is_send ? operations[head] : operation;
  on_message_(&send, &receive,
              receive.time < send.time ? MatchStatus::kReceivedBeforeSent
                                       : MatchStatus::kMatched);
  ++head;
  if (head == operations.size()) {
    channel_capacity_ -= operations.capacity();
    channels_.erase(found);
  } else if (2 * head > operations.size()) {
    operations.erase(operations.begin(),
                     operations.begin() + static_cast<ptrdiff_t>(head));
    head = 0;
  }
}

bool Matcher::TryMatchSkippedSend(const Channel& channel,
                                  const Operation& receive) {
  if (skipped_send_counts_.empty()) return false;
  const auto found = skipped_send_counts_.find(channel);
  if (found == skipped_send_counts_.end()) return false;
  --found->second;
  if (found->second == 0) skipped_send_counts_.erase(found);
  const Operation send = {.rank = channel.sender};
  on_message_(&send, &receive, MatchStatus::kMatched);
  return true;
}

void Matcher::ReportUnmatched(const Operation& operation, MatchStatus status) {
  if (operation.action == MpiAction::kSend) {
    on_message_(&operation, nullptr, status);
  } else {
    on_message_(nullptr, &operation, status);
  }
}

bool Matcher::HasPendingIn(TimeRange range) const {
  const auto overlaps_range = [range](const Operation& operation) {
    return range.Overlaps({std::min(operation.enter_time, operation.time),
                           std::max(operation.leave_time, operation.time)});
  };
  for (const auto& [rank, queues] : queues_by_rank_) {
    for (const PostingQueue* queue : {&queues.sends, &queues.receives}) {
      if (std::ranges::any_of(queue->entries, overlaps_range,
                              &PostingQueue::Entry::operation))
        return true;
    }
  }
  for (const auto& [channel, queue] : channels_) {
    if (std::ranges::any_of(queue.GetUnmatched(), overlaps_range)) return true;
  }
  return false;
}

void Matcher::Finish(std::vector<std::string>& notes) {
  for (auto& [rank, queues] : queues_by_rank_) {
    ReleaseEntries(queues.sends, 0);
    ReleaseEntries(queues.receives, 0);
  }
  for (auto& [channel, queue] : channels_) {
    for (const Operation& operation : queue.GetUnmatched()) {
      ReportUnmatched(operation, operation.action == MpiAction::kSend
                                     ? MatchStatus::kNeverReceived
                                     : MatchStatus::kNeverSent);
    }
    queue = {};  // Frees memory as the callback's rows grow.
  }
  channels_ = decltype(channels_)();
  channel_capacity_ = 0;
  if (incomplete_request_count_ > 0) {
    notes.push_back(absl::StrCat(incomplete_request_count_,
                                 " requests in the trace never completed"));
  }
  if (late_completion_count_ > 0) {
    notes.push_back(absl::StrCat(
        late_completion_count_, " requests stayed open for more than ",
        max_buffered_count_,
        " later operations, and were matched in completion order"));
  }
}

}  // namespace traceq
