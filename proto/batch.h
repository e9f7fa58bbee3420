// The records of a page, decoded into uint64_t columns.

#ifndef PROTO_BATCH_H_
#define PROTO_BATCH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "proto/schema.h"

namespace traceq::wire {

// The records of one kind, with one column per field. A field's type determines
// how to interpret its values: see Reading in records.proto.
struct Table {
  // Returns the column of the top-level field named `field`, or an empty span
  // if the kind has no such field.
  absl::Span<const uint64_t> Column(absl::string_view field) const;
  // Returns the offset of the first element of `row` in the element columns of
  // the list at index `field`.
  size_t ListBegin(int field, size_t row) const {
    if (row == 0 || columns[field].empty()) return 0;
    return columns[field][row - 1];
  }
  absl::string_view InlineText(uint64_t value) const {
    return value < texts.size() ? texts[value] : absl::string_view();
  }

  const v1::Kind* kind = nullptr;
  size_t rows = 0;
  // Indexed by field. The column of a list field holds each row's end offset in
  // the element columns, or is empty if all of its lists are empty.
  std::vector<std::vector<uint64_t>> columns;
  std::vector<std::string> texts;  // Indexed by READING_INLINE values.
};

// A view of one record, valid until its batch changes. Lookups by field name
// are slow; use the table's columns in hot loops.
struct Record {
  // Returns the raw value of `field`, or kNone if the kind has no such field.
  uint64_t operator[](absl::string_view field) const;
  // Returns the text of `field`, its label, or the name of the definition that
  // it references.
  std::string Text(absl::string_view field) const;
  // Returns the value of `field`, of any type, rounded to a double. Returns NaN
  // if the value is missing, or if the field is a list or a text.
  double Number(absl::string_view field) const;
  // Returns this record's values of `element_field` in the list at index
  // `field`.
  absl::Span<const uint64_t> List(int field, int element_field = 0) const {
    const size_t begin = table->ListBegin(field, row);
    return {table->columns[field + 1 + element_field].data() + begin,
            table->ListBegin(field, row + 1) - begin};
  }
  // Returns the type of the value at `position` in `column`. For a tagged
  // value, the type comes from the preceding tag column.
  uint64_t TypeAt(int column, size_t position) const;
  const std::string& kind() const { return table->kind->name(); }

  const Schema* schema;
  const Table* table;
  size_t row;
  uint64_t time;      // 0 unless the header has `has_times`.
  uint64_t location;  // kNone unless the header has `has_locations`.
};

// The decoded records of one page, with one table per kind.
class Batch {
 public:
  // Replaces the contents with `columns`. Returns false if they are malformed.
  // `schema` must remain valid while the batch is in use.
  bool Decode(const Schema& schema, const v1::Columns& columns);

  size_t size() const { return kinds_.size(); }
  const Schema& schema() const { return *schema_; }
  // Each record's Kind.number. The n-th record of a kind is row n of its table.
  absl::Span<const uint64_t> kinds() const { return kinds_; }
  // Both are empty if the result's records have no such column.
  absl::Span<const uint64_t> times() const { return times_; }
  absl::Span<const uint64_t> locations() const { return locations_; }
  // Indexed by Kind.number. A kind that is absent from the batch has no rows.
  absl::Span<const Table> tables() const { return tables_; }
  // Returns null if the batch has no record of `kind`.
  const Table* FindTable(absl::string_view kind) const;

  // Iterates over the records in order. Valid until the batch changes.
  class Walker {
   public:
    explicit Walker(const Batch& batch)
        : batch_(&batch), next_rows_(batch.tables_.size()) {}

    bool done() const { return next_index_ >= batch_->size(); }
    size_t taken() const { return next_index_; }
    Record Take() {
      const Batch& batch = *batch_;
      const size_t i = next_index_++;
      const uint64_t kind = batch.kinds_[i];
      const size_t row = next_rows_[kind]++;
      return {batch.schema_, &batch.tables_[kind], row,
              batch.times_.empty() ? 0 : batch.times_[i],
              batch.locations_.empty() ? kNone : batch.locations_[i]};
    }

   private:
    const Batch* batch_;
    std::vector<size_t> next_rows_;
    size_t next_index_ = 0;
  };

  // Calls `visit(const Record&)` for each record in order until it returns
  // false. Returns the number of calls.
  template <typename Visitor>
  size_t ForEach(Visitor visit) const {
    Walker walker(*this);
    while (!walker.done()) {
      if (!visit(walker.Take())) break;
    }
    return walker.taken();
  }

 private:
  // Like Decode(), but leaves the batch inconsistent on failure.
  bool DecodeColumns(const v1::Columns& columns);

  const Schema* schema_ = nullptr;
  std::vector<uint64_t> kinds_;
  std::vector<uint64_t> times_;
  std::vector<uint64_t> locations_;
  std::vector<Table> tables_;
};

// Converts `record` to the API's row encoding.
void ToRow(const Record& record, v1::Row& row);

}  // namespace traceq::wire

#endif  // PROTO_BATCH_H_
