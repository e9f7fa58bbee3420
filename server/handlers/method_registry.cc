#include "server/handlers/method_registry.h"

#include <vector>

#include "server/handlers/mpi.h"
#include "server/handlers/records.h"
#include "server/handlers/regions.h"
#include "server/handlers/series.h"
#include "server/handlers/traces.h"

namespace traceq::server {

std::span<const Method> GetMethods() {
  static const auto* const kMethods = new std::vector<Method>{
      MakeMethod("ListTraces", HandleListTraces),
      MakeMethod("GetTrace", HandleGetTrace),
      MakeMethod("IndexTrace", HandleIndexTrace),
      MakeRecordMethod("ReadDefinitions", PlanReadDefinitions),
      MakeRecordMethod("ReadEvents", PlanReadEvents),
      MakeRecordMethod("ListMetrics", PlanListMetrics),
      MakeRecordMethod("ReadSeries", PlanReadSeries),
      MakeRecordMethod("SummarizeSeries", PlanSummarizeSeries),
      MakeRecordMethod("ReadProfile", PlanReadProfile),
      MakeRecordMethod("ReadTimeline", PlanReadTimeline),
      MakeRecordMethod("ReadSlices", PlanReadSlices),
      MakeRecordMethod("ReadStacks", PlanReadStacks),
      MakeRecordMethod("ReadMatrix", PlanReadMatrix),
      MakeRecordMethod("MatchMessages", PlanMatchMessages),
      MakeRecordMethod("ReadWaits", PlanReadWaits),
      MakeRecordMethod("FindVisits", PlanFindVisits),
      MakeRecordMethod("CompareProfiles", PlanCompareProfiles),
  };
  return *kMethods;
}

}  // namespace traceq::server
