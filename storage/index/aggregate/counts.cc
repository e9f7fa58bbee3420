#include "storage/index/aggregate/counts.h"

#include <algorithm>
#include <array>
#include <bit>

#include "storage/base/direct_mapped_cache.h"

namespace traceq {
namespace {

// The indices of the key field and the summed fields of a counted event kind.
struct CountedKindSpec {
  Kind kind;
  CountType type;
  int id_field;
  // -1 if the kind has no such field.
  int bytes_sent_field;
  int bytes_received_field;
};

constexpr CountedKindSpec MakeCountedKindSpec(Kind kind, CountType type,
                                              absl::string_view id_field_name) {
  return {kind, type, FindField(kind, id_field_name),
          std::max(FindField(kind, "bytes"), FindField(kind, "bytes_sent")),
          FindField(kind, "bytes_received")};
}

constexpr std::array kCountedKindSpecs = {
    MakeCountedKindSpec(kinds::kSend, CountType::kReceiver, "peer_world_rank"),
    MakeCountedKindSpec(kinds::kIsend, CountType::kReceiver, "peer_world_rank"),
    MakeCountedKindSpec(GetEventKind("collective_end"), CountType::kOperation,
                        "operation"),
    MakeCountedKindSpec(GetEventKind("icollective_complete"),
                        CountType::kOperation, "operation"),
    MakeCountedKindSpec(GetEventKind("collective"), CountType::kCollective,
                        "collective"),
    MakeCountedKindSpec(GetEventKind("collective_start"),
                        CountType::kCollective, "collective"),
    MakeCountedKindSpec(GetEventKind("calling_context_sample"),
                        CountType::kSample, "context")};

void CountRows(const CountedKindSpec& spec, const Table& table,
               CountTable& counts) {
  const auto get_column = [&](int field) {
    return field < 0 ? nullptr : table.columns[field].data();
  };
  const uint64_t* ids = get_column(spec.id_field);
  const uint64_t* bytes_sent = get_column(spec.bytes_sent_field);
  const uint64_t* bytes_received = get_column(spec.bytes_received_field);
  DirectMappedCache<CountSlot, 6, 1> slot_cache;
  std::array<CountAggregate, 65> size_histogram = {};  // By bit width.
  for (size_t row = 0; row < table.row_count; ++row) {
    const CountAggregate aggregate = {
        .count = 1,
        .bytes_sent = bytes_sent == nullptr ? 0 : bytes_sent[row],
        .bytes_received = bytes_received == nullptr ? 0 : bytes_received[row]};
    const CountKey key(spec.type, ids[row]);
    const CountSlot slot = slot_cache.Get(
        ids[row], [&counts, key] { return counts.FindOrAddSlot(key); });
    counts[slot] += aggregate;
    size_histogram[std::bit_width(aggregate.bytes_sent)] += aggregate;
  }
  if (spec.type != CountType::kReceiver) return;
  for (size_t bit_width = 0; bit_width < size_histogram.size(); ++bit_width) {
    if (size_histogram[bit_width].count == 0) continue;
    const CountSlot slot =
        counts.FindOrAddSlot({CountType::kMessageSize, bit_width});
    counts[slot] += size_histogram[bit_width];
  }
}

}  // namespace

void AddCounts(const RecordBatch& records, CountTable& counts) {
  for (const CountedKindSpec& spec : kCountedKindSpecs) {
    const Table* table = records.FindTable(spec.kind);
    if (table != nullptr && table->row_count > 0) {
      CountRows(spec, *table, counts);
    }
  }
}

KindSet GetCountedKinds() {
  KindSet kinds;
  for (const CountedKindSpec& spec : kCountedKindSpecs) kinds.set(spec.kind);
  return kinds;
}

}  // namespace traceq
