#include "storage/query/series/metric_list.h"

#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "storage/query/core/batched_result.h"
#include "storage/query/core/names.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/series/metrics.h"

namespace traceq {
namespace {

constexpr ColumnList kMetricColumns = {
    columns::Unsigned("id"),
    columns::String("name"),
    columns::TypeName("type"),
    columns::String("unit"),
    columns::Unsigned("samples"),
    columns::Unsigned("samples_taken"),
    columns::Enum("mode", enums::kMetricMode),
    columns::Enum("base", enums::kBase),
    columns::Signed("exponent")};
constexpr ResultSchema kMetricSchema =
    MakeResultSchema("metric", {kMetricColumns, columns::Unsigned("series"),
                                columns::String("description")});
constexpr ResultSchema kSeriesSchema =
    MakeResultSchema("series", {kMetricColumns, columns::Unsigned("location"),
                                columns::Tagged("scope", "scope_type")});

auto GetMetricCells(const Index& index, const Metric& metric,
                    std::span<const SeriesEntry* const> series_list) {
  uint64_t stored_count = 0;
  uint64_t taken_count = 0;
  for (const SeriesEntry* series : series_list) {
    for (SampleRunIterator page = index.GetSampleRuns(*series); page.Valid();
         page.Next()) {
      stored_count += page.stats().sample_count;
      taken_count += page.stats().sample_count + page.stats().unstored_count;
    }
  }
  Type type = metric.type;
  if (!series_list.empty()) type = series_list.front()->value_type;
  return std::tuple(
      Cell<"id">(metric.id), Cell<"name">(metric.name), Cell<"type">(type),
      Cell<"unit">(metric.unit), Cell<"samples">(stored_count),
      Cell<"samples_taken">(taken_count), Cell<"mode">(metric.mode),
      Cell<"base">(metric.base), Cell<"exponent">(metric.exponent));
}

void AppendMetricRows(const Index& index, const MetricQuery& query,
                      const Metric& metric, RecordBatch& records) {
  const std::vector<const SeriesEntry*> series_list =
      FindSeries(index, metric.id, query.selection);
  if (!query.each_series) {
    RowBuilder<kMetricSchema>(records).Append(
        GetMetricCells(index, metric, series_list),
        Cell<"series">(series_list.size()),
        Cell<"description">(metric.description));
    return;
  }
  RowBuilder<kSeriesSchema> builder(records);
  for (const SeriesEntry* series : series_list) {
    builder.Append(
        GetMetricCells(index, metric, std::span(&series, 1)),
        Cell<"location">(series->location),
        Cell<"scope">(GetScope(index.definitions(), *series).ToTaggedValue()));
  }
}

}  // namespace

QueryResult QueryMetrics(const Index& index, const MetricQuery& query,
                         Position start, QueryContext& context) {
  const auto compute = [&index, query](uint64_t /*batch*/, Rows& rows) {
    const Definitions& definitions = index.definitions();
    std::set<uint64_t> ids;
    definitions.ForEach(kinds::kMetricMember,
                        [&](RecordView member) { ids.insert(member[0]); });
    for (const uint64_t id : ids) {
      if (query.name.empty() ||
          NameMatches(query.name, definitions.GetName(Type::kMetricMember, id)))
        AppendMetricRows(index, query, FindMetric(index, id), rows.records);
    }
    return absl::OkStatus();
  };
  return CreateBatchedResult(query.each_series ? kSeriesSchema : kMetricSchema,
                             context, start, compute);
}

}  // namespace traceq
