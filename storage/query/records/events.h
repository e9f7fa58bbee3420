#ifndef STORAGE_QUERY_RECORDS_EVENTS_H_
#define STORAGE_QUERY_RECORDS_EVENTS_H_

#include <optional>

#include "absl/container/flat_hash_set.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"
#include "storage/query/core/selection.h"

namespace traceq {

struct EventQuery {
  Stream stream = Stream::kEvents;
  Selection selection = {};
  KindSet kinds = KindSet().set();
  std::optional<absl::flat_hash_set<RegionId>> regions = {};
  // If true, the order is (location, position) instead of (time, location,
  // position).
  bool unsorted = false;
  // If true, the result begins with the frames that are open at the window's
  // start.
  bool open_frames = false;
  // Approximate number of records that one part of the result scans. 0 is for a
  // caller that may stop early: the result has one part, which reads little
  // ahead.
  size_t records_per_part = size_t{1} << 18;
  // With more locations than this, time ordering uses a two-level merge.
  size_t max_merge_width = 512;
};

// Returns the records of `query.stream` that match `query`, beginning at
// `start`. `index` must outlive the result.
QueryResult QueryEvents(const Index& index, const EventQuery& query,
                        Position start);

}  // namespace traceq

#endif  // STORAGE_QUERY_RECORDS_EVENTS_H_
