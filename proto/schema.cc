#include "proto/schema.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "absl/strings/str_cat.h"

namespace traceq::wire {
namespace {

constexpr uint32_t kMaxKindNumber = 1 << 16;

bool IsWellFormed(const Schema& schema, const v1::Kind& kind) {
  if (kind.number() > kMaxKindNumber || AttributesField(kind) < 0 ||
      kind.fields(AttributesField(kind)).element_fields() != 3) {
    return false;
  }
  int remaining_element_fields = 0;
  for (int f = 0; f < kind.fields_size(); ++f) {
    const v1::Field& field = kind.fields(f);
    const v1::Reading reading = schema.type(field.type()).reading();
    const bool is_list =
        reading == v1::READING_LIST || reading == v1::READING_TEXT;
    if (is_list != (field.element_fields() > 0) ||
        (is_list && remaining_element_fields > 0) ||
        field.element_fields() >=
            static_cast<uint32_t>(kind.fields_size() - f)) {
      return false;
    }
    // A tag and its value must both be top-level fields, or belong to the same
    // list element.
    const bool is_tag = reading == v1::READING_TYPE_TAG;
    const bool is_next_tagged =
        f + 1 < kind.fields_size() &&
        schema.type(kind.fields(f + 1).type()).reading() == v1::READING_TAGGED;
    if ((f == 0 && reading == v1::READING_TAGGED) ||
        (is_next_tagged && (!is_tag || remaining_element_fields == 1))) {
      return false;
    }
    if (is_list) {
      remaining_element_fields = static_cast<int>(field.element_fields());
    } else if (remaining_element_fields > 0) {
      --remaining_element_fields;
    }
  }
  return true;
}

}  // namespace

bool Schema::SetHeader(std::shared_ptr<const v1::Header> header) {
  header_ = std::move(header);
  kind_indexes_.clear();
  for (int i = 0; i < header_->kinds_size(); ++i) {
    const v1::Kind& kind = header_->kinds(i);
    if (!IsWellFormed(*this, kind)) return false;
    kind_indexes_.resize(
        std::max<size_t>(kind_indexes_.size(), kind.number() + 1), -1);
    kind_indexes_[kind.number()] = i;
  }
  return true;
}

const v1::Kind* Schema::FindKind(absl::string_view name) const {
  for (const v1::Kind& kind : header_->kinds()) {
    if (kind.name() == name) return &kind;
  }
  return nullptr;
}

absl::string_view Schema::Name(uint64_t type, uint64_t id) const {
  const auto it = names_.find({type, id});
  return it == names_.end() ? absl::string_view() : it->second;
}

std::string Schema::Label(const v1::Field& field, uint64_t value) const {
  const auto get_value_name = [&](uint64_t number, uint64_t fallback) {
    const auto it = field.value_names().find(static_cast<uint32_t>(number));
    if (number > UINT32_MAX || it == field.value_names().end()) {
      return absl::StrCat(fallback);
    }
    return std::string(it->second);
  };
  const v1::Reading reading = type(field.type()).reading();
  if (reading == v1::READING_TYPE_TAG) return type(value).name();
  if (reading != v1::READING_FLAGS) return get_value_name(value, value);
  std::string names;
  while (value != 0) {
    const int bit_index = std::countr_zero(value);
    const uint64_t bit = uint64_t{1} << bit_index;
    if (!names.empty()) names += '|';
    names += get_value_name(bit_index, bit);
    value &= ~bit;
  }
  return names.empty() ? "none" : names;
}

int FindField(const v1::Kind& kind, absl::string_view name) {
  for (int f = 0; f < kind.fields_size(); f = NextField(kind, f)) {
    if (kind.fields(f).name() == name) return f;
  }
  return -1;
}

std::vector<int> ShownElementFields(const Schema& schema, const v1::Kind& kind,
                                    int field) {
  std::vector<int> value_fields;
  for (int f = field + 1; f < NextField(kind, field); ++f) {
    if (schema.type(kind.fields(f).type()).reading() != v1::READING_TYPE_TAG) {
      value_fields.push_back(f);
    }
  }
  return value_fields;
}

double ToDouble(const v1::Type& type, uint64_t bits) {
  switch (type.reading()) {
    case v1::READING_FLOATING:
      if (type.bits() == 32) {
        return std::bit_cast<float>(static_cast<uint32_t>(bits));
      }
      return std::bit_cast<double>(bits);
    case v1::READING_SIGNED:
      return static_cast<double>(static_cast<int64_t>(bits));
    case v1::READING_NEGATIVE:
      return -static_cast<double>(bits);
    case v1::READING_NONE:
      return std::numeric_limits<double>::quiet_NaN();
    default:
      return static_cast<double>(bits);
  }
}

}  // namespace traceq::wire
