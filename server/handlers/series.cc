#include "server/handlers/series.h"

#include <utility>

#include "server/handlers/request_fields.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/series/folded_bins.h"
#include "storage/query/series/metric_list.h"
#include "storage/query/series/series_bins.h"
#include "storage/query/series/series_samples.h"
#include "storage/query/series/series_summary.h"

namespace traceq::server {
namespace {

absl::StatusOr<Transform> ConvertTransform(v1::Transform transform) {
  switch (transform) {
    case v1::TRANSFORM_UNSPECIFIED:
      return Transform::kNone;
    case v1::TRANSFORM_RELATIVE:
      return Transform::kRelative;
    case v1::TRANSFORM_DELTA:
      return Transform::kDelta;
    case v1::TRANSFORM_RATE:
      return Transform::kRate;
    default:
      return MakeUnsupportedEnumError("transform", transform);
  }
}

absl::StatusOr<SeriesSelection> ResolveSeriesSource(
    const v1::SeriesSource& source, const Selection& selection,
    const PlanContext& context) {
  ASSIGN_OR_RETURN(const Transform transform,
                   ConvertTransform(source.transform()));
  SeriesRequest request = {.metric = source.metric(),
                           .transform = transform,
                           .modulus = source.modulus(),
                           .mode = source.mode(),
                           .start = source.start()};
  if (!source.log().empty()) {
    ASSIGN_OR_RETURN(request.log, context.open_trace(source.log()));
  }
  return SeriesSelection::Resolve(context.index, request, selection);
}

absl::Status ValidateBinFields(const v1::ReadSeriesRequest& request) {
  if (request.bins() > 0 && (request.changes_only() || request.edges())) {
    return MakeInvalidValueError("bins",
                                 "summarizes all samples in the window, so it "
                                 "must be 0 if changes_only or edges is set",
                                 request.bins());
  }
  if (request.max_series() > 0 && request.bins() == 0) {
    return MakeInvalidValueError("max_series", "must be 0 unless bins is set",
                                 request.max_series());
  }
  if (request.max_metrics() > 0 && request.max_series() == 0) {
    return MakeInvalidValueError("max_metrics",
                                 "must be 0 unless max_series is set",
                                 request.max_metrics());
  }
  return ValidateBinCount(request.bins());
}

absl::StatusOr<QueryResult> CreateSeriesResult(
    const v1::ReadSeriesRequest& request, SeriesSet set,
    const PlanContext& context) {
  if (request.max_series() > 0) {
    const FoldedBinQuery query = {.bin_count = request.bins(),
                                  .max_series = request.max_series(),
                                  .max_metrics = request.max_metrics()};
    return QueryFoldedBins(std::move(set), query, context.start,
                           context.query_context);
  }
  if (request.bins() > 0)
    return QueryBins(std::move(set), request.bins(), context.start);
  const SampleQuery query = {.changes_only = request.changes_only(),
                             .edges = request.edges()};
  return QuerySamples(std::move(set), query, context.start);
}

// Returns a plan that reads the statistics of `series` after admission, and
// passes the SeriesSet to `create_result`.
template <typename CreateResult>
QueryPlan DeferSeriesQuery(SeriesSelection series, const PlanContext& context,
                           CreateResult create_result) {
  return QueryPlan(
      QueryResult::kSmallPartBytes,
      [series = std::move(series), &context,
       create_result =
           std::move(create_result)]() -> absl::StatusOr<QueryResult> {
        ASSIGN_OR_RETURN(SeriesSet set,
                         SeriesSet::Read(series, context.query_context));
        return create_result(std::move(set));
      });
}

}  // namespace

absl::StatusOr<QueryPlan> PlanListMetrics(const v1::ListMetricsRequest& request,
                                          const PlanContext& context) {
  ASSIGN_OR_RETURN(Selection selection,
                   ResolveSelection(context.index, request.selection()));
  return QueryMetrics(
      context.index,
      {request.name(), std::move(selection), request.each_series()},
      context.start, context.query_context);
}

absl::StatusOr<QueryPlan> PlanReadSeries(const v1::ReadSeriesRequest& request,
                                         const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(SeriesSelection series,
                   ResolveSeriesSource(request.source(), selection, context));
  RETURN_IF_ERROR(ValidateBinFields(request));
  return DeferSeriesQuery(
      std::move(series), context, [&request, &context](SeriesSet set) {
        return CreateSeriesResult(request, std::move(set), context);
      });
}

absl::StatusOr<QueryPlan> PlanSummarizeSeries(
    const v1::SummarizeSeriesRequest& request, const PlanContext& context) {
  SummaryQuery query = {.by_region = request.by_region() ||
                                     request.exclusive() ||
                                     !request.regions().empty(),
                        .exclusive = request.exclusive(),
                        .each_series = request.each_series()};
  ASSIGN_OR_RETURN(query.selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(query.regions,
                   ResolveRegionFilter(context.index, request.regions()));
  ASSIGN_OR_RETURN(
      SeriesSelection series,
      ResolveSeriesSource(request.source(), query.selection, context));
  return DeferSeriesQuery(std::move(series), context,
                          [query = std::move(query), &context](SeriesSet set) {
                            return QuerySeriesSummary(
                                context.index, std::move(set), query,
                                context.start, context.query_context);
                          });
}

}  // namespace traceq::server
