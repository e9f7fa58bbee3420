#ifndef STORAGE_QUERY_RECORDS_RECORD_FILTER_H_
#define STORAGE_QUERY_RECORDS_RECORD_FILTER_H_

#include <optional>

#include "absl/container/flat_hash_set.h"
#include "storage/index/reader/index.h"

namespace traceq {

// Selects records by kind, region and time range.
class RecordFilter {
 public:
  // If `regions` is set, only records that reference one of them match.
  RecordFilter(const KindSet& kinds,
               std::optional<absl::flat_hash_set<RegionId>> regions);

  const KindSet& kinds() const { return kinds_; }
  bool MayMatch(const ChunkEntry& chunk, TimeRange range) const {
    return (chunk.kind_bits & kind_bits_) != 0 && chunk.times.Overlaps(range);
  }
  // Replaces `indices` with the ascending indices of the matching `records` in
  // `range`.
  void SelectRecords(const ChunkEntry& chunk, const RecordBatch& records,
                     TimeRange range, Buffer<uint32_t>& indices) const;

 private:
  KindSet kinds_;
  uint64_t kind_bits_ = 0;
  std::optional<absl::flat_hash_set<RegionId>> regions_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_RECORDS_RECORD_FILTER_H_
