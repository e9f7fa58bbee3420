#ifndef STORAGE_QUERY_SERIES_SERIES_CURSOR_H_
#define STORAGE_QUERY_SERIES_SERIES_CURSOR_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"
#include "storage/model/sample_stats.h"

namespace traceq {

// A forward cursor over a series. Skips whole pages and runs by using their
// stored statistics where possible.
class SeriesCursor {
 public:
  SeriesCursor(const Index& index, const SeriesEntry& series);

  Type type() const { return type_; }
  // The number of samples before the cursor.
  uint64_t sample_index() const { return sample_index_; }
  // The samples immediately before and after the cursor.
  const std::optional<Sample>& previous() const { return previous_; }
  std::optional<Sample> next() const;

  // Advances over at most `max_count` samples, up to and including tick `last`,
  // and returns their statistics.
  absl::StatusOr<SampleStats> AdvanceThrough(Ticks last,
                                             uint64_t max_count = ~uint64_t{0});
  // Advances over all samples before `time`.
  absl::Status AdvanceTo(Ticks time);

  // Advances over and returns at most `max_count` samples, up to and including
  // tick `last`. May return fewer than are available, but at least one if any
  // is. The span is valid until the next call.
  absl::StatusOr<std::span<const Sample>> ReadNextSamples(
      Ticks last, size_t max_count = ~size_t{0});

 private:
  // Expands the next run into its child runs, or loads it if it is a leaf.
  absl::Status OpenNextRun();
  std::span<const Sample> ConsumeLoadedSamples(Ticks last, size_t max_count);
  void UpdatePosition(const Sample& last_sample, uint64_t sample_count);

  const Type type_;
  std::span<const Sample> samples_;  // The unread samples of the loaded leaf.
  SampleRunIterator next_run_;       // The first run after the loaded leaf.
  std::vector<Sample> sample_storage_;
  uint64_t sample_index_ = 0;
  std::optional<Sample> previous_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_CURSOR_H_
