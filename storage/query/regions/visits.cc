#include "storage/query/regions/visits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/error.h"
#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/bins.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/frames/frame_walker.h"
#include "storage/query/frames/track_aggregates.h"
#include "storage/query/regions/row_list_reader.h"

namespace traceq {
namespace {

constexpr ResultSchema kVisitSchema = MakeTimedResultSchema(
    "visit", {columns::Reference("region", Type::kRegion), columns::Time("end"),
              columns::Duration("duration_ticks"), columns::Bool("never_left"),
              columns::Text("window")});
constexpr ResultSchema kVisitDurationsSchema = MakeResultSchema(
    "visit_durations",
    {columns::Duration("least_ticks"), columns::Duration("most_ticks"),
     columns::Unsigned("visits"), columns::Duration("total_ticks")});

struct Visit {
  Ticks enter_time;
  LocationId location;
  Ticks duration;
  RegionId region;
  bool never_left;
};

// Orders visits by enter time, location and descending duration. With
// `is_longest_first`, descending duration takes precedence.
struct VisitOrder {
  bool operator()(const Visit& a, const Visit& b) const {
    if (is_longest_first && a.duration != b.duration)
      return a.duration > b.duration;
    return std::tie(a.enter_time, a.location, b.duration, a.region,
                    a.never_left) < std::tie(b.enter_time, b.location,
                                             a.duration, b.region,
                                             b.never_left);
  }

  bool is_longest_first;
};

struct VisitRowList {
  size_t size() const { return visits.size(); }
  const std::vector<std::string>& notes() const { return note_texts; }

  void AppendRow(size_t row, RecordBatch& records) const {
    const Visit& visit = visits[row];
    const Ticks window_ticks = std::max<Ticks>(visit.duration, 1);
    const TimeRange window = {visit.enter_time,
                              visit.enter_time + window_ticks - 1};
    RowBuilder<kVisitSchema>(records).Append(
        visit.enter_time, visit.location, Cell<"region">(visit.region),
        Cell<"end">(visit.enter_time + visit.duration),
        Cell<"duration_ticks">(visit.duration),
        Cell<"never_left">(visit.never_left),
        Cell<"window">(format_window(window)));
  }

  std::vector<Visit> visits;
  MemoryReservation reservation;
  WindowFormatter format_window;
  std::vector<std::string> note_texts = {};
};

// Receives the visits of a scan. Thread-safe.
class VisitCollector {
 public:
  virtual ~VisitCollector() = default;

  // Adds the visits that end in one chunk.
  virtual absl::Status Add(std::span<const Visit> visits) = 0;
  // Returns a tick after which no entered visit can change the result.
  virtual Ticks GetMaxEnterTime() const { return ~Ticks{0}; }
};

// Keeps the `query.count` longest or earliest visits.
class TopVisitCollector final : public VisitCollector {
 public:
  TopVisitCollector(const VisitQuery& query, QueryContext& context)
      : count_(query.count),
        is_nth_(query.mode == VisitQuery::Mode::kNth),
        order_{.is_longest_first = !is_nth_},
        reservation_(context.CreateReservation()) {}

  absl::Status Add(std::span<const Visit> visits) override {
    const MutexLock lock(mutex_);
    for (const Visit& visit : visits) {
      if (heap_.size() == count_) {
        if (!order_(visit, heap_.front())) continue;
        std::ranges::pop_heap(heap_, order_);
        heap_.pop_back();
      }
      heap_.push_back(visit);
      std::ranges::push_heap(heap_, order_);
    }
    return reservation_.Resize(GetContainerBytes(heap_));
  }

  Ticks GetMaxEnterTime() const override {
    const MutexLock lock(mutex_);
    if (is_nth_ && heap_.size() == count_) return heap_.front().enter_time;
    return ~Ticks{0};
  }

  VisitRowList Finish(WindowFormatter format_window) && {
    const MutexLock lock(mutex_);
    VisitRowList list = {std::move(heap_), std::move(reservation_),
                         format_window};
    if (!is_nth_) {
      std::ranges::sort(list.visits, order_);
    } else if (list.visits.size() == count_) {
      list.visits.resize(1);
    } else {
      list.note_texts.push_back(
          std::format("nth is {}, but the window has only {} matching visits",
                      count_, list.visits.size()));
      list.visits.clear();
    }
    return list;
  }

 private:
  const uint64_t count_;
  const bool is_nth_;
  const VisitOrder order_;
  mutable Mutex mutex_;
  // Its front is the visit that sorts last.
  std::vector<Visit> heap_ ABSL_GUARDED_BY(mutex_);
  MemoryReservation reservation_ ABSL_GUARDED_BY(mutex_);
};

// Counts visits by the bit width of their duration.
class VisitHistogram final : public VisitCollector {
 public:
  absl::Status Add(std::span<const Visit> visits) override {
    const MutexLock lock(mutex_);
    for (const Visit& visit : visits) {
      Bin& bin = bins_[std::bit_width(visit.duration)];
      ++bin.visit_count;
      bin.total_ticks = SaturatingAdd(bin.total_ticks, visit.duration);
    }
    return absl::OkStatus();
  }

  void AppendRows(RecordBatch& records) const {
    const MutexLock lock(mutex_);
    for (size_t bit_width = 0; bit_width < bins_.size(); ++bit_width) {
      const Bin& bin = bins_[bit_width];
      if (bin.visit_count == 0) continue;
      const TimeRange durations = GetBitWidthRange(bit_width);
      RowBuilder<kVisitDurationsSchema>(records).Append(
          Cell<"least_ticks">(durations.first),
          Cell<"most_ticks">(std::min(durations.last, kSaturated)),
          Cell<"visits">(bin.visit_count),
          Cell<"total_ticks">(bin.total_ticks));
    }
  }

 private:
  struct Bin {
    uint64_t visit_count;
    Ticks total_ticks;
  };

  mutable Mutex mutex_;
  std::array<Bin, 65> bins_ ABSL_GUARDED_BY(mutex_) = {};
};

// Returns false if `track` has no frames, or if its region summary shows no
// matching visit in the window.
absl::StatusOr<bool> MayContainVisit(const Index& index,
                                     const TrackEntry& track,
                                     const VisitQuery& query,
                                     QueryContext& context) {
  if (!track.HasSummary(Summary::kRegions)) return track.frame_count > 0;
  ASSIGN_OR_RETURN(const RegionTable table,
                   AggregateTrack<RegionTable>(index, track,
                                               query.selection.range, context));
  for (const auto& [key, aggregate] : table.entries()) {
    if (key.is_region() && aggregate.visit_count > 0 &&
        query.regions.contains(key.region())) {
      return true;
    }
  }
  return false;
}

absl::Status CollectTrackVisits(const Index& index, const TrackEntry& track,
                                const VisitQuery& query, QueryContext& context,
                                VisitCollector& collector) {
  ASSIGN_OR_RETURN(const bool may_contain_visit,
                   MayContainVisit(index, track, query, context));
  if (!may_contain_visit) return absl::OkStatus();
  const TimeRange range = query.selection.range;
  // A visit may end after the window.
  FrameWalker walker(index, track, {range.first, ~Ticks{0}}, context);
  std::vector<Transition> transitions;
  std::vector<Visit> visits;
  size_t open_count = 0;
  while (open_count > 0 ||
         walker.max_read_time() <=
             std::min(range.last, collector.GetMaxEnterTime())) {
    ASSIGN_OR_RETURN(const bool has_more, walker.Next(transitions));
    if (!has_more) break;
    visits.clear();
    for (const Transition& transition : transitions) {
      const Frame& frame = transition.frame;
      if (!range.Contains(frame.enter_time)) continue;
      if (!query.regions.contains(frame.region)) continue;
      if (transition.is_enter) {
        ++open_count;
        continue;
      }
      --open_count;
      visits.push_back({.enter_time = frame.enter_time,
                        .location = track.location,
                        .duration = transition.time - frame.enter_time,
                        .region = frame.region,
                        .never_left = transition.is_clipped});
    }
    RETURN_IF_ERROR(collector.Add(visits));
  }
  return absl::OkStatus();
}

absl::Status CollectVisits(const Index& index, const VisitQuery& query,
                           QueryContext& context, VisitCollector& collector) {
  const std::vector<const TrackEntry*> tracks =
      query.selection.GetTracks(index, Stream::kEvents);
  return context.ForEach(tracks.size(), [&](size_t i) {
    return CollectTrackVisits(index, *tracks[i], query, context, collector);
  });
}

absl::Status ValidateVisitCount(const VisitQuery& query) {
  if (query.count >= 1 && query.count <= kMaxVisits) return absl::OkStatus();
  const std::string requirement = std::format("must be in [1, {}]", kMaxVisits);
  if (query.mode != VisitQuery::Mode::kNth)
    return MakeInvalidValueError("longest", requirement, query.count);
  return AddRemedy(MakeInvalidValueError("nth", requirement, query.count),
                   "for a later visit, start the window later");
}

QueryResult CreateVisitHistogramResult(const Index& index, VisitQuery query,
                                       Position start, QueryContext& context) {
  return CreateBatchedResult(
      kVisitDurationsSchema, context, start,
      [&index, &context, query = std::move(query)](uint64_t /*batch_index*/,
                                                   Rows& rows) {
        VisitHistogram histogram;
        RETURN_IF_ERROR(CollectVisits(index, query, context, histogram));
        histogram.AppendRows(rows.records);
        return absl::OkStatus();
      });
}

QueryResult CreateTopVisitsResult(const Index& index, VisitQuery query,
                                  WindowFormatter format_window, Position start,
                                  QueryContext& context) {
  return CreateRowListResult<VisitRowList>(
      kVisitSchema, context, start, {},
      [&index, &context, format_window, query = std::move(query)](
          size_t /*list_index*/) -> absl::StatusOr<VisitRowList> {
        TopVisitCollector collector(query, context);
        RETURN_IF_ERROR(CollectVisits(index, query, context, collector));
        return std::move(collector).Finish(format_window);
      });
}

}  // namespace

absl::StatusOr<QueryResult> QueryVisits(const Index& index, VisitQuery query,
                                        WindowFormatter format_window,
                                        Position start, QueryContext& context) {
  RETURN_IF_ERROR(ValidateVisitCount(query));
  context.AddExpectedChunks(index,
                            query.selection.GetTracks(index, Stream::kEvents),
                            query.selection.range);
  QueryResult result =
      query.mode == VisitQuery::Mode::kHistogram
          ? CreateVisitHistogramResult(index, std::move(query), start, context)
          : CreateTopVisitsResult(index, std::move(query), format_window, start,
                                  context);
  result.EstimateScanMemory();
  return result;
}

}  // namespace traceq
