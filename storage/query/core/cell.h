// The values of a result row, each with the name of its column, and the
// compile-time check of a row against a schema.

#ifndef STORAGE_QUERY_CORE_CELL_H_
#define STORAGE_QUERY_CORE_CELL_H_

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/strings/string_view.h"
#include "storage/model/types.h"
#include "storage/query/core/result_schema.h"

namespace traceq {

// A string literal as a template argument.
template <size_t kSize>
struct ColumnName {
  // NOLINTNEXTLINE(google-explicit-constructor): converts a string literal.
  consteval ColumnName(const char (&literal)[kSize]) {
    std::ranges::copy(literal, characters);
  }
  constexpr absl::string_view view() const { return {characters, kSize - 1}; }

  char characters[kSize] = {};
};

template <ColumnName kName, typename Value>
struct NamedCell {
  Value value;
};

// Returns `value` as the cell of the column `kName`. The cell refers to an
// lvalue string or container, and owns any other value.
template <ColumnName kName, typename Value>
constexpr auto Cell(Value&& value) {
  using Decayed = std::decay_t<Value>;
  if constexpr (std::is_lvalue_reference_v<Value> &&
                !std::is_trivially_copyable_v<Decayed>) {
    return NamedCell<kName, const Decayed&>{value};
  } else {
    return NamedCell<kName, Decayed>{std::forward<Value>(value)};
  }
}

namespace cell_internal {

template <typename T>
concept UnsignedInteger = std::unsigned_integral<T> && !std::same_as<T, bool>;

template <typename T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// Returns whether a column of `type`, which is not kList, accepts a T.
template <typename T>
consteval bool AcceptsValue(CellType type) {
  const bool is_nullable =
      type == CellType::kOptionalUnsigned || type == CellType::kTagged;
  if constexpr (std::same_as<T, std::nullopt_t>) {
    return is_nullable;
  } else if constexpr (kIsOptional<T>) {
    return is_nullable && AcceptsValue<typename T::value_type>(type);
  } else {
    switch (type) {
      case CellType::kBool:
        return std::same_as<T, bool>;
      case CellType::kUnsigned:
      case CellType::kOptionalUnsigned:
        return UnsignedInteger<T>;
      case CellType::kSigned:
        return std::signed_integral<T>;
      case CellType::kDouble:
        return std::same_as<T, double>;
      case CellType::kEnum:
        return UnsignedInteger<T> || std::is_enum_v<T>;
      case CellType::kTypeName:
        return std::same_as<T, Type>;
      case CellType::kTagged:
        return std::same_as<T, TaggedValue> || std::same_as<T, double>;
      case CellType::kText:
        return std::convertible_to<T, absl::string_view> ||
               std::same_as<T, std::string_view>;
      case CellType::kList:
        break;
    }
    return false;
  }
}

// Returns whether the list column `column` accepts elements of type `Element`.
template <typename Element>
consteval bool AcceptsElement(const ColumnSpec& column) {
  if constexpr (TupleLike<Element>) {
    constexpr size_t kCount = std::tuple_size_v<Element>;
    if (column.element_column_count != kCount) return false;
    return [&]<size_t... kIndices>(std::index_sequence<kIndices...>) consteval {
      return (AcceptsValue<
                  std::remove_cvref_t<std::tuple_element_t<kIndices, Element>>>(
                  column.element_types[kIndices]) &&
              ...);
    }(std::make_index_sequence<kCount>());
  } else {
    return column.element_column_count == 1 &&
           AcceptsValue<Element>(column.element_types[0]);
  }
}

template <typename T>
consteval bool AcceptsCell(const ColumnSpec& column) {
  if constexpr (std::ranges::sized_range<const T>) {
    if (column.cell_type == CellType::kList) {
      return AcceptsElement<std::ranges::range_value_t<const T>>(column);
    }
  }
  return AcceptsValue<T>(column.cell_type);
}

// Consume() matches a T, which is a cell or a tuple of cells, with the first
// columns of `remaining`, and removes them. It returns false on a mismatch.
template <typename T>
struct CellMatcher {
  static consteval bool Consume(std::span<const ColumnSpec>& /*remaining*/) {
    return false;
  }
};

template <ColumnName kName, typename Value>
struct CellMatcher<NamedCell<kName, Value>> {
  static consteval bool Consume(std::span<const ColumnSpec>& remaining) {
    if (remaining.empty()) return false;
    const ColumnSpec& column = remaining.front();
    remaining = remaining.subspan(1);
    return column.name == kName.view() &&
           AcceptsCell<std::remove_cvref_t<Value>>(column);
  }
};

template <typename... Cells>
struct CellMatcher<std::tuple<Cells...>> {
  static consteval bool Consume(
      [[maybe_unused]] std::span<const ColumnSpec>& remaining) {
    return (CellMatcher<Cells>::Consume(remaining) && ...);
  }
};

template <typename... Cells>
consteval bool MatchesColumns(std::span<const ColumnSpec> remaining) {
  return CellMatcher<std::tuple<Cells...>>::Consume(remaining) &&
         remaining.empty();
}

}  // namespace cell_internal

// `Cells`, with any tuples flattened, are one cell for each column of
// `kSchema`, in its order, with that column's name and a type that it accepts.
template <const ResultSchema& kSchema, typename... Cells>
concept RowOf =
    cell_internal::MatchesColumns<Cells...>(kSchema.column_list.columns());

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_CELL_H_
