#include "storage/query/series/series_summary.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/frames/region_sweep.h"
#include "storage/query/series/series_walker.h"

namespace traceq {
namespace {

constexpr ResultSchema kSeriesSummarySchema = MakeResultSchema(
    "series_summary",
    {columns::Text("metric"), columns::Text("region"), columns::Text("scope"),
     columns::Unsigned("series"), columns::Duration("covered_ticks"),
     columns::Tagged("mean"), columns::Tagged("minimum"),
     columns::Tagged("maximum"), columns::Tagged("integral"),
     columns::Tagged("delta"), columns::Text("unit")});

// The aggregate of several SeriesSpans.
struct SpanTotal {
  void Add(Type type, const SeriesSpan& span) {
    const SampleStats& extremes = span.effective_stats;
    const Type extreme_type = extremes.finite_count > 0 ? type : Type::kNone;
    Add({.integral = span.integral,
         .sum = span.sample_stats.sum,
         .number_count = span.sample_stats.finite_count,
         .increase = span.increase,
         .minimum = {extreme_type, extremes.minimum},
         .maximum = {extreme_type, extremes.maximum}});
  }
  void Add(const SpanTotal& other) {
    const auto is_less = [](const TaggedValue& a, const TaggedValue& b) {
      return a.type == b.type ? IsLess(a.type, a.bits, b.bits)
                              : ToDouble(a) < ToDouble(b);
    };
    integral.Add(other.integral);
    sum += other.sum;
    number_count += other.number_count;
    series_count += other.series_count;
    if (increase && other.increase) {
      *increase += *other.increase;
    } else {
      increase.reset();
    }
    if (other.minimum.type == Type::kNone) return;
    if (minimum.type == Type::kNone || is_less(other.minimum, minimum))
      minimum = other.minimum;
    if (maximum.type == Type::kNone || is_less(maximum, other.maximum))
      maximum = other.maximum;
  }

  Integral integral;
  double sum = 0;
  uint64_t number_count = 0;
  std::optional<double> increase = 0;
  TaggedValue minimum;
  TaggedValue maximum;
  uint64_t series_count = 0;
};

class SeriesSummary {
 public:
  SeriesSummary(const Index& trace, SeriesSet set, SummaryQuery query,
                QueryContext& context)
      : trace_(trace),
        set_(std::move(set)),
        query_(std::move(query)),
        context_(context),
        totals_reservation_(context.CreateReservation()) {
    // Of the series with the same name and scope, keeps the one with the most
    // samples.
    std::map<std::tuple<std::string, Type, uint64_t>, const SeriesSet::Series*>
        unique_series;
    for (const SeriesSet::Series& series : set_.series_list) {
      const SeriesSet::Series*& representative = unique_series[{
          GetMetricName(series), series.scope.type, series.scope.id}];
      if (representative == nullptr ||
          representative->window_stats.sample_count <
              series.window_stats.sample_count)
        representative = &series;
    }
    for (const auto& [key, series] : unique_series) series_.push_back(series);
  }

  const SeriesSet& set() const { return set_; }

  absl::Status Compute(RecordBatch& rows) {
    for (const SeriesSet::Series* series : series_) {
      RETURN_IF_ERROR(context_.AdvanceProgress(0));
      walker_.emplace(set_, *series);
      if (query_.by_region) {
        RETURN_IF_ERROR(SweepRegions(*series));
      } else {
        ASSIGN_OR_RETURN(const SeriesSpan span,
                         walker_->SummarizeRange(set_.range));
        region_totals_[0].Add(walker_->type(), span);
      }
      RETURN_IF_ERROR(FinishSeries(*series));
    }
    AppendRows(rows);
    totals_.clear();
    totals_reservation_.Release();
    return absl::OkStatus();
  }

 private:
  struct RowKey {
    auto operator<=>(const RowKey&) const = default;

    std::string metric;
    std::string region;
    size_t series_index;  // 0 unless `each_series` is set.
  };
  struct RowTotal {
    const SeriesSet::Series* last_series = nullptr;
    SpanTotal total;
  };

  void AppendRows(RecordBatch& rows) const {
    RowBuilder<kSeriesSummarySchema> builder(rows);
    for (const auto& [key, row] : totals_) {
      const SeriesSet::Series& series = *row.last_series;
      const SpanTotal& total = row.total;
      const std::string scope =
          total.series_count == 1 ? GetScopeName(series) : "";
      const std::string unit = FormatValueUnit(series);
      builder.Append(
          Cell<"metric">(key.metric), Cell<"region">(key.region),
          Cell<"scope">(scope), Cell<"series">(total.series_count),
          Cell<"covered_ticks">(
              set_.clock_mapping.ToTraceDuration(total.integral.ticks)),
          Cell<"mean">(
              ComputeMean(total.integral, total.sum, total.number_count)),
          Cell<"minimum">(total.minimum), Cell<"maximum">(total.maximum),
          Cell<"integral">(total.integral.area /
                           series.semantics.ticks_per_second),
          Cell<"delta">(total.increase), Cell<"unit">(unit));
    }
  }

  std::string GetMetricName(const SeriesSet::Series& series) const {
    return set_.index->definitions()
        .GetName(Type::kMetricMember, series.entry->member)
        .substr(0, kMaxNameBytes);
  }

  std::string GetScopeName(const SeriesSet::Series& series) const {
    const Definitions& definitions = set_.index->definitions();
    const auto [type, id] = series.scope;
    if (type == Type::kLocation)
      return absl::StrJoin(definitions.GetAncestorNames(type, id), "/");
    return IsReference(type)
               ? definitions.GetName(type, id).substr(0, kMaxNameBytes)
               : "";
  }

  std::string FormatValueUnit(const SeriesSet::Series& series) const {
    const Metric metric = FindMetric(*set_.index, series.entry->member);
    return absl::StrCat(
        FormatUnit(set_.index->definitions(), metric),
        series.semantics.transform == Transform::kRate ? "/s" : "");
  }

  // Returns the tracks with frames that are in `scope`, if it is set. Ignores
  // `selection` if the scope is a single location.
  std::vector<const TrackEntry*> FindTracksInScope(
      const std::optional<Scope>& scope, const Selection& selection) const {
    std::vector<const TrackEntry*> tracks;
    if (scope && scope->type == Type::kLocation) {
      const TrackEntry* track = trace_.FindTrack(Stream::kEvents, scope->id);
      if (track != nullptr) tracks.push_back(track);
    } else {
      tracks = selection.GetTracks(trace_, Stream::kEvents);
    }
    std::erase_if(tracks, [&](const TrackEntry* track) {
      return track->frame_count == 0 ||
             (scope && !ScopeContains(trace_, *scope, track->location));
    });
    return tracks;
  }

  // Returns the tracks whose frames are correlated with `series`: the selected
  // tracks in its scope or, if there are none, all tracks in its scope. If the
  // scope has no frames, as for a location that records only metrics, falls
  // back to the location's process and then to the whole trace.
  std::vector<const TrackEntry*> SelectTracks(
      const SeriesSet::Series& series) const {
    std::vector<std::optional<Scope>> scopes;
    if (!set_.is_from_log) {
      scopes.emplace_back(series.scope);
      const std::vector<RecordView> ancestors =
          trace_.definitions().GetAncestors(Type::kLocation,
                                            series.entry->location);
      if (ancestors.size() > 1)
        scopes.emplace_back(Scope{Type::kLocationGroup, ancestors[1][0]});
    }
    scopes.emplace_back();
    for (const std::optional<Scope>& scope : scopes) {
      for (const Selection& selection : {query_.selection, Selection()}) {
        std::vector<const TrackEntry*> tracks =
            FindTracksInScope(scope, selection);
        if (!tracks.empty()) return tracks;
      }
    }
    return {};
  }

  absl::Status SweepRegions(const SeriesSet::Series& series) {
    RegionSweep sweep(trace_, SelectTracks(series), query_.selection.range,
                      query_.regions ? &*query_.regions : nullptr,
                      query_.exclusive, context_);
    while (!sweep.done()) {
      const Ticks from = sweep.next_time();
      RETURN_IF_ERROR(sweep.ApplyNextTransition());
      if (sweep.open_counts().empty() || sweep.next_time() <= from) continue;
      ASSIGN_OR_RETURN(const SeriesSpan span,
                       walker_->SummarizeRange({from, sweep.next_time() - 1}));
      for (const auto& [region, frame_count] : sweep.open_counts())
        region_totals_[region].Add(walker_->type(), span);
    }
    return absl::OkStatus();
  }

  // Adds the totals of the current series to the result rows.
  absl::Status FinishSeries(const SeriesSet::Series& series) {
    constexpr uint64_t kMapNodeOverheadBytes = 48;
    for (auto& [region, region_total] : region_totals_) {
      const RowKey key = {
          .metric = GetMetricName(series),
          .region = query_.by_region ? trace_.regions().GetName(region) : "",
          .series_index = query_.each_series ? series_index_ : 0};
      const auto [found, is_new] = totals_.try_emplace(key);
      if (is_new) {
        RETURN_IF_ERROR(
            totals_reservation_.Grow(kMapNodeOverheadBytes + sizeof(*found) +
                                     key.metric.size() + key.region.size()));
      }
      region_total.series_count = 1;
      found->second.last_series = &series;
      found->second.total.Add(region_total);
    }
    region_totals_.clear();
    walker_.reset();
    ++series_index_;
    return absl::OkStatus();
  }

  const Index& trace_;
  const SeriesSet set_;
  const SummaryQuery query_;
  QueryContext& context_;
  std::vector<const SeriesSet::Series*> series_;
  size_t series_index_ = 0;
  // State of the current series.
  std::optional<SeriesWalker> walker_;
  // Keyed by canonical region.
  absl::flat_hash_map<RegionId, SpanTotal> region_totals_;
  std::map<RowKey, RowTotal> totals_;
  MemoryReservation totals_reservation_;
};

}  // namespace

QueryResult QuerySeriesSummary(const Index& trace, SeriesSet set,
                               SummaryQuery query, Position start,
                               QueryContext& context) {
  context.AddExpectedChunks(trace,
                            query.selection.GetTracks(trace, Stream::kEvents),
                            query.selection.range);
  const auto summary = std::make_shared<SeriesSummary>(
      trace, std::move(set), std::move(query), context);
  QueryResult result =
      CreateBatchedScanResult(kSeriesSummarySchema, context, start,
                              [summary](uint64_t /*batch*/, Rows& rows) {
                                return summary->Compute(rows.records);
                              });
  summary->set().AddHeader(result);
  return result;
}

}  // namespace traceq
