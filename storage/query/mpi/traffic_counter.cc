#include "storage/query/mpi/traffic_counter.h"

#include <optional>
#include <utility>

#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/frames/track_aggregates.h"

namespace traceq {

TrafficCounter::TrafficCounter(const Index& index, const Selection& selection,
                               Grouping grouping, QueryContext& context)
    : index_(index),
      range_(selection.range),
      by_node_(grouping == Grouping::kNode),
      context_(context),
      senders_(GroupLocations(index, selection, grouping)) {
  context.AddExpectedChunks(index, selection.GetTracks(index, Stream::kEvents),
                            range_);
  if (!by_node_) return;
  for (const LocationId location : index.locations()) {
    const uint64_t rank = index.ranks().GetWorldRank(location);
    if (rank != kUndefined)
      node_by_rank_.try_emplace(rank, FindSystemNode(index, location));
  }
}

uint64_t TrafficCounter::GetSenderId(size_t sender_index) const {
  const LocationGroup& sender = senders_[sender_index];
  return by_node_ ? sender.node : sender.rank;
}

template <typename Key, typename GetKey>
absl::StatusOr<Traffic<Key>> TrafficCounter::CountByKey(size_t sender_index,
                                                        GetKey get_key) const {
  // A node of a B-tree is at least half full.
  constexpr uint64_t kBytesPerKey = 2 * (sizeof(Key) + sizeof(CountAggregate));
  const std::vector<const TrackEntry*>& tracks = senders_[sender_index].tracks;
  Mutex mutex;
  Traffic<Key> traffic = {.totals = {},
                          .reservation = context_.CreateReservation()};
  const auto add_track = [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(
        const CountTable counts,
        AggregateTrack<CountTable>(index_, *tracks[i], range_, context_));
    const MutexLock lock(mutex);
    for (const auto& [count_key, aggregate] : counts.entries()) {
      if (aggregate.count == 0) continue;
      const std::optional<Key> key = get_key(count_key);
      if (key) traffic.totals[*key] += aggregate;
    }
    return traffic.reservation.Resize(kBytesPerKey * traffic.totals.size());
  };
  RETURN_IF_ERROR(context_.ForEach(tracks.size(), add_track));
  return traffic;
}

absl::StatusOr<Traffic<uint64_t>> TrafficCounter::CountByReceiver(
    size_t sender_index) const {
  return CountByKey<uint64_t>(
      sender_index, [this](CountKey key) -> std::optional<uint64_t> {
        if (key.type() != CountType::kReceiver) return std::nullopt;
        if (!by_node_) return key.receiver_rank();
        const auto node = node_by_rank_.find(key.receiver_rank());
        return node == node_by_rank_.end() ? kUndefined : node->second;
      });
}

absl::StatusOr<Traffic<uint64_t>> TrafficCounter::CountBySize(
    size_t sender_index) const {
  return CountByKey<uint64_t>(sender_index,
                              [](CountKey key) -> std::optional<uint64_t> {
                                if (key.type() != CountType::kMessageSize)
                                  return std::nullopt;
                                return key.size_bit_width();
                              });
}

absl::StatusOr<Traffic<std::string>> TrafficCounter::CountByOperation(
    size_t sender_index) const {
  return CountByKey<std::string>(
      sender_index, [this](CountKey key) -> std::optional<std::string> {
        if (key.type() == CountType::kOperation)
          return enums::GetValueName(enums::kCollective, key.operation());
        if (key.type() != CountType::kCollective) return std::nullopt;
        return index_.definitions()
            .GetName(Type::kCollective, key.collective())
            .substr(0, kMaxNameBytes);
      });
}

}  // namespace traceq
