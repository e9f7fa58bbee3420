// Types shared by all queries that return records.

#ifndef STORAGE_QUERY_CORE_RECORD_READER_H_
#define STORAGE_QUERY_CORE_RECORD_READER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/model/definitions.h"
#include "storage/model/record_batch.h"
#include "storage/query/core/result_schema.h"

namespace traceq {

// A position in a query result, from which a new reader can resume. It depends
// only on the archive and the query. The default value is the start.
struct Position {
  // Each query defines the meaning of `phase` and `resume_key`.
  uint64_t phase = 0;
  uint64_t resume_key = 0;
  // The number of records from `resume_key` on that were already delivered.
  uint64_t skip_count = 0;
};

struct Progress {
  struct Gauge {
    uint64_t minimum = 0;
    uint64_t current = 0;
    uint64_t maximum = 0;
  };
  Gauge time = {};
  Gauge bytes = {};  // Stored bytes that the query reads.
};

// Returns the progress of work that is not in time order: the current time is
// interpolated in `range` from `bytes_done` / `total_bytes`.
Progress ComputeProgress(TimeRange range, uint64_t bytes_done,
                         uint64_t total_bytes);
// The inverse, for work in time order: interpolates the bytes done from `time`.
uint64_t EstimateBytesDone(const Progress& bounds, Ticks time);

struct Page {
  RecordBatch records;  // May be empty if no scanned record matched.
  Position next;
  Progress progress;
  std::vector<std::string> notes;  // Readers append to it, and never clear it.
};

struct PageLimits {
  static constexpr size_t kMaxRecords = size_t{1} << 15;

  // Returns how many records fit in a page, not counting their lists and texts.
  size_t GetRecordCapacity(const KindSpec& spec) const;
  size_t GetRecordCapacity(const ResultSchema& schema) const {
    return GetRecordCapacity(schema.spec);
  }

  size_t max_records = kMaxRecords;
  // Limit on the total of fields, timestamps and list values. A record is never
  // split across pages.
  size_t max_values = size_t{1} << 18;
};

// Appends to `page` as many of the records at `indices` as fit in
// `remaining_capacity`, subtracts them from it, and returns their count. An
// empty `page` always accepts one record.
size_t AppendWithinLimits(const RecordBatch& records,
                          std::span<const uint32_t> indices,
                          PageLimits& remaining_capacity, RecordBatch& page);

class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Replaces `page` with the next page, after a bounded amount of work. Returns
  // false at the end.
  virtual absl::StatusOr<bool> Next(PageLimits limits, Page& page) = 0;
};

// The result of a query: consecutive parts, which may be read in parallel.
struct QueryResult {
  // Returns a result without parts, for rows of `schema`, which must have
  // static storage duration.
  static QueryResult Create(const ResultSchema& schema,
                            Progress initial_progress = {});

  // The maximum `part_bytes` of a small result, and the minimum of a large one.
  static constexpr uint64_t kSmallPartBytes = 2 << 20;
  static constexpr uint64_t kLargePartBytes = 4 << 20;

  // For a result that decodes all chunks counted in `initial_progress`: raises
  // `part_bytes` if those chunks or `buffered_bytes` are large.
  void EstimateScanMemory(uint64_t buffered_bytes = 0);

  // The stored kinds that the result may contain. Empty if `schema` is set.
  KindSet kinds = {};
  Progress initial_progress = {};
  bool has_times = false;
  bool has_locations = false;
  std::vector<std::string> notes = {};  // Informational messages for the user.
  std::vector<std::pair<std::string, uint64_t>> totals = {};
  // The definitions that the records' ids refer to; null for those of the
  // trace.
  const Definitions* definitions = nullptr;
  std::vector<std::unique_ptr<RecordReader>> parts = {};
  // Approximate memory used while reading one part.
  uint64_t part_bytes = kSmallPartBytes;
  // For a computed result: the schema of its rows, whose kind is kResultKind.
  const ResultSchema* schema = nullptr;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_RECORD_READER_H_
