#include "proto/batch.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "proto/column_codec.h"

namespace traceq::wire {
namespace {

TRACEQ_VECTORIZED size_t CountEqual(std::span<const uint64_t> values,
                                    uint64_t target_value) {
  size_t count = 0;
  for (const uint64_t value : values) count += value == target_value ? 1 : 0;
  return count;
}

bool IsList(const v1::Kind& kind, int field) {
  return kind.fields(field).element_fields() > 0;
}

// Replaces each length by its list's end offset, and returns the last offset.
uint64_t ConvertLengthsToEnds(std::span<uint64_t> lengths) {
  uint64_t end = 0;
  for (uint64_t& length : lengths) {
    // The bound keeps a malformed length from overflowing the sum.
    end += std::min<uint64_t>(length, kMaxColumnValues + 1);
    length = end;
  }
  return end;
}

bool DecodeTable(const v1::Table& packed, Table& table) {
  const v1::Kind& kind = *table.kind;
  if (packed.columns_size() != kind.fields_size()) return false;
  table.columns.resize(kind.fields_size());
  table.texts.assign(packed.texts().begin(), packed.texts().end());
  for (int f = 0; f < kind.fields_size(); ++f) {
    if (!UnpackColumn(packed.columns(f), table.columns[f])) return false;
  }
  for (int f = 0; f < kind.fields_size(); f = NextField(kind, f)) {
    std::vector<uint64_t>& column = table.columns[f];
    const bool is_list = IsList(kind, f);
    if (column.size() != table.rows && !(is_list && column.empty())) {
      return false;
    }
    if (!is_list) continue;
    const uint64_t element_count = ConvertLengthsToEnds(column);
    for (int e = f + 1; e < NextField(kind, f); ++e) {
      if (table.columns[e].size() != element_count) return false;
    }
  }
  return true;
}

void ToValue(const Record& record, int column, size_t position,
             v1::Value& value) {
  const Schema& schema = *record.schema;
  const uint64_t type = record.TypeAt(column, position);
  const uint64_t bits = record.table->columns[column][position];
  switch (const v1::Reading reading = schema.type(type).reading()) {
    case v1::READING_NONE:
      return;
    case v1::READING_SIGNED:
      return value.set_int_value(static_cast<int64_t>(bits));
    case v1::READING_FLOATING:
      return value.set_double_value(ToDouble(schema.type(type), bits));
    case v1::READING_NEGATIVE:
      return value.set_text(absl::StrCat("-", bits));
    case v1::READING_INLINE:
      return value.set_text(std::string(record.table->InlineText(bits)));
    case v1::READING_ENUM:
    case v1::READING_FLAGS:
    case v1::READING_TYPE_TAG:
      return value.set_text(
          schema.Label(record.table->kind->fields(column), bits));
    case v1::READING_STRING:
    case v1::READING_REFERENCE:
      if (bits == kNone) return;
      if (reading == v1::READING_STRING) {
        return value.set_text(std::string(schema.Name(type, bits)));
      }
      value.mutable_reference()->set_id(bits);
      return value.mutable_reference()->set_name(
          std::string(schema.Name(type, bits)));
    case v1::READING_TIME:
    case v1::READING_OPTIONAL:
    case v1::READING_DURATION:
      if (bits == kNone) return;
      [[fallthrough]];
    default:
      return value.set_uint_value(bits);
  }
}

void ToList(const Record& record, int field, v1::List& list) {
  const Table& table = *record.table;
  const std::vector<int> value_columns =
      ShownElementFields(*record.schema, *table.kind, field);
  for (size_t i = table.ListBegin(field, record.row);
       i < table.ListBegin(field, record.row + 1); ++i) {
    v1::List* element = &list;
    if (value_columns.size() != 1) element = list.add_values()->mutable_list();
    for (const int column : value_columns) {
      ToValue(record, column, i, *element->add_values());
    }
  }
}

}  // namespace

absl::Span<const uint64_t> Table::Column(absl::string_view field) const {
  const int position = FindField(*kind, field);
  if (position < 0) return {};
  return columns[position];
}

uint64_t Record::operator[](absl::string_view field) const {
  const std::span<const uint64_t> column = table->Column(field);
  return column.empty() ? kNone : column[row];
}

uint64_t Record::TypeAt(int column, size_t position) const {
  const uint64_t type = table->kind->fields(column).type();
  if (schema->type(type).reading() != v1::READING_TAGGED) return type;
  return table->columns[column - 1][position];
}

std::string Record::Text(absl::string_view field) const {
  const int f = FindField(*table->kind, field);
  if (f < 0) return "";
  if (IsList(*table->kind, f)) return {List(f).begin(), List(f).end()};
  v1::Value value;
  ToValue(*this, f, row, value);
  return value.has_reference() ? value.reference().name() : value.text();
}

double Record::Number(absl::string_view field) const {
  const int f = FindField(*table->kind, field);
  if (f < 0 || IsList(*table->kind, f)) return NAN;
  const v1::Type& type = schema->type(TypeAt(f, row));
  const uint64_t bits = table->columns[f][row];
  switch (type.reading()) {
    case v1::READING_FLOATING:
    case v1::READING_SIGNED:
    case v1::READING_NEGATIVE:
    case v1::READING_UNSIGNED:
    case v1::READING_NONE:
      return ToDouble(type, bits);
    default:
      return bits == kNone ? NAN : static_cast<double>(bits);
  }
}

bool Batch::Decode(const Schema& schema, const v1::Columns& columns) {
  schema_ = &schema;
  if (DecodeColumns(columns)) return true;
  *this = Batch();
  return false;
}

bool Batch::DecodeColumns(const v1::Columns& columns) {
  if (!UnpackColumn(columns.kinds(), kinds_) ||
      !UnpackColumn(columns.times(), times_) ||
      !UnpackColumn(columns.locations(), locations_)) {
    return false;
  }
  if (!times_.empty() && times_.size() != size()) return false;
  if (!locations_.empty() && locations_.size() != size()) return false;
  for (Table& table : tables_) table.rows = 0;
  size_t row_count = 0;
  for (const v1::Table& packed : columns.tables()) {
    const v1::Kind* kind = schema_->FindKind(packed.kind());
    if (kind == nullptr) return false;
    tables_.resize(std::max<size_t>(tables_.size(), packed.kind() + 1));
    Table& table = tables_[packed.kind()];
    if (table.rows > 0) return false;  // The page has two tables of this kind.
    table.kind = kind;
    table.rows = CountEqual(kinds_, packed.kind());
    if (!DecodeTable(packed, table)) return false;
    row_count += table.rows;
  }
  return row_count == size();
}

const Table* Batch::FindTable(absl::string_view kind) const {
  for (const Table& table : tables_) {
    if (table.rows > 0 && table.kind->name() == kind) return &table;
  }
  return nullptr;
}

void ToRow(const Record& record, v1::Row& row) {
  const Table& table = *record.table;
  const v1::Kind& kind = *table.kind;
  row.set_kind(kind.name());
  if (record.schema->header().has_times()) row.set_time(record.time);
  if (record.location != kNone) row.set_location(record.location);
  const int attributes_field = AttributesField(kind);
  for (int f = 0; f < attributes_field; f = NextField(kind, f)) {
    if (kind.fields(f).name().empty()) continue;
    v1::Value& value = (*row.mutable_fields())[kind.fields(f).name()];
    const v1::Reading reading =
        record.schema->type(kind.fields(f).type()).reading();
    if (reading == v1::READING_TEXT) {
      value.set_text(std::string(record.List(f).begin(), record.List(f).end()));
    } else if (reading == v1::READING_LIST) {
      ToList(record, f, *value.mutable_list());
    } else {
      ToValue(record, f, record.row, value);
    }
  }
  for (size_t i = table.ListBegin(attributes_field, record.row);
       i < table.ListBegin(attributes_field, record.row + 1); ++i) {
    v1::Attribute& attribute = *row.add_attributes();
    attribute.set_id(table.columns[attributes_field + 1][i]);
    attribute.set_name(std::string(record.schema->Name(
        record.TypeAt(attributes_field + 1, i), attribute.id())));
    ToValue(record, attributes_field + 3, i, *attribute.mutable_value());
  }
}

}  // namespace traceq::wire
