#include "storage/index/format/byte_codec.h"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace traceq {
namespace {

struct SignedRange {
  int64_t minimum = INT64_MAX;
  int64_t maximum = INT64_MIN;
};

TRACEQ_VECTORIZED SignedRange
ComputeSignedRange(std::span<const uint64_t> values) {
  SignedRange range;
  for (const uint64_t value : values) {
    range.minimum = std::min(range.minimum, static_cast<int64_t>(value));
    range.maximum = std::max(range.maximum, static_cast<int64_t>(value));
  }
  return range;
}

TRACEQ_VECTORIZED void ComputeDeltas(const uint64_t* __restrict values,
                                     size_t count, size_t lag,
                                     uint64_t* __restrict out) {
  for (size_t i = lag; i < count; ++i) {
    out[i - lag] = values[i] - values[i - lag];
  }
}

// The inverse of ComputeDeltas(), in place.
void AccumulateDeltas(std::span<uint64_t> values, size_t lag) {
  if (lag > 1) {
    for (size_t i = lag; i < values.size(); ++i) values[i] += values[i - lag];
    return;
  }
  // Keeps the sum in a register, where the general loop would reload it.
  uint64_t sum = 0;
  for (uint64_t& value : values) {
    sum += value;
    value = sum;
  }
}

TRACEQ_VECTORIZED void ExtractBytePlane(std::span<const uint64_t> values,
                                        uint64_t base, unsigned plane,
                                        uint8_t* __restrict out) {
  for (const uint64_t value : values) {
    *out++ = static_cast<uint8_t>((value - base) >> 8 * plane);
  }
}

template <unsigned kPlaneCount>
inline void JoinFixedWidthPlanes(const uint8_t* __restrict planes, size_t count,
                                 uint64_t base, uint64_t* __restrict out) {
  using Word = std::conditional_t<kPlaneCount <= 4, uint32_t, uint64_t>;
  for (size_t i = 0; i < count; ++i) {
    Word word = 0;
    for (unsigned p = 0; p < kPlaneCount; ++p) {
      word |= Word{planes[p * count + i]} << 8 * p;
    }
    out[i] = base + word;
  }
}

TRACEQ_VECTORIZED __attribute__((flatten)) void JoinPlanes(
    const uint8_t* planes, unsigned width, size_t count, uint64_t base,
    uint64_t* out) {
  switch (width) {
    case 0:
      return JoinFixedWidthPlanes<0>(planes, count, base, out);
    case 1:
      return JoinFixedWidthPlanes<1>(planes, count, base, out);
    case 2:
      return JoinFixedWidthPlanes<2>(planes, count, base, out);
    case 3:
      return JoinFixedWidthPlanes<3>(planes, count, base, out);
    case 4:
      return JoinFixedWidthPlanes<4>(planes, count, base, out);
    case 5:
      return JoinFixedWidthPlanes<5>(planes, count, base, out);
    case 6:
      return JoinFixedWidthPlanes<6>(planes, count, base, out);
    case 7:
      return JoinFixedWidthPlanes<7>(planes, count, base, out);
    default:
      return JoinFixedWidthPlanes<8>(planes, count, base, out);
  }
}

// Estimates from a sample whether delta encoding saves more than kMinSavedBits
// per value. The margin is needed because deltas are slower to decode, and
// compress worse in a column with few distinct ids.
bool ShouldDeltaEncode(std::span<const uint64_t> values, size_t lag) {
  constexpr size_t kSampleCount = 32;
  constexpr int kMinSavedBits = 3;
  if (lag == 0 || values.size() <= lag + 1) return false;
  const auto get_delta_width = [](uint64_t a, uint64_t b) {
    return static_cast<int>(std::bit_width(std::min(a - b, b - a)));
  };
  int saved_bits = 0;
  for (size_t i = lag; i < values.size();
       i += values.size() / kSampleCount + 1) {
    saved_bits += get_delta_width(values[i], values[0]) -
                  get_delta_width(values[i], values[i - lag]) - kMinSavedBits;
  }
  return saved_bits > 0;
}

// Returns whether a decoded table has consistent column lengths and valid type
// tags.
bool IsConsistent(const Table& table) {
  const std::span<const Field> fields = kKinds[table.kind].fields();
  for (int f = 0; f < std::ssize(fields);
       f += 1 + fields[f].element_field_count) {
    const Column& column = table.columns[f];
    if (!fields[f].is_list() && column.size() != table.row_count) return false;
    if (fields[f].is_list() &&
        (column.size() > table.row_count || !std::ranges::is_sorted(column))) {
      return false;
    }
    for (int e = 1; e <= fields[f].element_field_count; ++e) {
      if (table.columns[f + e].size() !=
          table.GetListBegin(f, table.row_count)) {
        return false;
      }
    }
  }
  for (size_t f = 0; f < fields.size(); ++f) {
    if (fields[f].type != Type::kTypeTag || table.columns[f].empty()) continue;
    const SignedRange tags = ComputeSignedRange(table.columns[f]);
    if (tags.minimum < 0 || tags.maximum >= std::ssize(kTypes)) return false;
  }
  return true;
}

}  // namespace

void ByteWriter::WriteVarint(uint64_t value) {
  while (value >= 0x80) {
    bytes_.push_back(static_cast<uint8_t>(value | 0x80));
    value >>= 7;
  }
  bytes_.push_back(static_cast<uint8_t>(value));
}

void ByteWriter::WriteString(absl::string_view text) {
  WriteVarint(text.size());
  std::ranges::copy(text, GrowBuffer(bytes_, text.size()));
}

void ByteWriter::WriteColumn(std::span<const uint64_t> values, size_t lag) {
  WriteVarint(values.size());
  if (values.empty()) return;
  if (!ShouldDeltaEncode(values, lag)) lag = 0;
  WriteVarint(lag);
  if (lag > 0) {
    for (const uint64_t value : values.first(lag)) WriteVarint(value);
    scratch_deltas_.resize(values.size() - lag);
    ComputeDeltas(values.data(), values.size(), lag, scratch_deltas_.data());
    values = scratch_deltas_;
  }
  const SignedRange range = ComputeSignedRange(values);
  const auto base = static_cast<uint64_t>(range.minimum);
  const unsigned width =
      (std::bit_width(static_cast<uint64_t>(range.maximum) - base) + 7) / 8;
  WriteVarint(base);
  WriteVarint(width);
  for (unsigned plane = 0; plane < width; ++plane) {
    ExtractBytePlane(values, base, plane, GrowBuffer(bytes_, values.size()));
  }
}

void ByteWriter::WriteMatrixColumn(std::span<const uint64_t> rows,
                                   size_t column_count, size_t column_index) {
  scratch_column_.resize(rows.size() / column_count);
  const std::span<uint64_t> column = scratch_column_;
  for (size_t row = 0; row < column.size(); ++row) {
    column[row] = rows[row * column_count + column_index];
  }
  WriteColumn(column);
}

void ByteWriter::WriteRecords(const RecordBatch& records) {
  WriteString(
      {reinterpret_cast<const char*>(records.kinds().data()), records.size()});
  std::vector<const Table*> tables;
  for (const Table& table : records.tables()) {
    if (table.row_count > 0) tables.push_back(&table);
  }
  WriteVarint(tables.size());
  for (const Table* table : tables) {
    WriteVarint(table->kind);
    const std::span<const Field> fields = kKinds[table->kind].fields();
    for (int f = 0; f < std::ssize(fields);
         f += 1 + fields[f].element_field_count) {
      WriteColumn(table->columns[f]);
      // The lag is the first list's length, since an element is usually similar
      // to the one at the same index in the previous list.
      for (int e = 1; e <= fields[f].element_field_count; ++e) {
        WriteColumn(table->columns[f + e], table->GetListBegin(f, 1));
      }
    }
  }
  WriteColumn(records.times());
}

std::span<const uint8_t> ByteReader::ReadBytes(uint64_t size) {
  if (size > remaining_.size()) Fail();
  if (!ok_) return {};
  const std::span<const uint8_t> bytes = remaining_.first(size);
  remaining_ = remaining_.subspan(size);
  return bytes;
}

uint64_t ByteReader::ReadVarint() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !remaining_.empty(); shift += 7) {
    const uint8_t byte = remaining_.front();
    remaining_ = remaining_.subspan(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  Fail();
  return 0;
}

absl::string_view ByteReader::ReadString() {
  const std::span<const uint8_t> text = ReadBytes(ReadVarint());
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

void ByteReader::AppendColumn(Column& values) {
  const uint64_t count = ReadVarint();
  if (count == 0) return;
  const uint64_t lag = ReadVarint();
  if (count > remaining_value_count_ || lag >= count) {
    Fail();
    return;
  }
  remaining_value_count_ -= count;
  const size_t old_size = values.size();
  for (uint64_t i = 0; i < lag && ok_; ++i) values.push_back(ReadVarint());
  const uint64_t base = ReadVarint();
  const uint64_t width = ReadVarint();
  if (width > sizeof(uint64_t)) Fail();
  const std::span<const uint8_t> planes = ReadBytes(width * (count - lag));
  if (!ok_) {
    values.resize(old_size);
    return;
  }
  values.resize(old_size + count);
  const std::span<uint64_t> column = std::span(values).subspan(old_size);
  JoinPlanes(planes.data(), width, count - lag, base, column.data() + lag);
  if (lag > 0) AccumulateDeltas(column, lag);
}

void ByteReader::ReadRecords(RecordBatch& records) {
  const std::span<const uint8_t> kinds = ReadBytes(ReadVarint());
  Kind max_kind = 0;
  for (const Kind kind : kinds) max_kind = std::max(max_kind, kind);
  if (max_kind >= kStoredKindCount) Fail();
  records.Reset(ok_ ? kinds : std::span<const Kind>());
  for (uint64_t remaining_table_count = ReadVarint();
       remaining_table_count > 0 && ok_; --remaining_table_count) {
    const uint64_t kind = ReadVarint();
    Table* table = kind < kStoredKindCount ? records.FindTable(kind) : nullptr;
    if (table == nullptr) {
      Fail();
      break;
    }
    for (Column& column : table->columns) ReadColumn(column);
  }
  ReadColumn(records.mutable_times());
  if (records.times().size() != records.size() ||
      !std::ranges::all_of(records.tables(), IsConsistent)) {
    Fail();
  }
  if (!ok_) records = RecordBatch();
  records.RecountListValues();
}

}  // namespace traceq
