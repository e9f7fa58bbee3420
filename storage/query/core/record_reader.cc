#include "storage/query/core/record_reader.h"

#include <algorithm>
#include <span>

#include "absl/numeric/int128.h"

namespace traceq {

namespace {

// Values that every record has: time, location and attribute count.
constexpr size_t kCommonValueCount = 3;

size_t CountListValues(RecordView record) {
  const std::span<const Field> fields = record.spec().fields();
  size_t value_count = 0;
  for (int f = 0; f < std::ssize(fields); ++f) {
    if (fields[f].is_list())
      value_count += record.GetList(f).size() * fields[f].element_field_count;
  }
  return value_count;
}

}  // namespace

Progress ComputeProgress(TimeRange range, uint64_t bytes_done,
                         uint64_t total_bytes) {
  if (range.empty() || total_bytes == 0) return {};
  bytes_done = std::min(bytes_done, total_bytes);
  const auto elapsed = static_cast<Ticks>(
      absl::uint128(range.end() - range.first) * bytes_done / total_bytes);
  return {{range.first, range.first + elapsed, range.end()},
          {0, bytes_done, total_bytes}};
}

uint64_t EstimateBytesDone(const Progress& bounds, Ticks time) {
  return static_cast<uint64_t>(
      absl::uint128(bounds.bytes.maximum) * (time - bounds.time.minimum) /
      std::max<Ticks>(1, bounds.time.maximum - bounds.time.minimum));
}

size_t PageLimits::GetRecordCapacity(const KindSpec& spec) const {
  const size_t values_per_record =
      spec.declared_field_count + kCommonValueCount;
  return std::clamp<size_t>(max_values / values_per_record, 1, max_records);
}

void QueryResult::EstimateScanMemory(uint64_t buffered_bytes) {
  constexpr uint64_t kMaxSmallScanBytes = 256 << 10;
  if (initial_progress.bytes.maximum > kMaxSmallScanBytes ||
      buffered_bytes > 4 * kLargePartBytes) {
    part_bytes = kLargePartBytes + buffered_bytes;
  }
}

QueryResult QueryResult::Create(const ResultSchema& schema,
                                Progress initial_progress) {
  return {.initial_progress = initial_progress,
          .has_times = schema.is_timed(),
          .has_locations = schema.is_timed(),
          .schema = &schema};
}

size_t AppendWithinLimits(const RecordBatch& records,
                          std::span<const uint32_t> indices,
                          PageLimits& remaining_capacity, RecordBatch& page) {
  size_t max_record_width = 0;
  for (const Table& table : records.tables()) {
    if (table.row_count > 0)
      max_record_width =
          std::max<size_t>(max_record_width, table.spec->declared_field_count);
  }
  max_record_width += kCommonValueCount;
  size_t count = std::min({indices.size(), remaining_capacity.max_records,
                           remaining_capacity.max_values / max_record_width});
  size_t value_count = count * max_record_width + records.list_value_count();
  if (value_count > remaining_capacity.max_values) {
    value_count = 0;
    for (size_t i = 0; i < count; ++i) {
      value_count += max_record_width + CountListValues(records[indices[i]]);
      if (value_count > remaining_capacity.max_values) {
        count = i;
        break;
      }
    }
  }
  if (count == 0 && page.empty() && !indices.empty()) {
    count = 1;
    value_count = remaining_capacity.max_values;
  }
  page.AppendFrom(records, indices.first(count));
  remaining_capacity.max_records -= count;
  remaining_capacity.max_values -=
      std::min(value_count, remaining_capacity.max_values);
  return count;
}

}  // namespace traceq
