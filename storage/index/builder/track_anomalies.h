#ifndef STORAGE_INDEX_BUILDER_TRACK_ANOMALIES_H_
#define STORAGE_INDEX_BUILDER_TRACK_ANOMALIES_H_

#include <array>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "storage/model/anomalies.h"
#include "storage/model/types.h"

namespace traceq {

// Counts one location's anomalies, at the cost of one increment each.
class TrackAnomalies {
 public:
  // Adds `count` occurrences. The `label` and `value` of the first call become
  // the example. `label` must outlive this object.
  void RecordAnomaly(Anomaly anomaly, absl::string_view label, uint64_t value,
                     uint64_t count = 1) {
    Counter& counter = counters_[static_cast<size_t>(anomaly)];
    if (counter.count == 0) counter = {0, label, value};
    counter.count += count;
  }
  void RecordAnomalyAt(Anomaly anomaly, Ticks time, uint64_t count = 1) {
    RecordAnomaly(anomaly, "at tick", time, count);
  }

  void MergeInto(Anomalies& anomalies, LocationId location) const {
    for (size_t i = 0; i < counters_.size(); ++i) {
      const auto& [count, label, value] = counters_[i];
      if (count == 0) continue;
      anomalies.Add(
          static_cast<Anomaly>(i),
          absl::StrCat("location ", location, ", first ", label, " ", value),
          count);
    }
  }

 private:
  struct Counter {
    uint64_t count = 0;
    absl::string_view label;
    uint64_t value = 0;
  };
  std::array<Counter, kAnomalies.size()> counters_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_TRACK_ANOMALIES_H_
