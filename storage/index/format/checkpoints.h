// Checkpoints store a track's cumulative exclusive times at aligned ticks
// inside its chunks, so that a timeline query decodes no chunk. They are paged
// by alignment level, so a timeline at any resolution reads about one
// checkpoint for each bin edge.

#ifndef STORAGE_INDEX_FORMAT_CHECKPOINTS_H_
#define STORAGE_INDEX_FORMAT_CHECKPOINTS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/format/summaries.h"

namespace traceq {

class BlockWriter;

// Consecutive checkpoints of one level.
struct CheckpointPage {
  BlockHandle block = {};
  uint64_t level = 0;
  TimeRange times = {};  // The first to the last tick that they cover.
};

// Writes one track's checkpoints. A checkpoint covers the ticks in
// (previous_time, next_time], between two events. Its level is the maximum
// number of trailing zero bits among those ticks.
class CheckpointWriter {
 public:
  // A page holds about `values_per_page` values, or more if there are many
  // regions.
  CheckpointWriter(BlockWriter& file, size_t values_per_page)
      : file_(file), values_per_page_(values_per_page) {}

  uint64_t values_written() const { return values_written_; }
  // Adds a checkpoint. `regions` has the aggregates at `previous_time`, and
  // `innermost_slot` is the slot of the innermost frame at that time.
  void Add(Ticks previous_time, Ticks next_time, RegionSlot innermost_slot,
           const RegionTable& regions);
  // Writes the buffered pages, and returns all pages sorted by level, then
  // time.
  std::vector<CheckpointPage> Finish();

 private:
  struct Level {
    size_t column_count = 0;
    Column rows;  // Row-major values of the unwritten checkpoints.
    std::vector<CheckpointPage> pages;
  };

  void WritePage(size_t level_index);

  BlockWriter& file_;
  const size_t values_per_page_;
  uint64_t values_written_ = 0;
  std::vector<Level> levels_;
};

// Reads one track's checkpoints. Successive times must be non-decreasing.
class CheckpointReader {
 public:
  CheckpointReader(const BlockReader& file,
                   std::span<const CheckpointPage> pages);

  // Sets `exclusive_ticks`, which is indexed by RegionSlot, to the cumulative
  // exclusive times before `time`. The element for kNoFrame is unspecified.
  // Returns false if no checkpoint covers `time`.
  absl::StatusOr<bool> Read(Ticks time, std::vector<Ticks>& exclusive_ticks);

 private:
  struct Level {
    // Skips the pages that end before `time`, and returns whether the next one
    // contains it.
    bool SeekToPage(Ticks time);
    void DecodePage(ByteReader& in);
    // Like Read(), within the decoded page.
    bool ReadFromPage(Ticks time, std::vector<Ticks>& exclusive_ticks);

    std::span<const CheckpointPage> pages;  // The pages not yet passed.
    bool is_page_decoded = false;  // If true, the fields below hold pages[0].
    Column columns;                // Column-major values.
    size_t column_count = 0;
    size_t row_count = 0;
    size_t row_index = 0;
  };

  const BlockReader& file_;
  std::array<Level, 64> levels_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_CHECKPOINTS_H_
