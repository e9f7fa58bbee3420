#ifndef STORAGE_INDEX_FORMAT_CHUNK_H_
#define STORAGE_INDEX_FORMAT_CHUNK_H_

#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/index/format/byte_codec.h"
#include "storage/index/format/summaries.h"
#include "storage/model/call_stack.h"
#include "storage/model/record_batch.h"

namespace traceq {

// The decoded block of a chunk.
struct Chunk {
  void EncodeTo(ByteWriter& out) const;
  void DecodeFrom(ByteReader& in);
  size_t GetMemoryBytes() const;

  // Returns the cumulative aggregates of all earlier chunks, indexed by the
  // slots of `SummaryTable`. Empty unless ChunkEntry::HasSnapshot().
  template <typename SummaryTable>
  const std::vector<typename SummaryTable::Value>& GetSnapshot() const {
    return std::get<std::to_underlying(SummaryTable::kSummary)>(snapshots);
  }
  template <typename SummaryTable>
  void SetSnapshot(std::vector<typename SummaryTable::Value> snapshot) {
    std::get<std::to_underlying(SummaryTable::kSummary)>(snapshots) =
        std::move(snapshot);
  }

  // The frames open at the chunk's start, outermost first, excluding inherited
  // frames.
  std::vector<Frame> frames = {};
  // In the order of Summary.
  std::tuple<std::vector<RegionTable::Value>, std::vector<PathTable::Value>,
             std::vector<CountTable::Value>, std::vector<ChannelTable::Value>>
      snapshots = {};
  RecordBatch records = {};
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_CHUNK_H_
