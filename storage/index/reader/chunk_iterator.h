// Access to the chunk entries of a track. Positions are chunk numbers, and no
// entry is referenced for longer than an iterator stays at it, so callers do
// not depend on how much of the manifest is in memory.

#ifndef STORAGE_INDEX_READER_CHUNK_ITERATOR_H_
#define STORAGE_INDEX_READER_CHUNK_ITERATOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

#include "storage/index/format/entries.h"

namespace traceq {

// The position of a chunk among all chunks of its index, which are ordered by
// stream, location and position in the track. Cursors store it.
enum class ChunkNumber : uint64_t {};

inline constexpr ChunkNumber kMaxChunkNumber{~uint64_t{0}};

constexpr ChunkNumber operator+(ChunkNumber number, uint64_t count) {
  return ChunkNumber{std::to_underlying(number) + count};
}
constexpr ChunkNumber operator-(ChunkNumber number, uint64_t count) {
  return ChunkNumber{std::to_underlying(number) - count};
}
constexpr uint64_t operator-(ChunkNumber end, ChunkNumber first) {
  return std::to_underlying(end) - std::to_underlying(first);
}

class ChunkIterator;

// Consecutive chunks of one track, from Index::GetChunks(). Cheap to copy. The
// index must outlive it.
class ChunkRange {
 public:
  ChunkRange() = default;

  bool empty() const { return first_ == end_; }
  size_t size() const { return end_ - first_; }
  ChunkNumber first_number() const { return first_; }
  ChunkNumber end_number() const { return end_; }  // One past the last.
  // These require !empty().
  ChunkEntry front() const { return GetEntry(first_); }
  ChunkEntry back() const { return GetEntry(end_ - 1); }

  ChunkIterator begin() const;
  static std::default_sentinel_t end() { return {}; }
  // Returns an iterator positioned by ChunkIterator::SeekAfter().
  ChunkIterator FindAfter(Ticks last) const;
  // Like FindAfter(), but at the last chunk if no record is after `last`.
  ChunkIterator FindAfterOrLast(Ticks last) const;

  // Returns the chunks of this range whose numbers are in [first, end).
  ChunkRange Slice(ChunkNumber first, ChunkNumber end) const {
    const ChunkNumber clamped_first = std::clamp(first, first_, end_);
    return {entries_, clamped_first, std::clamp(end, clamped_first, end_)};
  }
  // Returns the chunks from the first to the last that may overlap `range`.
  ChunkRange SliceByTime(TimeRange range) const;

  // The size in the index file of all chunks, and of those before `number`.
  uint64_t GetStoredBytes() const {
    if (empty()) return 0;
    const ChunkEntry& last = GetEntry(end_ - 1);
    return last.preceding_bytes + last.stored_bytes() -
           GetEntry(first_).preceding_bytes;
  }
  uint64_t GetBytesBefore(ChunkNumber number) const {
    return Slice(first_, number).GetStoredBytes();
  }

  // These read every entry.
  uint64_t CountRecords() const;
  bool MayContain(Kind kind) const;

 private:
  friend class ChunkIterator;
  friend class Index;

  ChunkRange(const ChunkEntry* entries, ChunkNumber first, ChunkNumber end)
      : entries_(entries), first_(first), end_(end) {}

  const ChunkEntry& GetEntry(ChunkNumber number) const {
    return entries_[std::to_underlying(number)];
  }
  // Returns the first chunk for which `predicate(entry)` is false, or
  // end_number(). It must be false for all later chunks too.
  template <typename Predicate>
  ChunkNumber FindPartitionPoint(Predicate predicate) const;

  const ChunkEntry* entries_ = nullptr;  // All entries of the index.
  ChunkNumber first_ = {};
  ChunkNumber end_ = {};
};

// A position in a ChunkRange. Cheap to copy. An iterator that leaves its range
// in either direction is not Valid(), and has the range's end_number().
class ChunkIterator {
 public:
  ChunkIterator() = default;
  explicit ChunkIterator(ChunkRange range)
      : range_(range), number_(range.first_) {}

  bool Valid() const { return number_ != range_.end_; }
  ChunkNumber number() const { return number_; }
  bool is_first() const { return number_ == range_.first_; }
  bool is_last() const { return number_ + 1 == range_.end_; }
  // Returns the chunks from the current one to the end of the range.
  ChunkRange GetRemaining() const {
    return {range_.entries_, number_, range_.end_};
  }

  // These require Valid(). The entry is valid until the iterator moves or is
  // destroyed.
  const ChunkEntry& operator*() const { return range_.GetEntry(number_); }
  const ChunkEntry* operator->() const { return &**this; }
  // Returns the maximum time in the track's earlier chunks, or 0 if there are
  // none. Requires Valid().
  Ticks GetPrecedingMaxTime() const {
    const bool starts_track = (*this)->preceding_bytes == 0;
    return starts_track ? 0 : range_.GetEntry(number_ - 1).prefix_max_time;
  }

  // Requires Valid().
  void Next() { number_ = number_ + 1; }
  // An iterator that is not Valid() moves to the last chunk.
  void Prev() { number_ = is_first() ? range_.end_ : number_ - 1; }

  void SeekToFirst() { number_ = range_.first_; }
  void SeekToLast() {
    number_ = range_.end_;
    Prev();
  }
  // Moves to the first chunk whose number is at least `number`.
  void Seek(ChunkNumber number) {
    number_ = std::clamp(number, range_.first_, range_.end_);
  }
  // Moves to the first chunk whose `prefix_max_time` is after `last`.
  void SeekAfter(Ticks last);
  // Like SeekAfter(), but never moves backward. Faster if the target is near.
  void AdvanceAfter(Ticks last) {
    if (Valid() && (*this)->prefix_max_time <= last) SearchExponentially(last);
  }
  // Moves back to the nearest chunk, the current one included, that has a
  // snapshot of `summary`, but not before `min_number` or the range's first
  // chunk. Requires Valid().
  void RewindToSnapshot(Summary summary, ChunkNumber min_number = {});

  // For range-based for loops and std::ranges algorithms.
  using iterator_concept = std::input_iterator_tag;
  using value_type = ChunkEntry;
  using difference_type = std::ptrdiff_t;
  ChunkIterator& operator++() {
    Next();
    return *this;
  }
  void operator++(int) { Next(); }
  bool operator==(std::default_sentinel_t /*end*/) const { return !Valid(); }

 private:
  void SearchExponentially(Ticks last);

  ChunkRange range_;
  ChunkNumber number_ = {};
};

inline ChunkIterator ChunkRange::begin() const { return ChunkIterator(*this); }

}  // namespace traceq

#endif  // STORAGE_INDEX_READER_CHUNK_ITERATOR_H_
