// The columns of a computed query result. A query declares its schema in its
// own file, and fills the rows with a RowBuilder (row_builder.h):
//
//   constexpr ResultSchema kTrafficSchema = MakeResultSchema(
//       "traffic", {columns::Rank("sender"), columns::Rank("receiver"),
//                   columns::Unsigned("bytes")});
//
// A result's header carries its schema to the client. Schemas are not part of
// the index format, so a new one or a new column invalidates no index.

#ifndef STORAGE_QUERY_CORE_RESULT_SCHEMA_H_
#define STORAGE_QUERY_CORE_RESULT_SCHEMA_H_

#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <span>

#include "absl/strings/string_view.h"
#include "storage/model/enum_names.h"
#include "storage/model/kind_spec.h"
#include "storage/model/types.h"

namespace traceq {

// The C++ types that a column accepts.
enum class CellType : uint8_t {
  kBool,
  kUnsigned,  // An unsigned integer.
  kSigned,    // A signed integer.
  kDouble,
  // An unsigned integer, which may be kUndefined, or a std::optional of one.
  kOptionalUnsigned,
  kEnum,      // An enum or an unsigned integer.
  kTypeName,  // A Type.
  kTagged,    // A TaggedValue or a double, or a std::optional of either.
  kText,      // A string or a string view.
  kList,      // A sized range of values, or of tuples of values.
};

// A column takes one cell of a row, and occupies one or more record fields.
struct ColumnSpec {
  static constexpr size_t kMaxElementColumns = 4;

  absl::string_view name = {};
  CellType cell_type = CellType::kUnsigned;
  int first_field = 0;
  // For a list: the columns of an element.
  size_t element_column_count = 0;
  std::array<CellType, kMaxElementColumns> element_types = {};
};

// A sequence of columns. A braced list of ColumnLists concatenates them, which
// lets several schemas share columns.
class ColumnList {
 public:
  consteval ColumnList(std::initializer_list<ColumnList> lists) {
    for (const ColumnList& list : lists) {
      for (const ColumnSpec& column : list.columns()) AddColumn(column);
      for (const Field& field : list.fields()) AddField(field);
    }
  }

  // A single column that occupies `fields`.
  consteval ColumnList(const ColumnSpec& column,
                       std::span<const Field> fields) {
    AddColumn(column);
    for (const Field& field : fields) AddField(field);
  }

  constexpr std::span<const ColumnSpec> columns() const {
    return {columns_.data(), column_count_};
  }
  constexpr std::span<const Field> fields() const {
    return {fields_.data(), field_count_};
  }

  // Returns the index of the column `name`, or -1.
  constexpr int FindColumn(absl::string_view name) const {
    for (size_t i = 0; i < column_count_; ++i) {
      if (columns_[i].name == name) return static_cast<int>(i);
    }
    return -1;
  }

 private:
  // A duplicate name, or more than KindSpec::kMaxFields fields, is a compile
  // error in these two functions.
  constexpr void AddColumn(ColumnSpec column) {
    if (FindColumn(column.name) >= 0) std::abort();
    column.first_field += static_cast<int>(field_count_);
    columns_.at(column_count_++) = column;
  }
  constexpr void AddField(const Field& field) {
    fields_.at(field_count_++) = field;
  }

  std::array<ColumnSpec, KindSpec::kMaxFields> columns_ = {};
  size_t column_count_ = 0;
  std::array<Field, KindSpec::kMaxFields> fields_ = {};
  size_t field_count_ = 0;
};

// The functions that declare one column each.
namespace columns {

consteval ColumnList MakeScalar(CellType cell_type, const Field& field) {
  return ColumnList({.name = field.name, .cell_type = cell_type},
                    std::array{field});
}

// 0 or 1, with the type uint64.
consteval ColumnList Bool(absl::string_view name) {
  return MakeScalar(CellType::kBool, {name, Type::kUint64});
}
consteval ColumnList Unsigned(absl::string_view name) {
  return MakeScalar(CellType::kUnsigned, {name, Type::kUint64});
}
consteval ColumnList Unsigned32(absl::string_view name) {
  return MakeScalar(CellType::kUnsigned, {name, Type::kUint32});
}
consteval ColumnList Signed(absl::string_view name) {
  return MakeScalar(CellType::kSigned, {name, Type::kInt64});
}
consteval ColumnList Double(absl::string_view name) {
  return MakeScalar(CellType::kDouble, {name, Type::kDouble});
}
consteval ColumnList OptionalUnsigned(absl::string_view name) {
  return MakeScalar(CellType::kOptionalUnsigned, {name, Type::kOptionalId});
}
consteval ColumnList Time(absl::string_view name) {
  return MakeScalar(CellType::kOptionalUnsigned, {name, Type::kTime});
}
consteval ColumnList Duration(absl::string_view name) {
  return MakeScalar(CellType::kOptionalUnsigned, {name, Type::kDuration});
}
consteval ColumnList Rank(absl::string_view name) {
  return MakeScalar(CellType::kOptionalUnsigned, {name, Type::kRank});
}
// The id of a definition of `type`. The client receives the definition's name.
consteval ColumnList Reference(absl::string_view name, Type type) {
  if (!IsReference(type)) std::abort();
  return MakeScalar(CellType::kOptionalUnsigned, {name, type});
}
// The id of a string definition.
consteval ColumnList String(absl::string_view name) {
  return Reference(name, Type::kString);
}
consteval ColumnList Enum(absl::string_view name, enums::Names value_names) {
  return MakeScalar(CellType::kEnum, {name, Type::kEnum, value_names});
}
consteval ColumnList TypeName(absl::string_view name) {
  return MakeScalar(CellType::kTypeName, {name, Type::kTypeTag});
}

// A value whose type differs between rows. Clients print the type only if it
// has a `tag_name`.
consteval ColumnList Tagged(absl::string_view name,
                            absl::string_view tag_name = "") {
  return ColumnList(
      {.name = name, .cell_type = CellType::kTagged},
      std::array{Field{tag_name, Type::kTypeTag}, Field{name, Type::kValue}});
}

consteval ColumnList Text(absl::string_view name) {
  return ColumnList({.name = name, .cell_type = CellType::kText},
                    std::array{kind_table::Text(name), kTextByteField});
}

// A list whose elements have `element_columns`, which must occupy one field
// each.
consteval ColumnList List(absl::string_view name,
                          const ColumnList& element_columns) {
  const size_t count = element_columns.columns().size();
  if (element_columns.fields().size() != count) std::abort();
  ColumnSpec column = {.name = name,
                       .cell_type = CellType::kList,
                       .element_column_count = count};
  std::array<Field, 1 + ColumnSpec::kMaxElementColumns> fields = {
      kind_table::List(name, static_cast<uint8_t>(count))};
  for (size_t i = 0; i < count; ++i) {
    column.element_types.at(i) = element_columns.columns()[i].cell_type;
    fields.at(1 + i) = element_columns.fields()[i];
  }
  return ColumnList(column, std::span(fields).first(1 + count));
}

}  // namespace columns

struct ResultSchema {
  // Whether each row also has a time and a location.
  constexpr bool is_timed() const {
    return spec.stream == Stream::kTimedResults;
  }

  KindSpec spec;  // The rows as records.
  ColumnList column_list;
};

consteval ResultSchema MakeResultSchema(absl::string_view name,
                                        const ColumnList& column_list) {
  return {KindSpec(Stream::kResults, 0, name, column_list.fields()),
          column_list};
}

// For rows that also have a time and a location.
consteval ResultSchema MakeTimedResultSchema(absl::string_view name,
                                             const ColumnList& column_list) {
  return {KindSpec(Stream::kTimedResults, 0, name, column_list.fields()),
          column_list};
}

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_RESULT_SCHEMA_H_
