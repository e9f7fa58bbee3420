// Columnar record storage, used at every stage from the importers through the
// index to the wire format.

#ifndef STORAGE_MODEL_RECORD_BATCH_H_
#define STORAGE_MODEL_RECORD_BATCH_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "storage/base/buffer.h"
#include "storage/model/kinds.h"
#include "storage/model/types.h"

namespace traceq {

using Column = Buffer<uint64_t>;

// The declared fields of one record, flattened: one value for a scalar field,
// and the length followed by the elements for a list.
using Row = std::vector<uint64_t>;

// Appends `text` to `row` as the value of a text field.
void AppendText(absl::string_view text, Row& row);

// The maximum number of list values (elements, attributes and text bytes) in
// one record. It ensures that any record fits in one RPC message.
inline constexpr size_t kMaxListValues = size_t{1} << 18;
// Definitions that may have longer lists are split into several records, each
// with at most this many elements of a list.
inline constexpr size_t kElementsPerPart = size_t{1} << 16;

struct Attribute {
  bool operator==(const Attribute&) const = default;

  uint64_t id;
  Type type;
  uint64_t value;
};

// The id of the metric event attribute that holds Sample::unstored_count for
// the event's values.
inline constexpr uint64_t kUnstoredSamplesAttribute = uint64_t{1} << 48;

// The records of one kind, with a column for each field.
struct Table {
  // Returns the index of the first element of `row` in the element columns of
  // the list `field`. The list's own column holds each row's end index. It may
  // be shorter than `row_count`; the remaining rows have empty lists.
  size_t GetListBegin(int field, size_t row) const {
    const Column& ends = columns[field];
    if (row == 0 || ends.empty()) return 0;
    return ends[std::min(row, ends.size()) - 1];
  }

  Kind kind = 0;
  uint32_t row_count = 0;
  std::vector<Column> columns = {};
  // Has static storage duration. Set for every table of a RecordBatch.
  const KindSpec* spec = nullptr;
};

// A view of one record. Valid until its batch is modified.
class RecordView {
 public:
  RecordView(const Table& table, uint32_t row) : table_(&table), row_(row) {}

  Kind kind() const { return table_->kind; }
  const KindSpec& spec() const { return *table_->spec; }
  uint64_t operator[](int field) const { return table_->columns[field][row_]; }
  // Returns the values of `element_field` for all elements of the list `field`.
  std::span<const uint64_t> GetList(int field, int element_field = 0) const {
    const size_t begin = table_->GetListBegin(field, row_);
    return {table_->columns[field + 1 + element_field].data() + begin,
            table_->GetListBegin(field, row_ + 1) - begin};
  }
  std::string GetText(int field) const {
    const std::span<const uint64_t> bytes = GetList(field);
    return {bytes.begin(), bytes.end()};
  }
  // Appends the value of `field` to `row`, in Row format.
  void AppendField(int field, Row& row) const;

 private:
  const Table* table_;
  uint32_t row_;
};

// A sequence of records of any kinds, stored as one Table for each kind.
class RecordBatch {
 public:
  RecordBatch() { slots_.fill(kNoSlot); }

  size_t size() const { return kinds_.size(); }
  bool empty() const { return kinds_.empty(); }
  // The total number of values in lists.
  size_t list_value_count() const { return list_value_count_; }
  size_t GetMemoryBytes() const;

  std::span<const Ticks> times() const { return times_; }
  std::span<const Kind> kinds() const { return kinds_; }
  // Each record's row in the table of its kind.
  std::span<const uint32_t> rows() const { return rows_; }
  // Each record's location. Empty unless the owner fills it, for a batch with
  // records of several locations.
  const Column& locations() const { return locations_; }
  Column& locations() { return locations_; }
  // May include tables with no rows.
  std::span<const Table> tables() const { return tables_; }
  std::span<Table> tables() { return tables_; }
  const Table* FindTable(Kind kind) const {
    return slots_[kind] == kNoSlot ? nullptr : &tables_[slots_[kind]];
  }
  Table* FindTable(Kind kind) {
    return slots_[kind] == kNoSlot ? nullptr : &tables_[slots_[kind]];
  }
  RecordView operator[](size_t i) const {
    return {tables_[slots_[kinds_[i]]], rows_[i]};
  }

  // Appends a record. `row` must be a complete Row of the stored kind `kind`.
  void Append(Kind kind, Ticks time, std::span<const uint64_t> row);
  void Append(Kind kind, Ticks time, std::initializer_list<uint64_t> row) {
    Append(kind, time, std::span(row));
  }

  // An unrolled Append() for a compile-time `kKind` that has no lists.
  template <Kind kKind>
  void Append(
      Ticks time,
      const std::array<uint64_t, kKinds[kKind].declared_field_count>& row) {
    static_assert(!kKinds[kKind].has_lists);
    Column* columns = StartRecord(kKind, time).columns.data();
    for (size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }

  // Appends a record of a `kind` that has exactly one field.
  void AppendSingle(Kind kind, Ticks time, uint64_t value) {
    StartRecord(kind, time).columns[0].push_back(value);
  }

  // Appends a metric event. Calls `next_value()` `value_count` times to get
  // each value's type tag and bits.
  template <typename NextValue>
  void AppendMetric(Ticks time, uint64_t metric, size_t value_count,
                    NextValue next_value) {
    constexpr int kValuesField = GetFieldIndex(kinds::kMetric, "values");
    Table& table = StartRecord(kinds::kMetric, time);
    Column* columns = table.columns.data();
    columns[0].push_back(metric);
    for (size_t i = 0; i < value_count; ++i) {
      const auto [tag, bits] = next_value();
      columns[kValuesField + 1].push_back(tag);
      columns[kValuesField + 2].push_back(bits);
    }
    FinishList(table, kValuesField, 2 * value_count);
  }

  // Adds attributes to the last record.
  void AddAttributes(std::span<const Attribute> attributes);
  void AddAttribute(const Attribute& attribute) {
    AddAttributes(std::span(&attribute, 1));
  }

  // Appends the records of `source` at `indices`, in that order, including
  // their locations if `source` has them.
  void AppendFrom(const RecordBatch& source, std::span<const uint32_t> indices);

  // Like AppendFrom(), for the records in [begin, end).
  void AppendRange(const RecordBatch& source, size_t begin, size_t end);

  // Keeps the first `size` records. Does not release memory.
  void Truncate(size_t size);

  // For decoders: replaces the contents with records of `kinds`. The caller
  // must then fill the times and columns, and call RecountListValues().
  void Reset(std::span<const Kind> kinds);
  Column& mutable_times() { return times_; }
  void RecountListValues();

  // For RowBuilder: returns the table of kResultKind, whose schema is `spec`.
  // The batch must have no rows of another result schema. The reference is
  // valid until a table of another kind is added.
  Table& GetResultTable(const KindSpec& spec);
  // Adds a record to `table`. The caller must then append its value to each
  // column, and call FinishList() after the elements of each list.
  void StartRecord(Table& table, Ticks time) {
    times_.push_back(time);
    rows_.push_back(table.row_count++);
    kinds_.push_back(table.kind);
  }
  // Ends the list `field` of the last row of `table`, whose elements have
  // `value_count` values in total.
  void FinishList(Table& table, int field, size_t value_count) {
    PadListEnds(table.columns[field], table.row_count - 1);
    table.columns[field].push_back(table.columns[field + 1].size());
    list_value_count_ += value_count;
  }

 private:
  static constexpr uint8_t kNoSlot = 255;

  // Extends a list's `ends` column to `row_count` entries with empty lists.
  static void PadListEnds(Column& ends, size_t row_count) {
    if (ends.size() >= row_count) return;
    const uint64_t last_end = ends.empty() ? 0 : ends.back();
    ends.resize(row_count, last_end);
  }

  Table& FindOrAddTable(Kind kind) {
    if (slots_[kind] == kNoSlot) [[unlikely]] {
      AddTable(kind, kKinds[kind]);
    }
    return tables_[slots_[kind]];
  }
  // Returns the table that has the kind and schema of `source`.
  Table& FindOrAddTable(const Table& source) {
    if (source.kind == kResultKind) return GetResultTable(*source.spec);
    return FindOrAddTable(source.kind);
  }
  void AddTable(Kind kind, const KindSpec& spec);
  Table& StartRecord(Kind kind, Ticks time) {
    Table& table = FindOrAddTable(kind);
    StartRecord(table, time);
    return table;
  }
  // `elements` is scratch memory.
  void AppendRows(const Table& source, std::span<const uint32_t> rows,
                  Buffer<uint32_t>& elements);
  void AppendRowRange(const Table& source, uint32_t begin, uint32_t end);

  Column times_;
  Buffer<Kind> kinds_;
  Buffer<uint32_t> rows_;
  Column locations_;
  std::vector<Table> tables_;
  std::array<uint8_t, kKindNumberCount> slots_;  // Indices into `tables_`.
  size_t list_value_count_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_RECORD_BATCH_H_
