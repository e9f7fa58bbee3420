#include "server/execution/header_schema.h"

#include <array>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "storage/base/mutex.h"
#include "storage/model/kinds.h"
#include "traceq/v1/records.pb.h"

namespace traceq::server {
namespace {

static_assert(std::to_underlying(Reading::kUnsigned) == v1::READING_UNSIGNED &&
              std::to_underlying(Reading::kText) == v1::READING_TEXT &&
              std::to_underlying(Reading::kInline) == v1::READING_INLINE);

std::string SerializeTypes() {
  v1::Header header;
  for (const TypeSpec& spec : kTypes) {
    v1::Type& type = *header.add_types();
    type.set_name(std::string(spec.name));
    type.set_reading(static_cast<v1::Reading>(spec.reading));
    type.set_bits(spec.bit_width);
  }
  return header.SerializeAsString();
}

std::string SerializeKind(Kind number, const KindSpec& spec) {
  v1::Header header;
  v1::Kind& kind = *header.add_kinds();
  kind.set_number(number);
  kind.set_name(std::string(spec.name));
  for (const Field& field : spec.fields()) {
    v1::Field& message = *kind.add_fields();
    message.set_name(std::string(field.name));
    // A definition's "id" field is a plain integer, not a reference to resolve.
    message.set_type(
        ToTypeTag(field.name == "id" ? Type::kUint64 : field.type));
    message.set_element_fields(field.element_field_count);
    for (const auto& [value, name] : enums::ParseNames(field.names)) {
      (*message.mutable_value_names())[value] = std::string(name);
    }
  }
  return header.SerializeAsString();
}

// The parts of a header, each serialized once, because building them would
// dominate the cost of a small result. Concatenating serialized messages merges
// them.
class HeaderPartCache {
 public:
  HeaderPartCache() {
    for (size_t kind = 0; kind < kKinds.size(); ++kind)
      stored_kinds_[kind] = SerializeKind(kind, kKinds[kind]);
  }

  std::string Concatenate(const QueryResult& result) {
    std::string bytes = types_;
    for (size_t kind = 0; kind < kKinds.size(); ++kind) {
      if (result.kinds[kind]) bytes += stored_kinds_[kind];
    }
    if (result.schema != nullptr) {
      const MutexLock lock(mutex_);
      std::string& kind = result_kinds_[result.schema];
      if (kind.empty()) kind = SerializeKind(kResultKind, result.schema->spec);
      bytes += kind;
    }
    return bytes;
  }

 private:
  const std::string types_ = SerializeTypes();
  std::array<std::string, kKinds.size()> stored_kinds_;
  Mutex mutex_;
  absl::flat_hash_map<const ResultSchema*, std::string> result_kinds_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::string SerializeHeaderSchema(const QueryResult& result) {
  static auto* const kCache = new HeaderPartCache();
  return kCache->Concatenate(result);
}

}  // namespace traceq::server
