// The first pass over a file. Collects the names, communicators and minimum
// time, which may appear anywhere in the file and are required to translate
// records.

#ifndef STORAGE_IMPORT_CLOG2_SLICE_METADATA_H_
#define STORAGE_IMPORT_CLOG2_SLICE_METADATA_H_

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "storage/import/clog2/log_file.h"

namespace traceq::clog2 {

struct CommRecord {
  enum Action : int32_t {
    kWorld = 0,
    kFree = 10,
    kLocalGroup = 101,
    kRemoteGroup = 102,
    kInter = 1000
  };

  static CommRecord FromRecord(const Record& record);

  Address logger;
  int32_t action;
  Address member;  // The described communicator, and the logger's rank in it.
  int32_t world_rank;
  std::string global_id;  // Equal in every file, regardless of byte order.
};

// The definition of a state, or of a solo event if `closing_id` is unset.
struct EventDefinition {
  int32_t opening_id;
  std::optional<int32_t> closing_id;
  std::string color = {};
  std::string name = {};
  std::string format = {};
};

// A run of records that ends at the next kTimeShift record or at the end of the
// slice.
struct TimeShiftSegment {
  // In seconds. Unset if the previous shift applies.
  std::optional<double> shift = {};
  double min_seconds = std::numeric_limits<double>::infinity();
};

// A thread that logged a record, with its ids as stored in the file.
struct LoggerThread {
  auto operator<=>(const LoggerThread&) const = default;

  int32_t comm;
  int32_t rank;
  int32_t thread;
};

// The metadata of one slice. Its vectors are in file order.
struct SliceMetadata {
  static SliceMetadata FromSlice(SliceReader reader, const Preamble& preamble);

  SliceReadResult read_result;
  std::vector<CommRecord> comm_records;
  std::vector<EventDefinition> definitions;
  std::vector<std::pair<std::string, int32_t>> constants;
  std::vector<TimeShiftSegment> shift_segments = {{}};
  std::set<LoggerThread> loggers;
  std::set<int32_t> event_ids;
  // The (logger, peer) communicator ids of messages between two groups.
  std::set<std::pair<int32_t, int32_t>> inter_comms;
};

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_SLICE_METADATA_H_
