#include "storage/query/series/metrics.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/names.h"

namespace traceq {
namespace {

constexpr Kind kMember = kinds::kMetricMember;

// Metrics with the same name are treated as one, as when each rank defines its
// own. Fails if they differ in mode, type, exponent or unit, or if two have a
// series with the same location and scope.
absl::Status CheckUnambiguous(const Index& index,
                              std::span<const SeriesEntry* const> series_list) {
  struct SameNameMetrics {
    std::set<uint64_t> members;
    std::set<std::tuple<uint64_t, Type, int64_t, std::string>> semantics;
    std::map<std::tuple<LocationId, Type, uint64_t>, uint64_t> member_by_scope;
    bool has_overlap = false;
  };
  const Definitions& definitions = index.definitions();
  std::map<std::string, SameNameMetrics> metrics_by_name;
  for (const SeriesEntry* series : series_list) {
    const Metric metric = FindMetric(index, series->member);
    SameNameMetrics& same_name_metrics =
        metrics_by_name[definitions.GetName(Type::kMetricMember, metric.id)];
    same_name_metrics.members.insert(metric.id);
    same_name_metrics.semantics.emplace(metric.mode, metric.type,
                                        metric.exponent,
                                        definitions.GetString(metric.unit));
    const Scope scope = GetScope(definitions, *series);
    const std::tuple scope_key(series->location, scope.type, scope.id);
    const auto first_metric =
        same_name_metrics.member_by_scope.try_emplace(scope_key, metric.id)
            .first;
    if (first_metric->second != metric.id) same_name_metrics.has_overlap = true;
  }
  for (const auto& [name, same_name_metrics] : metrics_by_name) {
    if (!same_name_metrics.has_overlap &&
        same_name_metrics.semantics.size() == 1)
      continue;
    const std::string message =
        absl::StrCat("metric \"", name,
                     "\" is ambiguous: ", same_name_metrics.members.size(),
                     " metrics have that name; choose one by its id: #",
                     absl::StrJoin(same_name_metrics.members, ", #"));
    return AttachDetails(absl::FailedPreconditionError(message),
                         {.reason = error_reasons::kInvalidValue,
                          .field = "metric",
                          .value = name});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint64_t>> ResolveMembers(
    const Definitions& definitions, const std::string& name) {
  uint64_t id = 0;
  const bool is_id =
      name.starts_with('#') && absl::SimpleAtoi(name.substr(1), &id);
  if (is_id && definitions.Contains(Type::kMetricMember, id))
    return std::vector{id};
  return FindByName(definitions, kMember, name, "metric");
}

// Returns the series of `members` whose scope contains one of `locations`, such
// as a sensor of its node.
std::vector<const SeriesEntry*> FindSeriesByScope(
    const Index& index, std::span<const uint64_t> members,
    std::span<const LocationId> locations) {
  std::vector<const SeriesEntry*> matches;
  for (const uint64_t member : members) {
    for (const SeriesEntry& series : index.GetSeries(member)) {
      const Scope scope = GetScope(index.definitions(), series);
      const auto is_in_scope = [&](LocationId location) {
        return ScopeContains(index, scope, location);
      };
      if (std::ranges::any_of(locations, is_in_scope))
        matches.push_back(&series);
    }
  }
  return matches;
}

}  // namespace

Metric FindMetric(const Index& index, uint64_t id) {
  const RecordView member = *index.definitions().Find(Type::kMetricMember, id);
  return {.id = id,
          .name = member[GetFieldIndex(kMember, "name")],
          .description = member[GetFieldIndex(kMember, "description")],
          .mode = member[GetFieldIndex(kMember, "mode")],
          .type = static_cast<Type>(member[GetFieldIndex(kMember, "type")]),
          .base = member[GetFieldIndex(kMember, "base")],
          .exponent =
              static_cast<int64_t>(member[GetFieldIndex(kMember, "exponent")]),
          .unit = member[GetFieldIndex(kMember, "unit")]};
}

std::string FormatUnit(const Definitions& definitions, const Metric& metric) {
  const absl::string_view unit =
      definitions.GetString(metric.unit).substr(0, kMaxNameBytes);
  if (metric.exponent == 0) return std::string(unit);
  return absl::StrCat(metric.base == 0 ? "2^" : "10^", metric.exponent, " ",
                      unit);
}

Scope GetScope(const Definitions& definitions, const SeriesEntry& series) {
  constexpr Kind kInstance = kinds::kMetricInstance;
  constexpr std::array kScopeTypes = {Type::kLocation, Type::kLocationGroup,
                                      Type::kSystemTreeNode, Type::kGroup};
  const std::optional<RecordView> metric =
      definitions.Find(Type::kMetric, series.metric);
  if (!metric || metric->kind() != kInstance)
    return {Type::kLocation, series.location};
  const uint64_t scope = (*metric)[GetFieldIndex(kInstance, "scope")];
  return {scope < kScopeTypes.size() ? kScopeTypes[scope] : Type::kUint64,
          (*metric)[GetFieldIndex(kInstance, "scope_id")]};
}

bool ScopeContains(const Index& index, Scope scope, LocationId location) {
  const Definitions& definitions = index.definitions();
  if (scope.type == Type::kGroup) {
    return std::ranges::contains(
        index.ranks().FindGroup(scope.id).GetLocations(), location);
  }
  if (scope.type == Type::kLocation) return scope.id == location;
  return std::ranges::any_of(
      definitions.GetAncestors(Type::kLocation, location),
      [&](RecordView ancestor) {
        return kKinds[ancestor.kind()].defined_type == scope.type &&
               ancestor[0] == scope.id;
      });
}

std::vector<const SeriesEntry*> FindSeries(const Index& index, uint64_t member,
                                           const Selection& selection) {
  std::vector<const SeriesEntry*> matches;
  for (const SeriesEntry& series : index.GetSeries(member)) {
    if (selection.ContainsLocation(series.location)) matches.push_back(&series);
  }
  return matches;
}

absl::StatusOr<std::vector<const SeriesEntry*>> ResolveSeries(
    const Index& index, const std::string& name, const Selection& selection) {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> members,
                   ResolveMembers(index.definitions(), name));
  std::vector<const SeriesEntry*> series_list;
  for (const uint64_t member : members)
    series_list.append_range(FindSeries(index, member, selection));
  if (series_list.empty() && selection.locations)
    series_list = FindSeriesByScope(index, members, *selection.locations);
  if (members.size() > 1) RETURN_IF_ERROR(CheckUnambiguous(index, series_list));
  return series_list;
}

}  // namespace traceq
