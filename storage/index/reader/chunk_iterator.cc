#include "storage/index/reader/chunk_iterator.h"

#include <span>

namespace traceq {

template <typename Predicate>
ChunkNumber ChunkRange::FindPartitionPoint(Predicate predicate) const {
  const std::span entries(entries_ + std::to_underlying(first_), size());
  return first_ +
         (std::ranges::partition_point(entries, predicate) - entries.begin());
}

ChunkIterator ChunkRange::FindAfter(Ticks last) const {
  ChunkIterator chunk = begin();
  chunk.SeekAfter(last);
  return chunk;
}

ChunkIterator ChunkRange::FindAfterOrLast(Ticks last) const {
  ChunkIterator chunk = FindAfter(last);
  if (!chunk.Valid()) chunk.SeekToLast();
  return chunk;
}

ChunkRange ChunkRange::SliceByTime(TimeRange range) const {
  const ChunkNumber first = FindPartitionPoint([&](const ChunkEntry& entry) {
    return entry.prefix_max_time < range.first;
  });
  if (range.empty()) return {entries_, first, first};
  const ChunkRange remaining = {entries_, first, end_};
  const ChunkNumber end =
      remaining.FindPartitionPoint([&](const ChunkEntry& entry) {
        return entry.suffix_min_time <= range.last;
      });
  return {entries_, first, end};
}

uint64_t ChunkRange::CountRecords() const {
  uint64_t record_count = 0;
  for (const ChunkEntry& entry : *this) record_count += entry.record_count;
  return record_count;
}

bool ChunkRange::MayContain(Kind kind) const {
  return std::ranges::any_of(*this, [kind](const ChunkEntry& entry) {
    return entry.MayContain(kind);
  });
}

void ChunkIterator::SeekAfter(Ticks last) {
  number_ = range_.FindPartitionPoint([last](const ChunkEntry& entry) {
    return entry.prefix_max_time <= last;
  });
}

void ChunkIterator::SearchExponentially(Ticks last) {
  const uint64_t remaining_count = range_.end_ - number_;
  uint64_t lookahead = 1;
  while (lookahead < remaining_count &&
         range_.GetEntry(number_ + lookahead).prefix_max_time <= last) {
    lookahead *= 2;
  }
  number_ = range_.Slice(number_, number_ + lookahead).FindAfter(last).number();
}

void ChunkIterator::RewindToSnapshot(Summary summary, ChunkNumber min_number) {
  while (number_ > min_number && !is_first() &&
         !(*this)->HasSnapshot(summary)) {
    Prev();
  }
}

}  // namespace traceq
