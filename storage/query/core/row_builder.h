#ifndef STORAGE_QUERY_CORE_ROW_BUILDER_H_
#define STORAGE_QUERY_CORE_ROW_BUILDER_H_

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>

#include "absl/strings/string_view.h"
#include "storage/base/buffer.h"
#include "storage/model/record_batch.h"
#include "storage/model/types.h"
#include "storage/query/core/cell.h"
#include "storage/query/core/result_schema.h"

namespace traceq {

// Appends rows of `kSchema` to a RecordBatch:
//
//   RowBuilder<kTrafficSchema> builder(records);
//   builder.Append(Cell<"sender">(sender), Cell<"receiver">(receiver),
//                  Cell<"bytes">(bytes));
//
// A missing, extra, misnamed, reordered or wrongly typed cell is a compile
// error; see CellType for the types. A std::tuple of cells stands for its
// elements, so that one function can supply the columns that schemas share.
template <const ResultSchema& kSchema>
class RowBuilder {
 public:
  // `records` must hold only rows of `kSchema`, and must not be moved or
  // assigned while the builder is in use.
  explicit RowBuilder(RecordBatch& records)
      : records_(records),
        table_(records.GetResultTable(kSchema.spec)),
        columns_(table_.columns.data()) {}

  template <typename... Cells>
    requires(!kSchema.is_timed() && RowOf<kSchema, Cells...>)
  void Append(const Cells&... cells) {
    records_.StartRecord(table_, 0);
    (WriteCell(cells), ...);
  }

  template <typename... Cells>
    requires(kSchema.is_timed() && RowOf<kSchema, Cells...>)
  void Append(Ticks time, LocationId location, const Cells&... cells) {
    records_.StartRecord(table_, time);
    records_.locations().push_back(location);
    (WriteCell(cells), ...);
  }

 private:
  // Returns the 64 bits that a field holds for `value`.
  template <typename T>
  static uint64_t ToBits(const T& value) {
    if constexpr (std::same_as<T, std::nullopt_t>) {
      return kUndefined;
    } else if constexpr (cell_internal::kIsOptional<T>) {
      return value.has_value() ? ToBits(*value) : kUndefined;
    } else if constexpr (std::same_as<T, double>) {
      return std::bit_cast<uint64_t>(value);
    } else {
      return static_cast<uint64_t>(value);
    }
  }

  template <typename T>
  static TaggedValue ToTaggedValue(const T& value) {
    if constexpr (std::same_as<T, std::nullopt_t>) {
      return {};
    } else if constexpr (cell_internal::kIsOptional<T>) {
      return value.has_value() ? ToTaggedValue(*value) : TaggedValue();
    } else if constexpr (std::same_as<T, double>) {
      return TaggedValue::FromDouble(value);
    } else {
      return value;
    }
  }

  template <typename... Cells>
  void WriteCell(const std::tuple<Cells...>& cells) {
    std::apply([&](const Cells&... cell) { (WriteCell(cell), ...); }, cells);
  }

  template <ColumnName kName, typename Value>
  void WriteCell(const NamedCell<kName, Value>& cell) {
    constexpr ColumnSpec kColumn =
        kSchema.column_list
            .columns()[kSchema.column_list.FindColumn(kName.view())];
    constexpr int kField = kColumn.first_field;
    if constexpr (kColumn.cell_type == CellType::kText) {
      WriteText(kField, cell.value);
    } else if constexpr (kColumn.cell_type == CellType::kList) {
      for (const auto& element : cell.value) WriteElement(kField + 1, element);
      records_.FinishList(
          table_, kField,
          std::ranges::size(cell.value) * kColumn.element_column_count);
    } else if constexpr (kColumn.cell_type == CellType::kTagged) {
      const TaggedValue tagged = ToTaggedValue(cell.value);
      columns_[kField].push_back(ToTypeTag(tagged.type));
      columns_[kField + 1].push_back(tagged.bits);
    } else {
      columns_[kField].push_back(ToBits(cell.value));
    }
  }

  template <typename Text>
  void WriteText(int field, const Text& text) {
    if constexpr (std::ranges::sized_range<Text>) {
      uint64_t* bytes = GrowBuffer(columns_[field + 1], text.size());
      for (const char byte : text) *bytes++ = static_cast<uint8_t>(byte);
      records_.FinishList(table_, field, text.size());
    } else {
      WriteText(field, absl::string_view(text));
    }
  }

  template <typename Element>
  void WriteElement(int field, const Element& element) {
    if constexpr (cell_internal::TupleLike<Element>) {
      std::apply(
          [&](const auto&... values) {
            (columns_[field++].push_back(ToBits(values)), ...);
          },
          element);
    } else {
      columns_[field].push_back(ToBits(element));
    }
  }

  RecordBatch& records_;
  Table& table_;
  Column* const columns_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_ROW_BUILDER_H_
