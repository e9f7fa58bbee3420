#include "server/execution/table_packer.h"

#include <algorithm>
#include <span>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "proto/column_codec.h"
#include "storage/model/definitions.h"
#include "storage/model/inline_bytes.h"

namespace traceq::server {
namespace {

// The columns of an attribute list, relative to KindSpec::attributes_field().
constexpr int kAttributeIdOffset = 1;
constexpr int kAttributeTypeOffset = 2;
constexpr int kAttributeValueOffset = 3;

void PackListLengths(const Table& table, int field, v1::Column& packed) {
  if (table.columns[field + 1].empty()) return;
  Column lengths(table.row_count);
  for (size_t row = 0; row < table.row_count; ++row) {
    lengths[row] =
        table.GetListBegin(field, row + 1) - table.GetListBegin(field, row);
  }
  wire::PackColumn(lengths, wire::Packing::kPlain, packed);
}

// Adds two columns: the lengths and the bytes.
void PackText(const Table& table, int field, v1::Table& packed) {
  Column lengths;
  std::string bytes;
  for (uint32_t row = 0; row < table.row_count; ++row) {
    const std::string text = ToUtf8(RecordView(table, row).GetText(field));
    lengths.push_back(text.size());
    bytes += text;
  }
  wire::PackColumn(lengths, wire::Packing::kPlain, *packed.add_columns());
  wire::PackBytes(
      {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
      *packed.add_columns());
}

void AddTaggedReferences(const Column& tags, const Column& values,
                         std::vector<DefinitionId>& references) {
  absl::flat_hash_set<DefinitionId> seen_ids;
  for (size_t i = 0; i < tags.size(); ++i) {
    if (i > 0 && values[i] == values[i - 1] && tags[i] == tags[i - 1]) continue;
    const auto type = static_cast<Type>(tags[i]);
    if (!IsReference(type)) continue;
    const bool is_new = seen_ids.emplace(type, values[i]).second;
    if (is_new) references.emplace_back(type, values[i]);
  }
}

bool IsInlineTag(uint64_t tag) {
  return kTypes[tag].reading == Reading::kInline;
}

// Concatenates the fragments of each inline value into `packed.texts`. Returns
// a table with only the attribute columns, in wire layout.
Table JoinInlineValues(const Table& table, v1::Table& packed) {
  const int list_field = table.spec->attributes_field();
  const Column& ids = table.columns[list_field + kAttributeIdOffset];
  const Column& tags = table.columns[list_field + kAttributeTypeOffset];
  const Column& values = table.columns[list_field + kAttributeValueOffset];
  Table joined = {table.kind, table.row_count,
                  std::vector<Column>(table.columns.size()), table.spec};
  Column& joined_ids = joined.columns[list_field + kAttributeIdOffset];
  Column& joined_tags = joined.columns[list_field + kAttributeTypeOffset];
  Column& joined_values = joined.columns[list_field + kAttributeValueOffset];
  for (size_t row = 0; row < table.row_count; ++row) {
    size_t i = table.GetListBegin(list_field, row);
    const size_t end = table.GetListBegin(list_field, row + 1);
    while (i < end) {
      const uint64_t tag = tags[i];
      joined_ids.push_back(ids[i]);
      joined_tags.push_back(tag);
      if (!IsInlineTag(tag)) {
        joined_values.push_back(values[i]);
        ++i;
        continue;
      }
      std::string bytes;
      i += JoinInlineBytes({&values[i], end - i}, bytes);
      joined_values.push_back(packed.texts_size());
      const bool is_text = tag == ToTypeTag(Type::kInlineText);
      packed.add_texts(is_text ? ToUtf8(bytes) : absl::BytesToHexString(bytes));
    }
    joined.columns[list_field].push_back(joined_ids.size());
  }
  return joined;
}

void PackField(const Table& table, int field_index, v1::Table& packed,
               std::vector<DefinitionId>& references) {
  const Field& field = table.spec->fields()[field_index];
  if (field.type == Type::kByte) return;  // Packed with its text field.
  if (field.type == Type::kText) {
    PackText(table, field_index, packed);
    return;
  }
  v1::Column& column = *packed.add_columns();
  if (field.is_list()) {
    PackListLengths(table, field_index, column);
    return;
  }
  const Column& values = table.columns[field_index];
  const bool is_reference = IsReference(field.type) && field.name != "id";
  wire::PackColumn(
      values, is_reference ? wire::Packing::kDictionary : wire::Packing::kPlain,
      column);
  for (const uint64_t id : column.dictionary())
    references.emplace_back(field.type, id);
  if (field.type == Type::kValue)
    AddTaggedReferences(table.columns[field_index - 1], values, references);
}

}  // namespace

void PackTable(const Table& stored, v1::Table& packed,
               std::vector<DefinitionId>& references) {
  packed.set_kind(stored.kind);
  const int list_field = stored.spec->attributes_field();
  const bool has_inline_values =
      std::ranges::any_of(stored.columns[list_field + kAttributeTypeOffset],
                          [](uint64_t tag) { return IsInlineTag(tag); });
  Table joined;
  if (has_inline_values) joined = JoinInlineValues(stored, packed);
  for (int field = 0; field < std::ssize(stored.spec->fields()); ++field) {
    const bool is_joined = has_inline_values && field >= list_field;
    PackField(is_joined ? joined : stored, field, packed, references);
  }
}

}  // namespace traceq::server
