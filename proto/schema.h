#ifndef PROTO_SCHEMA_H_
#define PROTO_SCHEMA_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "traceq/v1/records.pb.h"

namespace traceq::wire {

// The value of a null reference or of a missing optional number.
inline constexpr uint64_t kNone = ~uint64_t{0};

// The metadata of a stream: its header and the definition names received so
// far.
class Schema {
 public:
  // Returns false if a kind in `header` is malformed.
  bool SetHeader(std::shared_ptr<const v1::Header> header);
  void AddName(const v1::Name& name) {
    names_[{name.type(), name.id()}] = name.text();
  }

  const v1::Header& header() const { return *header_; }
  // Returns null if the result has no such kind.
  const v1::Kind* FindKind(uint64_t number) const {
    if (number >= kind_indexes_.size() || kind_indexes_[number] < 0) {
      return nullptr;
    }
    return &header_->kinds(kind_indexes_[number]);
  }
  const v1::Kind* FindKind(absl::string_view name) const;
  // An unknown type is interpreted as unsigned.
  const v1::Type& type(uint64_t number) const {
    if (number >= static_cast<uint64_t>(header_->types_size())) {
      return v1::Type::default_instance();
    }
    return header_->types(static_cast<int>(number));
  }
  // Returns the name of the definition `id` of `type`, or an empty string if it
  // has none. Valid for the lifetime of the schema.
  absl::string_view Name(uint64_t type, uint64_t id) const;

  // Returns the label of `value` for an enum, flags or type tag `field`. A
  // value without a label is formatted as a number.
  std::string Label(const v1::Field& field, uint64_t value) const;

 private:
  std::shared_ptr<const v1::Header> header_ = std::make_shared<v1::Header>();
  // Indexes into Header.kinds by Kind.number, or -1.
  std::vector<int> kind_indexes_;
  absl::node_hash_map<std::pair<uint64_t, uint64_t>, std::string> names_;
};

// Returns the index of the field `name` in `kind`, or -1. The element fields of
// lists are not searched.
int FindField(const v1::Kind& kind, absl::string_view name);

// Returns the index of the attribute list, the last top-level field of `kind`.
inline int AttributesField(const v1::Kind& kind) {
  return kind.fields_size() - 4;
}

// Returns the index of the field that follows `field` and its element fields.
inline int NextField(const v1::Kind& kind, int field) {
  return field + 1 + static_cast<int>(kind.fields(field).element_fields());
}

// Returns the indexes of the element fields of the list at index `field`,
// excluding type tags.
std::vector<int> ShownElementFields(const Schema& schema, const v1::Kind& kind,
                                    int field);

// Converts the raw `bits` of a value of `type`. Returns NaN for READING_NONE.
double ToDouble(const v1::Type& type, uint64_t bits);

}  // namespace traceq::wire

#endif  // PROTO_SCHEMA_H_
