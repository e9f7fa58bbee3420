// Each series is stored separately from the events, in pages. A page is a tree
// of runs, each with its SampleStats. A query reads the stats, and reads
// samples only where a bin edge is inside a leaf. Blocks are not compressed,
// since a plot has thousands of bin edges.

#ifndef STORAGE_INDEX_FORMAT_SERIES_PAGE_H_
#define STORAGE_INDEX_FORMAT_SERIES_PAGE_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "storage/index/format/block_reader.h"
#include "storage/model/sample_stats.h"

namespace traceq {

class BlockWriter;

// A run of consecutive samples. The block of a leaf holds the samples; the
// block of an inner run lists its child runs.
struct SampleRun {
  static constexpr size_t kMaxLeafSamples = 128;

  bool is_leaf() const { return stats.sample_count <= kMaxLeafSamples; }

  BlockHandle block = {};
  SampleStats stats = {};
};

// Writes `samples` as one page and returns its root run. `samples` must be
// non-empty and sorted by time.
SampleRun WriteSeriesPage(BlockWriter& file, Type type,
                          std::span<const Sample> samples);

// Iterates over the runs of a series in time order. The caller either skips a
// run or descends into it. All other methods require Valid().
class SampleRunIterator {
 public:
  // Starts at the first of `pages`. Both arguments must outlive the iterator.
  SampleRunIterator(const BlockReader& file, std::span<const SampleRun> pages)
      : file_(&file), pages_(pages) {}

  bool Valid() const { return !run_stack_.empty() || !pages_.empty(); }
  // The reference is valid until the iterator moves.
  const SampleStats& stats() const { return current_run().stats; }
  bool is_leaf() const { return current_run().is_leaf(); }

  // Moves past all samples of the current run.
  void Next() {
    if (run_stack_.empty()) {
      pages_ = pages_.subspan(1);
    } else {
      run_stack_.pop_back();
    }
  }
  // Moves to the first child of the current run, which must not be a leaf. Does
  // not move on failure.
  absl::Status Expand();
  // Reads the samples of the current run, which must be a leaf. Does not move.
  absl::Status ReadSamples(std::vector<Sample>& samples) const;

 private:
  const SampleRun& current_run() const {
    return run_stack_.empty() ? pages_.front() : run_stack_.back();
  }

  const BlockReader* file_;
  std::span<const SampleRun> pages_;  // The pages not yet expanded or passed.
  // The remaining runs of the expanded page, in reverse time order.
  std::vector<SampleRun> run_stack_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_SERIES_PAGE_H_
