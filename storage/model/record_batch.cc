#include "storage/model/record_batch.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace traceq {
namespace {

template <typename T>
void AppendGathered(const T* __restrict source,
                    std::span<const uint32_t> indices, Buffer<T>& target) {
  T* __restrict out = GrowBuffer(target, indices.size());
  for (const uint32_t index : indices) *out++ = source[index];
}

template <typename T>
void AppendCopied(const Buffer<T>& source, size_t begin, size_t end,
                  Buffer<T>& target) {
  std::copy_n(source.data() + begin, end - begin,
              GrowBuffer(target, end - begin));
}

bool AreConsecutive(std::span<const uint32_t> indices) {
  if (indices.back() - indices.front() != indices.size() - 1) return false;
  uint32_t expected = indices.front();
  uint32_t mismatch_bits = 0;
  for (const uint32_t index : indices) mismatch_bits |= index ^ expected++;
  return mismatch_bits == 0;
}

// The temporary buffers of RecordBatch::AppendFrom().
struct GatherScratch {
  Buffer<uint32_t> rows_by_kind;
  Buffer<uint32_t> list_elements;
};

// One instance for each thread, because batches are too numerous and too
// short-lived to own these buffers.
GatherScratch& GetGatherScratch() {
  thread_local GatherScratch scratch;
  return scratch;
}

Table MakeEmptyTable(Kind kind, const KindSpec& spec) {
  return {.kind = kind,
          .columns = std::vector<Column>(spec.fields().size()),
          .spec = &spec};
}

}  // namespace

void AppendText(absl::string_view text, Row& row) {
  row.push_back(text.size());
  for (const char byte : text) row.push_back(static_cast<uint8_t>(byte));
}

void RecordView::AppendField(int field, Row& row) const {
  const int element_field_count = spec().fields()[field].element_field_count;
  if (element_field_count == 0) {
    row.push_back((*this)[field]);
    return;
  }
  const size_t length = GetList(field).size();
  row.push_back(length);
  for (size_t i = 0; i < length; ++i) {
    for (int e = 0; e < element_field_count; ++e) {
      row.push_back(GetList(field, e)[i]);
    }
  }
}

size_t RecordBatch::GetMemoryBytes() const {
  size_t bytes = sizeof(RecordBatch) + kinds_.capacity() +
                 sizeof(uint32_t) * rows_.capacity() +
                 sizeof(uint64_t) * (times_.capacity() + locations_.capacity());
  for (const Table& table : tables_) {
    for (const Column& column : table.columns) {
      bytes += 2 * sizeof(Column) + sizeof(uint64_t) * column.capacity();
    }
  }
  return bytes;
}

void RecordBatch::AddTable(Kind kind, const KindSpec& spec) {
  slots_[kind] = static_cast<uint8_t>(tables_.size());
  tables_.push_back(MakeEmptyTable(kind, spec));
}

Table& RecordBatch::GetResultTable(const KindSpec& spec) {
  if (slots_[kResultKind] == kNoSlot) AddTable(kResultKind, spec);
  Table& table = tables_[slots_[kResultKind]];
  if (table.spec != &spec) {
    // A truncated batch may be reused for another result.
    if (table.row_count > 0) std::abort();
    table = MakeEmptyTable(kResultKind, spec);
  }
  return table;
}

void RecordBatch::Append(Kind kind, Ticks time, std::span<const uint64_t> row) {
  Table& table = StartRecord(kind, time);
  const std::span<const Field> fields = kKinds[kind].declared_fields();
  const uint64_t* value = row.data();
  for (size_t f = 0; f < fields.size();
       f += 1 + fields[f].element_field_count) {
    if (!fields[f].is_list()) {
      table.columns[f].push_back(*value++);
      continue;
    }
    const uint64_t length = *value++;
    for (uint64_t i = 0; i < length; ++i) {
      for (size_t e = 1; e <= fields[f].element_field_count; ++e) {
        table.columns[f + e].push_back(*value++);
      }
    }
    FinishList(table, static_cast<int>(f),
               length * fields[f].element_field_count);
  }
}

void RecordBatch::AddAttributes(std::span<const Attribute> attributes) {
  if (attributes.empty()) return;
  Table& table = tables_[slots_[kinds_.back()]];
  Column* columns = &table.columns[table.spec->attributes_field()];
  for (const Attribute& attribute : attributes) {
    columns[1].push_back(attribute.id);
    columns[2].push_back(ToTypeTag(attribute.type));
    columns[3].push_back(attribute.value);
  }
  PadListEnds(columns[0], table.row_count - 1);
  if (columns[0].size() == table.row_count) columns[0].pop_back();
  columns[0].push_back(columns[1].size());
  list_value_count_ += attributes.size() * (KindSpec::kAttributeFieldCount - 1);
}

void RecordBatch::AppendFrom(const RecordBatch& source,
                             std::span<const uint32_t> indices) {
  if (indices.empty()) return;
  if (AreConsecutive(indices)) {
    AppendRange(source, indices.front(), indices.back() + size_t{1});
    return;
  }
  AppendGathered(source.times_.data(), indices, times_);
  if (!source.locations_.empty()) {
    AppendGathered(source.locations_.data(), indices, locations_);
  }

  // Partitions the source rows by kind, so that each column is then copied in
  // one branch-free loop. Only the used memory pages of `rows_by_kind` are
  // touched.
  GatherScratch& scratch = GetGatherScratch();
  scratch.rows_by_kind.resize(source.tables_.size() * indices.size());
  std::array<uint32_t, kKindNumberCount> next_position;
  std::array<uint32_t, kKindNumberCount>
      row_offsets;  // Row - position, mod 2^32.
  uint32_t first_position = 0;
  for (const Table& table : source.tables_) {
    const Table* target_table = FindTable(table.kind);
    const uint32_t first_row =
        target_table == nullptr ? 0 : target_table->row_count;
    next_position[table.kind] = first_position;
    row_offsets[table.kind] = first_row - first_position;
    first_position += indices.size();
  }
  Kind* __restrict kinds = GrowBuffer(kinds_, indices.size());
  uint32_t* __restrict rows = GrowBuffer(rows_, indices.size());
  uint32_t* __restrict rows_by_kind_data = scratch.rows_by_kind.data();
  const Kind* __restrict source_kinds = source.kinds_.data();
  const uint32_t* __restrict source_rows = source.rows_.data();
  for (const uint32_t index : indices) {
    const Kind kind = source_kinds[index];
    const uint32_t position = next_position[kind]++;
    *kinds++ = kind;
    *rows++ = row_offsets[kind] + position;
    rows_by_kind_data[position] = source_rows[index];
  }
  first_position = 0;
  for (const Table& table : source.tables_) {
    const uint32_t count = next_position[table.kind] - first_position;
    if (count > 0) {
      AppendRows(table, std::span(rows_by_kind_data + first_position, count),
                 scratch.list_elements);
    }
    first_position += indices.size();
  }
}

void RecordBatch::AppendRows(const Table& source,
                             std::span<const uint32_t> rows,
                             Buffer<uint32_t>& elements) {
  Table& table = FindOrAddTable(source);
  const std::span<const Field> fields = source.spec->fields();
  for (int f = 0; f < std::ssize(fields);
       f += 1 + fields[f].element_field_count) {
    if (!fields[f].is_list()) {
      AppendGathered(source.columns[f].data(), rows, table.columns[f]);
      continue;
    }
    if (source.columns[f + 1].empty()) continue;
    elements.clear();
    PadListEnds(table.columns[f], table.row_count);
    uint64_t* ends = GrowBuffer(table.columns[f], rows.size());
    for (const uint32_t row : rows) {
      const size_t end = source.GetListBegin(f, row + 1);
      for (size_t i = source.GetListBegin(f, row); i < end; ++i) {
        elements.push_back(static_cast<uint32_t>(i));
      }
      *ends++ = table.columns[f + 1].size() + elements.size();
    }
    for (int e = 1; e <= fields[f].element_field_count; ++e) {
      AppendGathered(source.columns[f + e].data(), elements,
                     table.columns[f + e]);
      list_value_count_ += elements.size();
    }
  }
  table.row_count += rows.size();
}

void RecordBatch::AppendRange(const RecordBatch& source, size_t begin,
                              size_t end) {
  AppendCopied(source.times_, begin, end, times_);
  AppendCopied(source.kinds_, begin, end, kinds_);
  if (!source.locations_.empty())
    AppendCopied(source.locations_, begin, end, locations_);

  // The rows of each kind are also consecutive.
  const Kind* __restrict kinds = source.kinds_.data() + begin;
  const uint32_t* __restrict rows = source.rows_.data() + begin;
  const size_t count = end - begin;
  std::array<uint32_t, kKindNumberCount> first_rows;
  std::array<uint32_t, kKindNumberCount> end_rows;
  for (const Table& table : source.tables_) end_rows[table.kind] = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t reverse_index = count - 1 - i;
    end_rows[kinds[i]] = rows[i] + 1;
    first_rows[kinds[reverse_index]] = rows[reverse_index];
  }
  std::array<uint32_t, kKindNumberCount> row_offsets;  // Modulo 2^32.
  for (const Table& table : source.tables_) {
    if (end_rows[table.kind] == 0) continue;
    row_offsets[table.kind] =
        FindOrAddTable(table).row_count - first_rows[table.kind];
    AppendRowRange(table, first_rows[table.kind], end_rows[table.kind]);
  }
  uint32_t* __restrict target_rows = GrowBuffer(rows_, count);
  for (size_t i = 0; i < count; ++i)
    target_rows[i] = rows[i] + row_offsets[kinds[i]];
}

void RecordBatch::AppendRowRange(const Table& source, uint32_t begin,
                                 uint32_t end) {
  Table& table = FindOrAddTable(source);
  const std::span<const Field> fields = source.spec->fields();
  for (int f = 0; f < std::ssize(fields);
       f += 1 + fields[f].element_field_count) {
    if (!fields[f].is_list()) {
      AppendCopied(source.columns[f], begin, end, table.columns[f]);
      continue;
    }
    const size_t element_begin = source.GetListBegin(f, begin);
    const size_t element_end = source.GetListBegin(f, end);
    if (element_begin == element_end) continue;
    PadListEnds(table.columns[f], table.row_count);
    const uint64_t end_offset = table.columns[f + 1].size() - element_begin;
    uint64_t* ends = GrowBuffer(table.columns[f], end - begin);
    for (size_t row = begin; row < end; ++row)
      *ends++ = source.GetListBegin(f, row + 1) + end_offset;
    for (int e = 1; e <= fields[f].element_field_count; ++e) {
      AppendCopied(source.columns[f + e], element_begin, element_end,
                   table.columns[f + e]);
      list_value_count_ += element_end - element_begin;
    }
  }
  table.row_count += end - begin;
}

void RecordBatch::Truncate(size_t size) {
  if (size == 0) {
    for (Table& table : tables_) table.row_count = 0;
  } else {
    // The row of a kind's first removed record is that kind's new row count.
    std::array<uint32_t, kKindNumberCount> row_counts;
    for (const Table& table : tables_) row_counts[table.kind] = table.row_count;
    for (size_t end = kinds_.size(); end > size; --end) {
      row_counts[kinds_[end - 1]] = rows_[end - 1];
    }
    for (Table& table : tables_) table.row_count = row_counts[table.kind];
  }
  times_.resize(size);
  kinds_.resize(size);
  rows_.resize(size);
  locations_.resize(std::min(size, locations_.size()));
  for (Table& table : tables_) {
    const std::span<const Field> fields = table.spec->fields();
    for (int f = 0; f < std::ssize(fields);
         f += 1 + fields[f].element_field_count) {
      for (int e = 1; e <= fields[f].element_field_count; ++e) {
        table.columns[f + e].resize(table.GetListBegin(f, table.row_count));
      }
      Column& column = table.columns[f];
      column.resize(std::min<size_t>(column.size(), table.row_count));
    }
  }
  RecountListValues();
}

void RecordBatch::Reset(std::span<const Kind> kinds) {
  Truncate(0);
  std::ranges::copy(kinds, GrowBuffer(kinds_, kinds.size()));
  std::array<uint32_t, kKindNumberCount> row_counts = {};
  uint32_t* __restrict row = GrowBuffer(rows_, kinds_.size());
  for (const Kind kind : kinds_) *row++ = row_counts[kind]++;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (row_counts[kind] > 0)
      FindOrAddTable(static_cast<Kind>(kind)).row_count = row_counts[kind];
  }
}

void RecordBatch::RecountListValues() {
  list_value_count_ = 0;
  for (const Table& table : tables_) {
    const std::span<const Field> fields = table.spec->fields();
    for (size_t f = 0; f < fields.size(); ++f) {
      if (!fields[f].is_list()) continue;
      list_value_count_ +=
          table.columns[f + 1].size() * fields[f].element_field_count;
    }
  }
}

}  // namespace traceq
