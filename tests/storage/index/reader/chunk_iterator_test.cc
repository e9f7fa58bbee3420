#include "storage/index/reader/chunk_iterator.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

// Compares each operation with a linear search of the entries of the second
// track, which has other tracks' chunks on both sides.
class ChunkIteratorTest : public ::testing::Test {
 protected:
  static TestTrace CreateTrace() {
    TestTrace trace({0, 1, 2});
    trace.DefineRegion(0, "main");
    for (const LocationId location : {0, 1, 2}) {
      for (Ticks time = 10; time < 3000; time += 10) {
        // The calls that are moved back make some chunks overlap in time.
        const Ticks enter_time = time % 700 == 0 ? time - 300 : time;
        trace.AddCall(location, enter_time, enter_time + 5, 0);
      }
    }
    return trace;
  }

  void SetUp() override { ASSERT_GT(entries_.size(), 30U); }

  uint64_t GetOffset(const ChunkIterator& chunk) const {
    return chunk.number() - chunks_.first_number();
  }
  uint64_t FindOffset(auto predicate) const {
    return std::ranges::find_if(entries_, predicate) - entries_.begin();
  }

  const IndexedTrace index_{CreateTrace(), 16};
  const TrackEntry& track_ = index_->GetTracks(Stream::kEvents)[1];
  const ChunkRange chunks_ = index_->GetChunks(track_);
  const std::vector<ChunkEntry> entries_ =
      std::ranges::to<std::vector>(chunks_);
};

TEST_F(ChunkIteratorTest, NumbersChunksConsecutivelyAcrossTracks) {
  ChunkNumber next_number{0};
  for (const TrackEntry& track : index_->GetTracks(Stream::kEvents)) {
    const ChunkRange chunks = index_->GetChunks(track);
    EXPECT_EQ(chunks.first_number(), next_number);
    EXPECT_EQ(chunks.CountRecords(), 2U * 299);
    next_number = next_number + chunks.size();
  }
}

TEST_F(ChunkIteratorTest, StopsAtBothEndsOfTrack) {
  ChunkIterator chunk = chunks_.begin();
  chunk.Prev();
  EXPECT_FALSE(chunk.Valid());
  chunk.Seek(kMaxChunkNumber);
  EXPECT_FALSE(chunk.Valid());
  chunk.Prev();
  EXPECT_TRUE(chunk.is_last());
  EXPECT_EQ(chunk->times.last, 2995U);
  EXPECT_EQ(chunk.GetPrecedingMaxTime(), entries_.rbegin()[1].prefix_max_time);
  chunk.Next();
  EXPECT_FALSE(chunk.Valid());
  chunk.Seek(ChunkNumber{0});
  EXPECT_EQ(chunk->times.first, 10U);
  EXPECT_EQ(chunk.GetPrecedingMaxTime(), 0U);
}

TEST_F(ChunkIteratorTest, EmptyRangeHasNoValidPosition) {
  const ChunkRange empty_range = chunks_.SliceByTime({5000, 6000});
  EXPECT_EQ(empty_range.GetStoredBytes(), 0U);
  EXPECT_FALSE(empty_range.begin().Valid());
  EXPECT_FALSE(empty_range.FindAfterOrLast(0).Valid());
  EXPECT_FALSE(ChunkRange().FindAfter(0).Valid());
}

TEST_F(ChunkIteratorTest, SeeksByTime) {
  for (const Ticks step : {5, 170, 1100}) {
    ChunkIterator advancing_chunk = chunks_.begin();
    for (Ticks last = 0; last <= 3400; last += step) {
      const uint64_t expected_offset = FindOffset(
          [&](const ChunkEntry& entry) { return entry.times.last > last; });
      advancing_chunk.AdvanceAfter(last);
      ASSERT_EQ(GetOffset(advancing_chunk), expected_offset) << last;
      ASSERT_EQ(GetOffset(chunks_.FindAfter(last)), expected_offset) << last;
      ASSERT_EQ(GetOffset(chunks_.FindAfterOrLast(last)),
                std::min(expected_offset, entries_.size() - 1))
          << last;
    }
  }
}

TEST_F(ChunkIteratorTest, SlicesByTime) {
  for (Ticks first = 0; first < 2900; first += 55) {
    const TimeRange window = {first, first + 100};
    const auto overlaps = [&](const ChunkEntry& entry) {
      return entry.times.Overlaps(window);
    };
    const auto last_overlapping =
        std::ranges::find_last_if(entries_, overlaps).begin();
    const ChunkRange slice = chunks_.SliceByTime(window);
    ASSERT_EQ(GetOffset(slice.begin()), FindOffset(overlaps)) << first;
    ASSERT_EQ(slice.end_number(), chunks_.first_number() +
                                      (last_overlapping - entries_.begin()) + 1)
        << first;
  }
}

TEST_F(ChunkIteratorTest, CountsBytesOfSlice) {
  const ChunkNumber first = chunks_.first_number() + 3;
  const ChunkRange slice = chunks_.Slice(first, first + 2);
  const uint64_t expected_bytes =
      entries_[3].stored_bytes() + entries_[4].stored_bytes();
  EXPECT_EQ(slice.GetStoredBytes(), expected_bytes);
  EXPECT_EQ(slice.GetBytesBefore(ChunkNumber{0}), 0U);
  EXPECT_EQ(slice.GetBytesBefore(first + 1), entries_[3].stored_bytes());
  EXPECT_EQ(slice.GetBytesBefore(kMaxChunkNumber), expected_bytes);
}

TEST_F(ChunkIteratorTest, RewindsToSnapshotWithinBounds) {
  const uint64_t snapshot_offset = FindOffset([](const ChunkEntry& entry) {
    return entry.HasSnapshot(Summary::kRegions);
  });
  ASSERT_GT(snapshot_offset, 1U);
  ASSERT_LT(snapshot_offset + 2, entries_.size());
  const auto rewind_from = [&](uint64_t offset, uint64_t min_offset) {
    ChunkIterator chunk = chunks_.begin();
    chunk.Seek(chunks_.first_number() + offset);
    chunk.RewindToSnapshot(Summary::kRegions,
                           chunks_.first_number() + min_offset);
    return GetOffset(chunk);
  };
  EXPECT_EQ(rewind_from(snapshot_offset + 2, 0), snapshot_offset);
  EXPECT_EQ(rewind_from(snapshot_offset + 2, snapshot_offset + 1),
            snapshot_offset + 1);
  EXPECT_EQ(rewind_from(snapshot_offset - 1, 0), 0U);
}

}  // namespace
}  // namespace traceq::testing
