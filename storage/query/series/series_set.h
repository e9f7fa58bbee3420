#ifndef STORAGE_QUERY_SERIES_SERIES_SET_H_
#define STORAGE_QUERY_SERIES_SERIES_SET_H_

#include <vector>

#include "storage/query/core/memory_reservation.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/record_reader.h"
#include "storage/query/series/metrics.h"
#include "storage/query/series/series_selection.h"

namespace traceq {

// The series that a query selects, with their statistics in the query's window.
struct SeriesSet {
  // The size of a sample in progress reports.
  static constexpr uint64_t kBytesPerSample = sizeof(Ticks) + sizeof(uint64_t);

  struct Series {
    const SeriesEntry* entry = nullptr;
    Scope scope = {};
    SeriesSemantics semantics;
    SampleStats window_stats;      // Of the recorded, untransformed samples.
    uint64_t preceding_count = 0;  // The number of samples before the window.
    // The number of samples in the window, over all earlier series of the set.
    uint64_t progress_offset = 0;
  };

  // Reads the samples at the bounds of the window, so the call must have been
  // admitted. `context` must outlive the set.
  static absl::StatusOr<SeriesSet> Read(const SeriesSelection& selection,
                                        QueryContext& context);

  // Adds the definitions, totals and notes of the set to `result`.
  void AddHeader(QueryResult& result) const;
  // Returns the progress after `completed_count` series and `fraction_done` of
  // the next one.
  Progress GetProgress(size_t completed_count, double fraction_done) const;

  // These four are as in SeriesSelection.
  const Index* index;
  bool is_from_log;
  ClockMapping clock_mapping;
  TimeRange range;
  MemoryReservation reservation;  // Covers `series_list`.
  std::vector<Series> series_list = {};
  // The samples in the window: those that are stored, those that the recorder
  // took, and those that differ from their predecessor.
  uint64_t stored_count = 0;
  uint64_t count_with_repeats = 0;
  uint64_t count_without_repeats = 0;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_SET_H_
