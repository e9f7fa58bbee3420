#ifndef STORAGE_QUERY_SERIES_CLOCK_MAPPING_H_
#define STORAGE_QUERY_SERIES_CLOCK_MAPPING_H_

#include <optional>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"

namespace traceq {

// Converts between the clock that recorded a series and a trace's clock. The
// default value is the identity mapping.
class ClockMapping {
 public:
  // `start` is the time of the trace's first event on the log's clock. If it is
  // empty, both `trace` and `log` must have real-time timestamps; otherwise
  // returns FAILED_PRECONDITION, naming the one that does not.
  static absl::StatusOr<ClockMapping> Create(const Index& trace,
                                             const Index& log,
                                             absl::string_view start);

  // Rounds down. Returns nullopt if the result is outside the range of Ticks.
  std::optional<Ticks> ToTrace(Ticks recorded) const;
  // Returns the first recorded time that maps to `tick` or later.
  Ticks ToRecorded(Ticks tick) const;
  TimeRange ToRecorded(TimeRange range) const;
  Ticks ToTraceDuration(Ticks recorded) const;

 private:
  absl::int128 trace_origin_ = 0;  // The two origins are the same instant.
  absl::int128 recorded_origin_ = 0;
  uint64_t trace_rate_ = 1;
  uint64_t recorded_rate_ = 1;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_CLOCK_MAPPING_H_
