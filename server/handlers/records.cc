#include "server/handlers/records.h"

#include "absl/strings/str_cat.h"
#include "server/handlers/request_fields.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/records/definitions.h"
#include "storage/query/records/events.h"

namespace traceq::server {
namespace {

absl::StatusOr<Stream> ConvertStream(v1::RecordStream stream) {
  switch (stream) {
    case v1::RECORD_STREAM_UNSPECIFIED:
    case v1::RECORD_STREAM_EVENTS:
      return Stream::kEvents;
    case v1::RECORD_STREAM_MARKERS:
      return Stream::kMarkers;
    case v1::RECORD_STREAM_SNAPSHOTS:
      return Stream::kSnapshots;
    case v1::RECORD_STREAM_STATISTICS:
      return Stream::kStatistics;
    default:
      return MakeUnsupportedEnumError("stream", stream);
  }
}

}  // namespace

absl::StatusOr<QueryPlan> PlanReadDefinitions(
    const v1::ReadDefinitionsRequest& request, const PlanContext& context) {
  ASSIGN_OR_RETURN(
      const KindSet kinds,
      ResolveKinds(Stream::kDefinitions, ToStringVector(request.kinds())));
  if (!request.local()) {
    return QueryDefinitions(
        context.index, {.kinds = kinds, .name = request.name()}, context.start);
  }
  if (!request.name().empty()) {
    return MakeInvalidValueError("name", "must be empty if local is set",
                                 request.name());
  }
  return QueryEvents(
      context.index,
      {.stream = Stream::kDefinitions, .kinds = kinds, .unsorted = true},
      context.start);
}

absl::StatusOr<QueryPlan> PlanReadEvents(const v1::ReadEventsRequest& request,
                                         const PlanContext& context) {
  EventQuery query = {.unsorted = request.unsorted(),
                      .open_frames = request.open_frames()};
  ASSIGN_OR_RETURN(query.stream, ConvertStream(request.stream()));
  ASSIGN_OR_RETURN(query.selection,
                   ResolveSelection(context.index, request.selection()));
  ASSIGN_OR_RETURN(query.kinds,
                   ResolveKinds(query.stream, ToStringVector(request.kinds())));
  ASSIGN_OR_RETURN(query.regions,
                   ResolveRegionFilter(context.index, request.regions()));
  if (query.open_frames && query.stream != Stream::kEvents) {
    return AttachDetails(
        absl::InvalidArgumentError(
            absl::StrCat("open_frames requires the stream of events, got ",
                         v1::RecordStream_Name(request.stream()))),
        {.reason = error_reasons::kInvalidValue, .field = "open_frames"});
  }
  if (!context.is_unlimited) query.records_per_part = 0;
  return QueryEvents(context.index, query, context.start);
}

}  // namespace traceq::server
