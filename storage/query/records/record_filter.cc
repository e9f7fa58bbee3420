#include "storage/query/records/record_filter.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace traceq {

RecordFilter::RecordFilter(const KindSet& kinds,
                           std::optional<absl::flat_hash_set<RegionId>> regions)
    : kinds_(kinds), regions_(std::move(regions)) {
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (regions_ && kKinds[kind].region_field < 0) kinds_.reset(kind);
    if (kinds_[kind]) kind_bits_ |= ChunkEntry::GetKindBit(kind);
  }
}

void RecordFilter::SelectRecords(const ChunkEntry& chunk,
                                 const RecordBatch& records, TimeRange range,
                                 Buffer<uint32_t>& indices) const {
  const std::span<const Ticks> times = records.times();
  size_t begin = 0;
  size_t end = times.size();
  if (chunk.is_sorted) {
    begin = std::ranges::lower_bound(times, range.first) - times.begin();
    end = std::ranges::upper_bound(times.begin() + begin, times.end(),
                                   range.last) -
          times.begin();
  }
  indices.resize(end - begin);
  const bool all_kinds_match = std::ranges::all_of(
      records.tables(), [&](const Table& table) { return kinds_[table.kind]; });
  if (chunk.is_sorted && all_kinds_match) {
    std::ranges::iota(indices, static_cast<uint32_t>(begin));
  } else {
    size_t count = 0;
    for (size_t i = begin; i < end; ++i) {
      indices[count] = static_cast<uint32_t>(i);
      count += kinds_[records.kinds()[i]] && range.Contains(times[i]) ? 1 : 0;
    }
    indices.resize(count);
  }
  if (!regions_) return;
  std::erase_if(indices, [&](uint32_t i) {
    const int region_field = kKinds[records.kinds()[i]].region_field;
    return !regions_->contains(records[i][region_field]);
  });
}

}  // namespace traceq
