#include "server/handlers/regions.h"

#include <format>
#include <string>
#include <utility>

#include "server/handlers/request_fields.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/time_window.h"
#include "storage/query/regions/comparison.h"
#include "storage/query/regions/folded_profile.h"
#include "storage/query/regions/profile.h"
#include "storage/query/regions/slices.h"
#include "storage/query/regions/stacks.h"
#include "storage/query/regions/timeline.h"
#include "storage/query/regions/visits.h"

namespace traceq::server {
namespace {

absl::StatusOr<ProfileKey> ConvertProfileKey(v1::ProfileKey key) {
  switch (key) {
    case v1::PROFILE_KEY_UNSPECIFIED:
      return ProfileKey::kRegion;
    case v1::PROFILE_KEY_PATH:
      return ProfileKey::kPath;
    case v1::PROFILE_KEY_PARADIGM:
      return ProfileKey::kParadigm;
    case v1::PROFILE_KEY_CONTEXT:
      return ProfileKey::kContext;
    default:
      return MakeUnsupportedEnumError("key", key);
  }
}

// The API defines the "window" column in this form for every client.
std::string FormatVisitWindow(TimeRange window) {
  return std::format("--from @{} --to @{}", window.first, window.end());
}

// Returns a query with the mode and count of `request`.
absl::StatusOr<VisitQuery> ConvertVisitMode(
    const v1::FindVisitsRequest& request) {
  using Mode = VisitQuery::Mode;
  constexpr uint64_t kDefaultLongestCount = 10;
  const bool has_longest = request.longest() > 0;
  const bool has_nth = request.nth() > 0;
  if (int{has_longest} + int{has_nth} + int{request.histogram()} > 1) {
    return AttachDetails(
        absl::InvalidArgumentError(std::format(
            "longest, nth and histogram are mutually exclusive, got "
            "longest={}, nth={}, histogram={}",
            request.longest(), request.nth(), request.histogram())),
        {.reason = error_reasons::kInvalidValue,
         .field = has_longest ? "longest" : "nth"});
  }
  if (request.histogram()) return VisitQuery{.mode = Mode::kHistogram};
  if (has_nth) return VisitQuery{.mode = Mode::kNth, .count = request.nth()};
  return VisitQuery{
      .mode = Mode::kLongest,
      .count = has_longest ? request.longest() : kDefaultLongestCount};
}

}  // namespace

absl::StatusOr<QueryPlan> PlanReadProfile(const v1::ReadProfileRequest& request,
                                          const PlanContext& context) {
  ProfileQuery query = {.inclusive = request.inclusive(), .top = request.top()};
  ASSIGN_OR_RETURN(query.selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(query.key, ConvertProfileKey(request.key()));
  ASSIGN_OR_RETURN(query.grouping,
                   ConvertGrouping(request.grouping(), Grouping::kAll));
  if (request.max_groups() > 0) {
    return QueryFoldedProfile(context.index, query, request.max_groups(),
                              context.start, context.query_context);
  }
  return QueryProfile(context.index, query, context.start,
                      context.query_context);
}

absl::StatusOr<QueryPlan> PlanReadTimeline(
    const v1::ReadTimelineRequest& request, const PlanContext& context) {
  TimelineQuery query = {.bin_count = request.bins(),
                         .equal_bins = request.equal_bins(),
                         .max_rows = request.max_rows()};
  ASSIGN_OR_RETURN(query.selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(query.grouping,
                   ConvertGrouping(request.grouping(), Grouping::kLocation));
  return QueryTimeline(context.index, query, context.start,
                       context.query_context);
}

absl::StatusOr<QueryPlan> PlanReadSlices(const v1::ReadSlicesRequest& request,
                                         const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  return QuerySlices(context.index, selection, context.start,
                     context.query_context);
}

absl::StatusOr<QueryPlan> PlanReadStacks(const v1::ReadStacksRequest& request,
                                         const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  // Without `at`, the time is the window's start, or else its end.
  const std::string& time_text =
      request.at().empty() ? request.selection().from() : request.at();
  Ticks time = selection.range.last;
  if (!time_text.empty()) {
    ASSIGN_OR_RETURN(time, ResolveTime(context.index, "at", time_text));
  }
  return QueryStacks(context.index, selection, time, context.start,
                     context.query_context);
}

absl::StatusOr<QueryPlan> PlanFindVisits(const v1::FindVisitsRequest& request,
                                         const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  if (request.regions().empty())
    return MakeMissingValueError("regions", "specify a region name or pattern");
  ASSIGN_OR_RETURN(VisitQuery query, ConvertVisitMode(request));
  query.selection = selection;
  ASSIGN_OR_RETURN(
      query.regions,
      ResolveRegions(context.index, ToStringVector(request.regions())));
  return QueryVisits(context.index, std::move(query), FormatVisitWindow,
                     context.start, context.query_context);
}

absl::StatusOr<QueryPlan> PlanCompareProfiles(
    const v1::CompareProfilesRequest& request, const PlanContext& context) {
  ASSIGN_OR_RETURN(const Selection selection,
                   ResolveSelection(context.index, request.selection()));
  if (request.other_trace().empty()) {
    return MakeMissingValueError("other_trace",
                                 "specify the trace to compare with");
  }
  ASSIGN_OR_RETURN(const Index* other_index,
                   context.open_trace(request.other_trace()));
  ASSIGN_OR_RETURN(const Selection other_selection,
                   ResolveSelection(*other_index, request.selection()));
  return QueryComparison({&context.index, selection},
                         {other_index, other_selection}, request.inclusive(),
                         context.start, context.query_context);
}

}  // namespace traceq::server
