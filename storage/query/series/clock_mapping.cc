#include "storage/query/series/clock_mapping.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/base/wall_time.h"

namespace traceq {
namespace {

using absl::int128;
constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

// Returns `ticks` * `multiplier` / `divisor`, rounded toward negative infinity.
int128 ScaleTicks(int128 ticks, uint64_t multiplier, uint64_t divisor) {
  if (multiplier == divisor) return ticks;
  const int128 product = ticks * multiplier;
  return product / divisor - (product % divisor < 0 ? 1 : 0);
}

Ticks ClampToTicks(int128 ticks) {
  return static_cast<Ticks>(std::clamp<int128>(ticks, 0, ~Ticks{0}));
}

// One instant, as a tick and as real time.
struct SyncPoint {
  Ticks tick;
  uint64_t unix_nanoseconds;
};

std::optional<SyncPoint> FindSyncPoint(const Index& index) {
  constexpr Kind kClock = kinds::kClockProperties;
  std::optional<SyncPoint> sync_point;
  index.definitions().ForEach(kClock, [&](RecordView clock) {
    const uint64_t real_time = clock[GetFieldIndex(kClock, "realtime_ns")];
    if (real_time != kUndefined)
      sync_point = {clock[GetFieldIndex(kClock, "global_offset")], real_time};
  });
  return sync_point;
}

// One instant, as a tick of the trace and as nanoseconds on the log's clock.
struct Alignment {
  Ticks trace_tick;
  int128 log_nanoseconds;
};

absl::StatusOr<Alignment> AlignByRealTime(const Index& trace,
                                          bool log_has_real_time) {
  const std::optional<SyncPoint> sync_point = FindSyncPoint(trace);
  // A trace writer may store 0 if the real time is unknown.
  const bool trace_has_real_time =
      sync_point && sync_point->unix_nanoseconds != 0;
  if (trace_has_real_time && log_has_real_time)
    return Alignment{sync_point->tick, sync_point->unix_nanoseconds};
  const std::string message = absl::StrCat(
      trace_has_real_time ? "the log's times are relative or have no time zone"
                          : "the trace has no real-time stamp",
      ", so the trace and the log cannot be aligned; set start to the time of "
      "the trace's first event on the log's clock");
  return AttachDetails(
      absl::FailedPreconditionError(message),
      {.reason = error_reasons::kMissingValue, .field = "start"});
}

absl::StatusOr<Alignment> AlignByStart(const Index& trace,
                                       bool log_has_real_time,
                                       absl::string_view start) {
  const Ticks first_tick = trace.extent().empty() ? 0 : trace.extent().first;
  if (const std::optional<WallTime> date = ParseDate(start)) {
    if (date->has_zone == log_has_real_time)
      return Alignment{first_tick, date->nanoseconds};
    return MakeInvalidValueError(
        "start",
        date->has_zone ? "must have no time zone, like the log's times"
                       : "needs a time zone, such as Z or +01:00",
        start);
  }
  const std::optional<int64_t> nanoseconds =
      ParseNanoseconds(absl::StripSuffix(start, "s"), kNanosecondsPerSecond);
  if (nanoseconds) return Alignment{first_tick, *nanoseconds};
  return MakeInvalidValueError("start",
                               "must be a date such as 2026-03-01T12:00:00Z, "
                               "or seconds on the log's clock",
                               start);
}

}  // namespace

absl::StatusOr<ClockMapping> ClockMapping::Create(const Index& trace,
                                                  const Index& log,
                                                  absl::string_view start) {
  // Keeps products within 127 bits.
  constexpr uint64_t kMaxRate = uint64_t{1} << 60;
  const std::optional<SyncPoint> log_sync_point = FindSyncPoint(log);
  const bool log_has_real_time = log_sync_point.has_value();
  ASSIGN_OR_RETURN(const Alignment alignment,
                   start.empty()
                       ? AlignByRealTime(trace, log_has_real_time)
                       : AlignByStart(trace, log_has_real_time, start));
  const SyncPoint origin = log_sync_point.value_or(SyncPoint{0, 0});
  ClockMapping mapping;
  mapping.trace_rate_ = std::min(trace.ticks_per_second(), kMaxRate);
  mapping.recorded_rate_ = std::min(log.ticks_per_second(), kMaxRate);
  mapping.trace_origin_ = alignment.trace_tick;
  mapping.recorded_origin_ =
      origin.tick +
      ScaleTicks(alignment.log_nanoseconds - origin.unix_nanoseconds,
                 mapping.recorded_rate_, kNanosecondsPerSecond);
  return mapping;
}

std::optional<Ticks> ClockMapping::ToTrace(Ticks recorded) const {
  const int128 tick = trace_origin_ + ScaleTicks(recorded - recorded_origin_,
                                                 trace_rate_, recorded_rate_);
  if (tick != ClampToTicks(tick)) return std::nullopt;
  return static_cast<Ticks>(tick);
}

Ticks ClockMapping::ToRecorded(Ticks tick) const {
  return ClampToTicks(recorded_origin_ - ScaleTicks(trace_origin_ - tick,
                                                    recorded_rate_,
                                                    trace_rate_));
}

TimeRange ClockMapping::ToRecorded(TimeRange range) const {
  const int128 end =
      recorded_origin_ -
      ScaleTicks(trace_origin_ - range.last - 1, recorded_rate_, trace_rate_);
  const Ticks first = ToRecorded(range.first);
  // An empty range keeps its position.
  if (range.empty() || end <= 0) return {std::max<Ticks>(1, first), 0};
  return {first, ClampToTicks(end - 1)};
}

Ticks ClockMapping::ToTraceDuration(Ticks recorded) const {
  return ClampToTicks(ScaleTicks(recorded, trace_rate_, recorded_rate_));
}

}  // namespace traceq
