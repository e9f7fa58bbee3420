#include "storage/query/mpi/waits.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/groups.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/mpi/collective_matcher.h"
#include "storage/query/mpi/matcher.h"

namespace traceq {
namespace {

constexpr ResultSchema kWaitSchema = MakeResultSchema(
    "wait",
    {columns::Enum("wait", enums::kWaitKind), columns::Rank("waiter"),
     columns::Rank("cause"), columns::Reference("region", Type::kRegion),
     columns::OptionalUnsigned("count"), columns::Duration("ticks"),
     columns::Duration("longest_ticks"), columns::Time("longest_at")});

constexpr size_t kMaxWaitRows = 2'000'000;

// The values match enums::kWaitKind.
enum class WaitKind : uint64_t { kLateSender, kInCollective };

struct WaitKey {
  auto operator<=>(const WaitKey&) const = default;

  template <typename HashState>
  friend HashState AbslHashValue(HashState state, const WaitKey& key) {
    return HashState::combine(std::move(state), key.kind, key.waiter, key.cause,
                              key.region);
  }

  WaitKind kind;
  uint64_t waiter;  // World rank.
  uint64_t cause;   // World rank.
  RegionId region;
};

struct WaitTotal {
  uint64_t count = 0;
  Ticks ticks = 0;
  Ticks max_ticks = 0;
  Ticks max_start_time = kUndefined;
};

using WaitTotals = absl::flat_hash_map<WaitKey, WaitTotal>;

// The rank that entered its call last. Ties go to the lowest rank.
struct LastArrival {
  void Add(const Operation& operation) {
    if (std::tie(operation.enter_time, rank) >
        std::tie(enter_time, operation.rank)) {
      enter_time = operation.enter_time;
      rank = operation.rank;
    }
  }

  Ticks enter_time = 0;
  uint64_t rank = kUndefined;
};

// Matches messages and collectives, and accumulates the wait times.
class WaitAnalyzer {
 public:
  WaitAnalyzer(const Index& index, const Selection& selection,
               MatchStartState start_state, QueryContext& context)
      : index_(index),
        selection_(selection),
        context_(context),
        start_state_(std::move(start_state)),
        matcher_(index, std::move(start_state_.in_flight_counts),
                 [this](const Operation* send, const Operation* receive,
                        MatchStatus /*status*/) {
                   if (receive != nullptr) AddReceive(send, *receive);
                 }),
        collective_matcher_(index, start_state_,
                            [this](std::span<const Operation> arrivals,
                                   const CollectiveMatcher::Members& members) {
                              RecordCollectiveWaits(arrivals, members);
                            }),
        reservation_(context.CreateReservation()) {}

  absl::Status Compute(Rows& rows) {
    RETURN_IF_ERROR(MatchOperations(rows.notes));
    for (const auto& [key, call] : open_calls_)
      RecordWait(WaitKind::kLateSender, call.receive, call.last_arrival);
    AddUnknownWaits();
    AppendNotes(rows.notes);
    return AppendRows(rows.records);
  }

 private:
  // A call that receives several messages has one wait, for the last sender.
  struct ReceiveCall {
    Operation receive;
    LastArrival last_arrival = {};
    uint32_t receive_count = 0;
  };

  absl::Status MatchOperations(std::vector<std::string>& notes) {
    OperationReader reader(context_);
    RETURN_IF_ERROR(reader.Open(index_, start_state_));
    do {
      ASSIGN_OR_RETURN(const auto operations, reader.Next());
      for (const Operation* operation : operations) AddOperation(*operation);
      if (totals_.size() > kMaxWaitRows)
        return CreateLimitError(kMaxWaitRows, "rows");
      RETURN_IF_ERROR(UpdateReservation());
    } while (!reader.at_end() && !IsWindowComplete(reader));
    if (reader.at_end()) matcher_.Finish(notes);
    return absl::OkStatus();
  }

  bool IsWindowComplete(const OperationReader& reader) const {
    return reader.IsPast(selection_.range.last) &&
           !matcher_.HasPendingIn(selection_.range) &&
           CountPendingArrivals() == 0;
  }

  absl::Status UpdateReservation() {
    return reservation_.Resize(matcher_.EstimateMemoryBytes() +
                               collective_matcher_.EstimateMemoryBytes() +
                               GetContainerBytes(open_calls_) +
                               GetContainerBytes(totals_));
  }

  bool IsSelected(const Operation& operation) const {
    return selection_.range.Overlaps(
               {operation.enter_time, operation.leave_time}) &&
           selection_.ContainsLocation(operation.location);
  }

  // Counts the selected calls in the window whose collectives still lack a
  // member.
  uint64_t CountPendingArrivals() const {
    return collective_matcher_.CountPendingArrivals(
        [this](const Operation& arrival) { return IsSelected(arrival); });
  }

  void AddOperation(const Operation& operation) {
    if (operation.action != MpiAction::kCollective) {
      matcher_.Add(operation);
      return;
    }
    const bool is_member = collective_matcher_.Add(operation);
    if (is_member || !IsSelected(operation)) return;
    if (!index_.ranks()
             .GetPeerGroup(operation.communicator, operation.location)
             .is_self)
      ++unknown_wait_count_;
  }

  // Adds the time from `waiter`'s enter until `cause` arrives, limited to
  // `waiter`'s call and clipped to the window.
  void RecordWait(WaitKind kind, const Operation& waiter, LastArrival cause) {
    const Ticks wait_end = std::min(cause.enter_time, waiter.leave_time);
    if (wait_end <= waiter.enter_time || !waiter.has_call() ||
        !selection_.ContainsLocation(waiter.location))
      return;
    const TimeRange clipped =
        selection_.range.Intersect({waiter.enter_time, wait_end - 1});
    if (clipped.empty()) return;
    const Ticks ticks = clipped.last - clipped.first + 1;
    WaitTotal& total = totals_[{kind, waiter.rank, cause.rank, waiter.region}];
    if (clipped.first == waiter.enter_time) ++total.count;
    total.ticks = SaturatingAdd(total.ticks, ticks);
    // Of equally long waits, keeps the earliest.
    if (std::tie(ticks, total.max_start_time) >
        std::tie(total.max_ticks, clipped.first)) {
      total.max_ticks = ticks;
      total.max_start_time = clipped.first;
    }
  }

  void AddReceive(const Operation* send, const Operation& receive) {
    if (!IsSelected(receive) || matcher_.unknown_ranks().contains(receive.rank))
      return;
    if (send == nullptr || !receive.has_call()) ++unknown_wait_count_;
    if (receive.call_receive_count <= 1) {
      LastArrival last_arrival;
      if (send != nullptr) last_arrival.Add(*send);
      RecordWait(WaitKind::kLateSender, receive, last_arrival);
      return;
    }
    const std::pair call_key(receive.location, receive.call_id);
    const auto found =
        open_calls_.try_emplace(call_key, ReceiveCall{receive}).first;
    ReceiveCall& call = found->second;
    if (send != nullptr) call.last_arrival.Add(*send);
    ++call.receive_count;
    if (call.receive_count < receive.call_receive_count) return;
    RecordWait(WaitKind::kLateSender, receive, call.last_arrival);
    open_calls_.erase(found);
  }

  void RecordCollectiveWaits(std::span<const Operation> arrivals,
                             const CollectiveMatcher::Members& members) {
    using enum Operation::CollectivePattern;
    LastArrival last_overall;
    for (const Operation& arrival : arrivals) last_overall.Add(arrival);
    LastArrival last_in_prefix;
    for (const Operation& arrival : arrivals) {
      last_in_prefix.Add(arrival);
      const bool is_rooted =
          arrival.pattern == kOneToAll || arrival.pattern == kAllToOne;
      const auto root = is_rooted ? members.find(arrival.peer) : members.end();
      const bool has_root = root != members.end();
      if (IsSelected(arrival) &&
          (!arrival.has_call() || (is_rooted && !has_root)))
        ++unknown_wait_count_;
      if (arrival.pattern == kAllToAll ||
          (arrival.pattern == kAllToOne && arrival.peer == arrival.rank)) {
        RecordWait(WaitKind::kInCollective, arrival, last_overall);
      } else if (arrival.pattern == kPrefix) {
        RecordWait(WaitKind::kInCollective, arrival, last_in_prefix);
      } else if (arrival.pattern == kOneToAll && has_root) {
        const Ticks root_enter_time =
            arrivals[root->second.local_rank].enter_time;
        RecordWait(WaitKind::kInCollective, arrival,
                   {root_enter_time, arrival.peer});
      }
    }
  }

  // Adds a row without values for each selected rank whose receives cannot be
  // matched.
  void AddUnknownWaits() {
    if (matcher_.unknown_ranks().empty()) return;
    for (const LocationGroup& group :
         GroupLocations(index_, selection_, Grouping::kRank)) {
      if (!matcher_.unknown_ranks().contains(group.rank)) continue;
      const WaitKey key = {WaitKind::kLateSender, group.rank, kUndefined,
                           kUndefined};
      totals_[key] = {kUndefined, kUndefined, kUndefined, kUndefined};
    }
  }

  absl::Status AppendRows(RecordBatch& records) {
    using Entry = WaitTotals::value_type;
    RETURN_IF_ERROR(UpdateReservation());
    RETURN_IF_ERROR(reservation_.Grow(sizeof(const Entry*) * totals_.size()));
    std::vector<const Entry*> entries;
    entries.reserve(totals_.size());
    for (const Entry& entry : totals_) entries.push_back(&entry);
    std::ranges::sort(entries, [](const Entry* a, const Entry* b) {
      return std::tie(b->second.ticks, a->first) <
             std::tie(a->second.ticks, b->first);
    });
    RowBuilder<kWaitSchema> builder(records);
    for (const Entry* entry : entries) {
      const auto& [key, total] = *entry;
      builder.Append(Cell<"wait">(key.kind), Cell<"waiter">(key.waiter),
                     Cell<"cause">(key.cause), Cell<"region">(key.region),
                     Cell<"count">(total.count), Cell<"ticks">(total.ticks),
                     Cell<"longest_ticks">(total.max_ticks),
                     Cell<"longest_at">(total.max_start_time));
    }
    return absl::OkStatus();
  }

  void AppendNotes(std::vector<std::string>& notes) const {
    if (!matcher_.unknown_ranks().empty())
      notes.emplace_back(kUnknownReceivesNote);
    const uint64_t unknown_count = unknown_wait_count_ + CountPendingArrivals();
    if (unknown_count > 0) {
      notes.push_back(absl::StrCat(
          "the wait time of ", unknown_count,
          " receives and collectives cannot be known: the trace "
          "lacks their matching operations or enclosing MPI calls"));
    }
    if (index_.GetRecordCount(GetEventKind("icollective_complete")) > 0) {
      notes.emplace_back(
          "wait time in non-blocking collectives is not counted");
    }
    const uint64_t collective_count =
        index_.GetRecordCount(GetEventKind("collective_end")) +
        index_.GetRecordCount(GetEventKind("collective")) +
        index_.GetRecordCount(GetEventKind("collective_start"));
    if (collective_count == 0) {
      notes.emplace_back(
          "the trace has no records of collectives, so the wait time in them "
          "cannot be known");
    }
  }

  const Index& index_;
  const Selection& selection_;
  QueryContext& context_;
  // Its reservation also covers the counts that `matcher_` takes from it.
  MatchStartState start_state_;
  Matcher matcher_;
  CollectiveMatcher collective_matcher_;
  // Keyed by {location, call id}.
  absl::flat_hash_map<std::pair<LocationId, uint32_t>, ReceiveCall> open_calls_;
  uint64_t unknown_wait_count_ = 0;
  WaitTotals totals_;
  MemoryReservation reservation_;
};

}  // namespace

QueryResult QueryWaits(const Index& index, const Selection& selection,
                       Position start, QueryContext& context) {
  context.AddExpectedChunks(
      index, Selection().GetTracks(index, Stream::kEvents), selection.range);
  return CreateBatchedScanResult(
      kWaitSchema, context, start,
      [&index, &context, selection](uint64_t /*batch*/, Rows& rows) {
        ASSIGN_OR_RETURN(
            MatchStartState start_state,
            MatchStartState::Compute(index, selection.range.first, context));
        return WaitAnalyzer(index, selection, std::move(start_state), context)
            .Compute(rows);
      });
}

}  // namespace traceq
