#include "storage/query/mpi/messages.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/mpi/matcher.h"

namespace traceq {
namespace {

constexpr ResultSchema kMessageSchema = MakeResultSchema(
    "message", {columns::Time("send_time"), columns::Time("receive_time"),
                columns::Rank("sender"), columns::Rank("receiver"),
                columns::Reference("communicator", Type::kComm),
                columns::Unsigned32("tag"), columns::Unsigned("bytes"),
                columns::Enum("status", enums::kMatchStatus),
                columns::OptionalUnsigned("send_location"),
                columns::OptionalUnsigned("receive_location")});

// A result row. The order of the members is the sort order within a batch.
struct Message {
  auto operator<=>(const Message&) const = default;

  Ticks send_time = kUndefined;
  Ticks receive_time = kUndefined;
  uint64_t sender;
  uint64_t receiver;
  uint64_t communicator;
  uint64_t tag;
  uint64_t bytes;
  MatchStatus status;
  LocationId send_location = kUndefined;
  LocationId receive_location = kUndefined;
};

// Computes one batch of result rows from each OperationReader batch.
class MessageScanner {
 public:
  MessageScanner(const Index& index, Selection selection, bool only_unmatched,
                 QueryContext& context)
      : index_(index),
        selection_(std::move(selection)),
        only_unmatched_(only_unmatched),
        context_(context),
        reader_(context),
        reservation_(context.CreateReservation()) {}

  // A resumed query matches the batches before `batch` again, and discards
  // their rows.
  absl::Status ComputeBatch(uint64_t batch, Rows& rows) {
    if (!matcher_) RETURN_IF_ERROR(Open());
    rows.is_last = false;
    while (batch_count_ <= batch && !rows.is_last) {
      RETURN_IF_ERROR(MatchNextBatch(rows.notes));
      rows.is_last = IsWindowComplete();
    }
    AppendRows(rows.records);
    if (rows.is_last && !matcher_->unknown_ranks().empty())
      rows.notes.emplace_back(kUnknownReceivesNote);
    return absl::OkStatus();
  }

 private:
  absl::Status Open() {
    ASSIGN_OR_RETURN(
        start_state_,
        MatchStartState::Compute(index_, selection_.range.first, context_));
    matcher_.emplace(
        index_, std::move(start_state_.in_flight_counts),
        [this](const Operation* send, const Operation* receive,
               MatchStatus status) { AddMessage(send, receive, status); });
    return reader_.Open(index_, start_state_);
  }

  absl::Status MatchNextBatch(std::vector<std::string>& notes) {
    messages_.clear();
    ASSIGN_OR_RETURN(const auto operations, reader_.Next());
    ++batch_count_;
    for (const Operation* operation : operations) matcher_->Add(*operation);
    if (reader_.at_end()) matcher_->Finish(notes);
    return reservation_.Resize(matcher_->EstimateMemoryBytes() +
                               GetContainerBytes(messages_));
  }

  bool IsWindowComplete() const {
    if (reader_.at_end()) return true;
    return reader_.IsPast(selection_.range.last) &&
           !matcher_->HasPendingIn(selection_.range);
  }

  void AddMessage(const Operation* send, const Operation* receive,
                  MatchStatus status) {
    const Operation& operation = send != nullptr ? *send : *receive;
    if (!selection_.range.Contains(operation.time)) return;
    if (only_unmatched_ && send != nullptr && receive != nullptr) return;
    const bool is_selected =
        selection_.ContainsLocation(operation.location) ||
        (receive != nullptr && selection_.ContainsLocation(receive->location));
    if (!is_selected) return;
    Message& message = messages_.emplace_back(
        Message{.sender = send != nullptr ? operation.rank : operation.peer,
                .receiver = send != nullptr ? operation.peer : operation.rank,
                .communicator = operation.communicator,
                .tag = operation.tag,
                .bytes = operation.bytes,
                .status = status});
    if (send != nullptr) {
      message.send_time = send->time;
      message.send_location = send->location;
    }
    if (receive != nullptr) {
      message.receive_time = receive->time;
      message.receive_location = receive->location;
    }
  }

  void AppendRows(RecordBatch& records) {
    std::ranges::sort(messages_);
    RowBuilder<kMessageSchema> builder(records);
    for (const Message& message : messages_) {
      builder.Append(
          Cell<"send_time">(message.send_time),
          Cell<"receive_time">(message.receive_time),
          Cell<"sender">(message.sender), Cell<"receiver">(message.receiver),
          Cell<"communicator">(message.communicator), Cell<"tag">(message.tag),
          Cell<"bytes">(message.bytes), Cell<"status">(message.status),
          Cell<"send_location">(message.send_location),
          Cell<"receive_location">(message.receive_location));
    }
  }

  const Index& index_;
  const Selection selection_;
  const bool only_unmatched_;
  QueryContext& context_;
  // Its reservation also covers the counts that `matcher_` takes from it.
  MatchStartState start_state_;
  std::optional<Matcher> matcher_;
  OperationReader reader_;
  uint64_t batch_count_ = 0;
  std::vector<Message> messages_;  // Of the current batch.
  MemoryReservation reservation_;  // Covers `matcher_` and `messages_`.
};

}  // namespace

QueryResult QueryMessages(const Index& index, const Selection& selection,
                          bool only_unmatched, Position start,
                          QueryContext& context) {
  context.AddExpectedChunks(
      index, Selection().GetTracks(index, Stream::kEvents), selection.range);
  return CreateBatchedScanResult(kMessageSchema, context, start,
                                 [scanner = std::make_unique<MessageScanner>(
                                      index, selection, only_unmatched,
                                      context)](uint64_t batch, Rows& rows) {
                                   return scanner->ComputeBatch(batch, rows);
                                 });
}

}  // namespace traceq
