#include "storage/query/regions/bin_grid.h"

#include <algorithm>

#include "storage/query/core/bins.h"

namespace traceq {
namespace {

// Estimates how many of `chunks` have checkpoints at the multiples of
// `alignment`, from a sample of at most 64.
uint64_t EstimateCheckpointedChunks(const ChunkRange& chunks, Ticks alignment) {
  const size_t stride = chunks.size() / 64 + 1;
  uint64_t chunk_count = 0;
  for (ChunkIterator chunk = chunks.begin(); chunk.Valid();
       chunk.Seek(chunk.number() + stride)) {
    if (HasCheckpointsAt(*chunk, alignment)) chunk_count += stride;
  }
  return chunk_count;
}

}  // namespace

BinGrid::BinGrid(TimeRange range, uint64_t bin_count, Ticks alignment)
    : range_(range), alignment_(alignment) {
  const Bins bins(range, bin_count);
  if (bins.size() == 0) return;
  starts_.reserve(bins.size());
  starts_.push_back(range.first);
  for (size_t bin = 1; bin < bins.size(); ++bin)
    starts_.push_back((bins[bin].first + alignment / 2) & ~(alignment - 1));
}

Ticks ChooseBinAlignment(const Index& index,
                         std::span<const TrackEntry* const> tracks,
                         TimeRange range, uint64_t bin_count) {
  constexpr uint64_t kMinSubdivisions = 1024;
  constexpr uint64_t kSkippableChunkThreshold = 128;
  const Bins bins(range, bin_count);
  if (bins.size() == 0) return 1;
  const Ticks max_alignment =
      (range.last - range.first) / std::max(bins.size(), kMinSubdivisions);
  const Ticks alignment = std::bit_floor(std::max<Ticks>(1, max_alignment));
  const uint64_t inner_edge_count = bins.size() - 1;
  uint64_t skippable_chunk_count = 0;
  for (const TrackEntry* track : tracks) {
    skippable_chunk_count += std::min(
        inner_edge_count,
        EstimateCheckpointedChunks(index.GetChunks(*track, range), alignment));
    if (skippable_chunk_count > kSkippableChunkThreshold) return alignment;
  }
  return 1;
}

}  // namespace traceq
