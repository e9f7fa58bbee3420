// Non-fatal irregularities in a trace. Each one increments the count of a named
// anomaly, and the import continues.

#ifndef STORAGE_MODEL_ANOMALIES_H_
#define STORAGE_MODEL_ANOMALIES_H_

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace traceq {

enum class Anomaly : uint8_t {
  kFileMissing,
  kFileCut,
  kFileDamaged,
  kRecordTooLarge,
  kUnknownRecord,
  kStrayFile,
  kNoLocalDefinitions,
  kNoClock,
  kWrongEventCount,
  kRepeatedDefinition,
  kUndefinedReference,
  kTimeRunsBackwards,
  kLeaveOnEmptyStack,
  kLeaveOfClosedRegion,
  kOverlappingFrames,
  kFrameNeverLeft,
  kRankOutsideCommunicator,
  kMetricMismatch,
  kMisplacedRecord,
  kTextColumn,
};

struct AnomalySpec {
  absl::string_view name;
  bool loses_data;  // If true, the anomaly makes the trace incomplete.
  absl::string_view description;
};

// Indexed by Anomaly.
inline constexpr auto kAnomalies = std::to_array<AnomalySpec>({
    {"file_missing", true,
     "A file of the archive is missing or cannot be read."},
    {"file_cut", true, "A file is truncated; its complete records are served."},
    {"file_damaged", true,
     "A byte range of a file cannot be decoded and was skipped."},
    {"record_too_large", true,
     "A record has more than 262,144 list values or bytes of text and was "
     "dropped."},
    {"unknown_record", false, "A record of an unknown kind was skipped."},
    {"stray_file", false,
     "An event file of a location that is not defined was ignored."},
    {"no_local_definitions", false,
     "No location has local definitions, so ids and times are as recorded."},
    {"no_clock", false,
     "The clock's rate is not defined; a tick is shown as a nanosecond."},
    {"wrong_event_count", false,
     "A location's declared event count differs from its actual count."},
    {"repeated_definition", false,
     "An id is defined more than once; the last definition is used."},
    {"undefined_reference", false,
     "A record refers to an id that is not defined."},
    {"time_runs_backwards", false,
     "An event is earlier than the previous event of its location."},
    {"leave_on_empty_stack", false,
     "A leave occurred with no open frame and was ignored."},
    {"leave_of_closed_region", false,
     "A leave names a region that is not open; it closed the innermost frame."},
    {"overlapping_frames", false,
     "A leave closed a frame that was not the innermost."},
    {"frame_never_left", false,
     "A frame was never left; it ends at its location's last event."},
    {"rank_outside_communicator", false,
     "A message names a rank that its communicator does not have."},
    {"metric_mismatch", false,
     "A metric event's values do not match its definition; the mismatched "
     "values are in no series."},
    {"misplaced_record", true,
     "A record belongs to no known location, or to one that another file "
     "holds, and was dropped."},
    {"text_column", false,
     "A sensor log's column holds text and was not imported as a metric."},
});
static_assert(kAnomalies.size() ==
              std::to_underlying(Anomaly::kTextColumn) + 1);

// Counts and examples for each Anomaly. Not thread-safe: each thread fills its
// own instance, and the instances are merged.
class Anomalies {
 public:
  static constexpr size_t kMaxExamples = 8;
  static constexpr size_t kMaxExampleBytes = 1024;

  struct Occurrences {
    uint64_t count = 0;
    // The first kMaxExamples in sorted order, so they do not depend on thread
    // scheduling.
    std::set<std::string> examples;
  };

  // Adds `count` occurrences. `example` names the file and offset, or the
  // location and time.
  void Add(Anomaly anomaly, absl::string_view example, uint64_t count = 1);
  void Merge(const Anomalies& other);

  const Occurrences& operator[](Anomaly anomaly) const {
    return occurrences_[std::to_underlying(anomaly)];
  }
  bool has_data_loss() const;

 private:
  std::array<Occurrences, kAnomalies.size()> occurrences_;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_ANOMALIES_H_
