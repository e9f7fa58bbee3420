#include "storage/query/core/batched_result.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// Pages through computed batches. Position::resume_key is the batch index.
class BatchReader final : public RecordReader {
 public:
  BatchReader(QueryContext& context, Position start, ComputeBatch compute,
              uint64_t part_bytes)
      : context_(context),
        position_(start),
        compute_(std::move(compute)),
        part_bytes_(part_bytes),
        reservation_(context.CreateReservation()) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    uint64_t& delivered_count = position_.skip_count;
    if (rows_ && delivered_count >= rows_->records.size()) {
      if (rows_->is_last) return false;
      rows_.reset();
      reservation_.Release();
      position_ = {0, position_.resume_key + 1, 0};
    }
    if (!rows_) {
      RETURN_IF_ERROR(ComputeRows());
      page.notes = rows_->notes;
    }
    const RecordBatch& records = rows_->records;
    const size_t first_index =
        std::min<uint64_t>(delivered_count, records.size());
    Buffer<uint32_t> indices(
        std::min(limits.max_records, records.size() - first_index));
    std::ranges::iota(indices, static_cast<uint32_t>(first_index));
    page.records.Truncate(0);
    delivered_count +=
        AppendWithinLimits(records, indices, limits, page.records);
    page.next = position_;
    page.progress = context_.progress();
    return true;
  }

 private:
  absl::Status ComputeRows() {
    rows_.emplace();
    RETURN_IF_ERROR(compute_(position_.resume_key, *rows_));
    const uint64_t batch_bytes = rows_->records.GetMemoryBytes();
    if (batch_bytes <= part_bytes_) return absl::OkStatus();
    return reservation_.Resize(batch_bytes - part_bytes_);
  }

  const QueryContext& context_;
  Position position_;
  ComputeBatch compute_;
  const uint64_t part_bytes_;
  MemoryReservation reservation_;
  std::optional<Rows> rows_;
};

}  // namespace

QueryResult CreateBatchedResult(const ResultSchema& schema,
                                QueryContext& context, Position start,
                                ComputeBatch compute,
                                uint64_t expected_batch_bytes) {
  QueryResult result = QueryResult::Create(schema, context.progress());
  result.part_bytes = std::max(result.part_bytes, expected_batch_bytes);
  result.parts.push_back(std::make_unique<BatchReader>(
      context, start, std::move(compute), result.part_bytes));
  return result;
}

QueryResult CreateBatchedScanResult(const ResultSchema& schema,
                                    QueryContext& context, Position start,
                                    ComputeBatch compute) {
  QueryResult result = QueryResult::Create(schema, context.progress());
  result.EstimateScanMemory();
  result.parts.push_back(std::make_unique<BatchReader>(
      context, start, std::move(compute), result.part_bytes));
  return result;
}

absl::Status ComputeInParts(
    size_t part_count, size_t batch_size, uint64_t batch_index,
    QueryContext& context, Rows& rows,
    absl::FunctionRef<absl::Status(size_t, Rows&)> compute) {
  // `batch_index` comes from a cursor, so the product could overflow.
  batch_index = std::min<uint64_t>(batch_index, part_count);
  const size_t first_part = std::min(part_count, batch_index * batch_size);
  std::vector<Rows> part_results(std::min(batch_size, part_count - first_part));
  RETURN_IF_ERROR(context.ForEach(part_results.size(), [&](size_t i) {
    return compute(first_part + i, part_results[i]);
  }));
  for (Rows& part_rows : part_results) {
    if (rows.notes.empty()) rows.notes = part_rows.notes;
    if (rows.records.empty()) {
      rows.records = std::move(part_rows.records);
    } else {
      rows.records.AppendRange(part_rows.records, 0, part_rows.records.size());
    }
  }
  rows.is_last = first_part + part_results.size() == part_count;
  return absl::OkStatus();
}

}  // namespace traceq
