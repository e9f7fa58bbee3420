// Results whose rows are computed in batches, and then split into pages.

#ifndef STORAGE_QUERY_CORE_BATCHED_RESULT_H_
#define STORAGE_QUERY_CORE_BATCHED_RESULT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/record_reader.h"
#include "storage/query/core/result_schema.h"

namespace traceq {

// One batch of result rows.
struct Rows {
  RecordBatch records;
  std::vector<std::string> notes;
  bool is_last = true;
};

using ComputeBatch =
    std::move_only_function<absl::Status(uint64_t batch_index, Rows& rows)>;

// Returns a result that calls `compute` lazily for each batch of rows, until
// one has `is_last` set. A resumed result starts at the batch in `start`.
// `context` must outlive the result. The result's `part_bytes` is at least
// `expected_batch_bytes`; a larger batch reserves the excess from `context`.
QueryResult CreateBatchedResult(const ResultSchema& schema,
                                QueryContext& context, Position start,
                                ComputeBatch compute,
                                uint64_t expected_batch_bytes = 0);

// Like CreateBatchedResult, for a query that decodes all of the expected chunks
// of `context`.
QueryResult CreateBatchedScanResult(const ResultSchema& schema,
                                    QueryContext& context, Position start,
                                    ComputeBatch compute);

// For a result of `part_count` independent parts, with `batch_size` parts per
// batch: computes the parts of batch `batch_index` on all cores, and
// concatenates them in `rows`.
absl::Status ComputeInParts(
    size_t part_count, size_t batch_size, uint64_t batch_index,
    QueryContext& context, Rows& rows,
    absl::FunctionRef<absl::Status(size_t part_index, Rows& part_rows)>
        compute);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_BATCHED_RESULT_H_
