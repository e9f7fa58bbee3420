#include "server/execution/trace_info.h"

#include <cstddef>
#include <cstdint>
#include <string>

#include "storage/index/reader/index.h"
#include "storage/model/kinds.h"

namespace traceq::server {
namespace {

void AddAnomalies(const Anomalies& anomalies, v1::TraceInfo& info) {
  for (size_t i = 0; i < kAnomalies.size(); ++i) {
    const Anomalies::Occurrences& occurrences =
        anomalies[static_cast<Anomaly>(i)];
    if (occurrences.count == 0) continue;
    v1::Anomaly& anomaly = *info.add_anomalies();
    anomaly.set_name(std::string(kAnomalies[i].name));
    anomaly.set_count(occurrences.count);
    anomaly.set_loses_data(kAnomalies[i].loses_data);
    anomaly.set_description(std::string(kAnomalies[i].description));
    for (const std::string& example : occurrences.examples)
      anomaly.add_examples(ToUtf8(example));
  }
}

void AddEventCounts(const Index& index, v1::TraceInfo& info) {
  for (size_t kind = 0; kind < kStoredKindCount; ++kind) {
    const KindSpec& spec = kKinds[kind];
    const uint64_t count = index.GetRecordCount(kind);
    if (spec.stream == Stream::kEvents && count > 0)
      (*info.mutable_event_counts())[std::string(spec.name)] = count;
  }
}

}  // namespace

v1::TraceSummary SummarizeTrace(const Index& index) {
  v1::TraceSummary summary;
  summary.set_complete(!index.anomalies().has_data_loss());
  summary.set_ticks_per_second(index.ticks_per_second());
  if (!index.extent().empty()) {
    summary.set_begin(index.extent().first);
    summary.set_end(index.extent().end());
  }
  return summary;
}

v1::TraceInfo DescribeTrace(const OpenTrace& trace) {
  const Index& index = *trace.index;
  v1::TraceInfo info;
  info.set_trace(ToUtf8(trace.name));
  info.set_format(std::string(trace.format));
  *info.mutable_summary() = SummarizeTrace(index);
  info.set_events(index.CountEvents());
  info.set_locations(index.locations().size());
  info.set_definitions(index.definitions().records().size() +
                       index.definitions().strings().size());
  info.set_index_bytes(index.file_bytes());
  AddAnomalies(index.anomalies(), info);
  for (const auto& [name, value] : index.properties()) {
    v1::Property& property = *info.add_properties();
    property.set_name(ToUtf8(name));
    property.set_value(ToUtf8(value));
  }
  AddEventCounts(index, info);
  return info;
}

}  // namespace traceq::server
