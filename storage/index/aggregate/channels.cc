#include "storage/index/aggregate/channels.h"

#include <span>

#include "storage/base/direct_mapped_cache.h"
#include "storage/model/mpi_actions.h"

namespace traceq {
namespace {

constexpr Kind kIrecvRequest = GetEventKind("irecv_request");

// Finds the slots of keys that all have the same action.
class ChannelSlotCache {
 public:
  explicit ChannelSlotCache(ChannelTable& channels) : channels_(channels) {}

  ChannelSlot FindOrAddSlot(const ChannelKey& key) {
    // The cache key has 32 bits each for the tag and the peer.
    if ((key.tag | key.peer) >> 32 != 0) [[unlikely]] {
      return channels_.FindOrAddSlot(key);
    }
    return cache_.Get(key.tag << 32 | key.peer, key.communicator,
                      [this, key] { return channels_.FindOrAddSlot(key); });
  }

 private:
  ChannelTable& channels_;
  DirectMappedCache<ChannelSlot, 6> cache_;
};

void CountMessages(const Table& table, ChannelTable& channels) {
  const MpiKind& kind = kMpiKinds[table.kind];
  const std::span<const uint64_t> communicators =
      table.columns[kind.communicator_field];
  const uint64_t* tags = table.columns[kind.tag_field].data();
  const uint64_t* peers = table.columns[kind.peer_field].data();
  ChannelSlotCache slot_cache(channels);
  for (size_t row = 0; row < communicators.size(); ++row) {
    if (peers[row] == kUndefined) continue;
    const ChannelSlot slot = slot_cache.FindOrAddSlot(
        {kind.action, communicators[row], tags[row], peers[row]});
    ++channels[slot].count;
  }
}

void CountCollectives(const Table& table, ChannelTable& channels) {
  ChannelSlotCache slot_cache(channels);
  for (const uint64_t communicator :
       table.columns[kMpiKinds[table.kind].communicator_field]) {
    const ChannelSlot slot = slot_cache.FindOrAddSlot(
        {.action = MpiAction::kCollective, .communicator = communicator});
    ++channels[slot].count;
  }
}

}  // namespace

void AddChannelCounts(const RecordBatch& records, ChannelTable& channels) {
  for (const Table& table : records.tables()) {
    if (table.row_count == 0) continue;
    const MpiAction action = kMpiKinds[table.kind].action;
    if (action == MpiAction::kSend || action == MpiAction::kReceive) {
      CountMessages(table, channels);
    } else if (action == MpiAction::kCollective) {
      CountCollectives(table, channels);
    }
  }
}

void PendingReceiveTracker::AdvanceTime(Ticks now) {
  if (now <= now_) return;
  now_ = now;
  if (pending_requests_.empty() && !is_tracking_disabled_) {
    receives_complete_time_ = now;
  }
}

Ticks PendingReceiveTracker::Add(const RecordBatch& records,
                                 Ticks latest_time) {
  const Table* posted_receives = records.FindTable(kIrecvRequest);
  const bool posts_receives =
      posted_receives != nullptr && posted_receives->row_count > 0;
  const bool has_requests = posts_receives || !pending_requests_.empty();
  if (has_requests && !is_tracking_disabled_) ScanRequests(records);
  AdvanceTime(latest_time);
  return receives_complete_time_;
}

void PendingReceiveTracker::ScanRequests(const RecordBatch& records) {
  for (size_t i = 0; i < records.size(); ++i) {
    AdvanceTime(records.times()[i]);
    const Kind kind = records.kinds()[i];
    if (kind != kIrecvRequest && kind != kinds::kIrecv) continue;
    const uint64_t request = records[i][kMpiKinds[kind].request_field];
    if (kind == kinds::kIrecv) {
      pending_requests_.erase(request);
      continue;
    }
    const bool is_new = pending_requests_.insert(request).second;
    if (!is_new || pending_requests_.size() > max_pending_count_) {
      is_tracking_disabled_ = true;
      pending_requests_ = absl::flat_hash_set<uint64_t>();
      return;
    }
  }
}

}  // namespace traceq
