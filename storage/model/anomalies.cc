#include "storage/model/anomalies.h"

#include <iterator>
#include <utility>

namespace traceq {

void Anomalies::Add(Anomaly anomaly, absl::string_view example,
                    uint64_t count) {
  Occurrences& occurrences = occurrences_[std::to_underlying(anomaly)];
  occurrences.count += count;
  occurrences.examples.emplace(example.substr(0, kMaxExampleBytes));
  if (occurrences.examples.size() > kMaxExamples) {
    occurrences.examples.erase(std::prev(occurrences.examples.end()));
  }
}

void Anomalies::Merge(const Anomalies& other) {
  for (size_t i = 0; i < occurrences_.size(); ++i) {
    occurrences_[i].count += other.occurrences_[i].count;
    for (const std::string& example : other.occurrences_[i].examples) {
      Add(static_cast<Anomaly>(i), example, 0);
    }
  }
}

bool Anomalies::has_data_loss() const {
  for (size_t i = 0; i < occurrences_.size(); ++i) {
    if (kAnomalies[i].loses_data && occurrences_[i].count > 0) return true;
  }
  return false;
}

}  // namespace traceq
