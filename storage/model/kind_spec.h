// The schema of a kind of records: an entry in the table of stored kinds
// (kinds.h), or the rows of a computed query result.

#ifndef STORAGE_MODEL_KIND_SPEC_H_
#define STORAGE_MODEL_KIND_SPEC_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "absl/strings/string_view.h"
#include "storage/model/enum_names.h"
#include "storage/model/types.h"

namespace traceq {

// The number of a record kind, in index files and on the wire.
using Kind = uint8_t;

// The sequences of records that a trace holds for each location.
enum class Stream : uint8_t {
  kEvents,
  kMarkers,
  kSnapshots,
  kStatistics,
  // Records with no timestamp. A location's stream holds its local definitions;
  // global definitions are in Definitions.
  kDefinitions,
  // Query results; these do not occur in traces.
  kResults,
  kTimedResults,
};

struct Field {
  constexpr bool is_list() const { return element_field_count > 0; }

  absl::string_view name = {};
  Type type = Type::kNone;
  enums::Names names = {};  // For kEnum and kFlags.
  // For a list: the number of following fields that form one element.
  uint8_t element_field_count = 0;
  // Computed by traceq. Importers pass kUndefined or an empty list.
  bool derived = false;
  // Absent from the records of older writers, where it is read as
  // `default_value`.
  bool optional = false;
  uint64_t default_value = kUndefined;
  // The type of an obsolete field that OTF2 still stores before this one.
  Type obsolete_field_type = Type::kNone;
};

// The element field that follows every kText field.
inline constexpr Field kTextByteField = {"", Type::kByte};

struct KindSpec {
  static constexpr int kMaxFields = 20;
  // The list, id, type and value.
  static constexpr int kAttributeFieldCount = 4;

  constexpr KindSpec() = default;
  // `declared_fields` may omit the kTextByteField after a text field.
  constexpr KindSpec(Stream stream, uint8_t otf2_id, absl::string_view name,
                     std::span<const Field> declared_fields)
      : stream(stream), otf2_id(otf2_id), name(name) {
    for (const Field& field : declared_fields) {
      if (field.type == Type::kByte) continue;
      if (field.name == "region" && field.type == Type::kRegion) {
        region_field = declared_field_count;
      }
      has_lists = has_lists || field.is_list();
      storage[declared_field_count++] = field;
      if (field.type == Type::kText) {
        storage[declared_field_count++] = kTextByteField;
      }
    }
    storage[declared_field_count] = {
        "attributes", Type::kList, {}, kAttributeFieldCount - 1};
    storage[declared_field_count + 1] = {"attribute", Type::kAttribute};
    storage[declared_field_count + 2] = {"type", Type::kTypeTag};
    storage[declared_field_count + 3] = {"value", Type::kValue};
  }

  // The fields that the kind declares, in OTF2 storage order.
  constexpr std::span<const Field> declared_fields() const {
    return {storage.data(), declared_field_count};
  }
  // The declared fields, followed by the attribute list that any record may
  // have.
  constexpr std::span<const Field> fields() const {
    return {storage.data(),
            declared_field_count + size_t{kAttributeFieldCount}};
  }
  constexpr int attributes_field() const { return declared_field_count; }

  // Returns the index of the declared field `field_name`, or -1.
  constexpr int FindField(absl::string_view field_name) const {
    for (int i = 0; i < declared_field_count; ++i) {
      if (storage[i].name == field_name) return i;
    }
    return -1;
  }

  Stream stream = Stream::kEvents;
  uint8_t otf2_id = 0;  // The record's type byte in OTF2; 0 if it has none.
  absl::string_view name;
  // For a definition whose first field is its id: the reference type of that
  // id.
  Type defined_type = Type::kNone;
  int region_field = -1;
  bool has_lists = false;  // Whether any declared field is a list.
  uint8_t declared_field_count = 0;
  std::array<Field, kMaxFields + kAttributeFieldCount> storage = {};
};

// The DSL in which the table of record kinds is written.
namespace kind_table {

using Fields = std::initializer_list<Field>;

// An entry of the table. Index files store `number`, so it never changes and is
// never reused.
struct NumberedKind {
  Kind number;
  KindSpec spec;
};

constexpr KindSpec MakeRecord(Stream stream, uint8_t otf2_id,
                              absl::string_view name, Fields fields) {
  return {stream, otf2_id, name, {fields.begin(), fields.size()}};
}
constexpr KindSpec MakeEvent(uint8_t otf2_id, absl::string_view name,
                             Fields fields = {}) {
  return MakeRecord(Stream::kEvents, otf2_id, name, fields);
}
constexpr KindSpec MakeDefinition(uint8_t otf2_id, absl::string_view name,
                                  Fields fields) {
  KindSpec spec = MakeRecord(Stream::kDefinitions, otf2_id, name, fields);
  if (spec.storage[0].name == "id") spec.defined_type = spec.storage[0].type;
  return spec;
}

constexpr Field U32(absl::string_view name) { return {name, Type::kUint32}; }
constexpr Field U64(absl::string_view name) { return {name, Type::kUint64}; }
constexpr Field I64(absl::string_view name) { return {name, Type::kInt64}; }
constexpr Field Time(absl::string_view name) { return {name, Type::kTime}; }
constexpr Field Duration(absl::string_view name) {
  return {name, Type::kDuration};
}
constexpr Field String(absl::string_view name) { return {name, Type::kString}; }
constexpr Field Text(absl::string_view name) {
  return {name, Type::kText, {}, 1};
}
constexpr Field Enum(absl::string_view name, enums::Names names) {
  return {name, Type::kEnum, names};
}
constexpr Field Flags(absl::string_view name, enums::Names names) {
  return {name, Type::kFlags, names};
}
constexpr Field List(absl::string_view name, uint8_t element_field_count = 1) {
  return {name, Type::kList, {}, element_field_count};
}
// A list of at most 255 elements.
constexpr Field ShortList(absl::string_view name,
                          uint8_t element_field_count = 1) {
  return {name, Type::kShortList, {}, element_field_count};
}
constexpr Field Id(Type defined_type) { return {"id", defined_type}; }
constexpr Field Derived(Field field) {
  field.derived = true;
  return field;
}
constexpr Field Optional(Field field, uint64_t default_value = kUndefined) {
  field.optional = true;
  field.default_value = default_value;
  return field;
}
constexpr Field WithObsoleteField(Type obsolete_type, Field field) {
  field.obsolete_field_type = obsolete_type;
  return field;
}

}  // namespace kind_table
}  // namespace traceq

#endif  // STORAGE_MODEL_KIND_SPEC_H_
