#include "storage/index/builder/reference_resolver.h"

#include <span>

#include "storage/base/direct_mapped_cache.h"

namespace traceq {
namespace {

TRACEQ_VECTORIZED bool AreAllIdsBelow(std::span<const uint64_t> ids,
                                      uint64_t limit) {
  uint64_t out_of_range = 0;
  for (const uint64_t id : ids) out_of_range |= id >= limit ? 1 : 0;
  return out_of_range == 0;
}

}  // namespace

void ReferenceResolver::Resolve(RecordBatch& records) {
  for (Table& table : records.tables()) {
    if (table.row_count == 0) continue;
    const std::span<const Field> fields = kKinds[table.kind].fields();
    for (size_t f = 0; f < fields.size(); ++f) {
      Column& column = table.columns[f];
      if (!fields[f].derived) {
        if (IsReference(fields[f].type)) CheckIds(fields[f].type, column);
      } else if (fields[f].type == Type::kRegion) {
        FillRegions(table.columns[FindField(table.kind, "context")], column);
      } else if (fields[f].type == Type::kRank) {
        // The peer's rank field immediately precedes the communicator field.
        const int communicator_field = FindField(table.kind, "communicator");
        FillPeers(table.columns[communicator_field - 1],
                  table.columns[communicator_field], column);
      }
    }
  }
}

void ReferenceResolver::CheckIds(Type type, const Column& ids) {
  if (AreAllIdsBelow(ids, definitions_.GetDenseIdCount(type))) return;
  DirectMappedCache<bool, 7, 1> is_valid_by_id;
  for (const uint64_t id : ids) {
    const bool is_valid = is_valid_by_id.Get(id, [this, type, id] {
      return id == kUndefined || definitions_.Contains(type, id);
    });
    if (!is_valid) [[unlikely]] {
      anomalies_.RecordAnomaly(Anomaly::kUndefinedReference,
                               GetTypeSpec(type).name, id);
    }
  }
}

void ReferenceResolver::FillRegions(const Column& contexts,
                                    Column& regions) const {
  for (size_t i = 0; i < contexts.size(); ++i) {
    if (const auto context =
            definitions_.Find(Type::kCallingContext, contexts[i])) {
      regions[i] = (*context)[GetFieldIndex(kinds::kCallingContext, "region")];
    }
  }
}

void ReferenceResolver::FillPeers(const Column& peers,
                                  const Column& communicators,
                                  Column& world_ranks) {
  Ranks::Group group;
  for (size_t i = 0; i < peers.size(); ++i) {
    if (i == 0 || communicators[i] != communicators[i - 1]) {
      const auto [it, is_new] = peer_groups_.try_emplace(communicators[i]);
      if (is_new) it->second = ranks_.GetPeerGroup(communicators[i], location_);
      group = it->second;
    }
    if (world_ranks[i] != kUndefined) continue;
    world_ranks[i] = ranks_.ToWorldRank(group, peers[i], location_);
    if (world_ranks[i] == kUndefined) {
      anomalies_.RecordAnomaly(Anomaly::kRankOutsideCommunicator, "rank",
                               peers[i]);
    }
  }
}

}  // namespace traceq
