#ifndef STORAGE_IMPORT_DEFINITION_BUILDER_H_
#define STORAGE_IMPORT_DEFINITION_BUILDER_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "storage/model/definitions.h"

namespace traceq {

// The first id that an importer may synthesize. It is above every 32-bit id of
// the input formats.
inline constexpr uint64_t kFirstSyntheticId = uint64_t{1} << 32;

// Builds the model's definitions for a format that has no string table.
class DefinitionBuilder {
 public:
  explicit DefinitionBuilder(Definitions& definitions)
      : definitions_(definitions) {}

  // Returns the string id of `text`, defining it on first use. `text` is
  // truncated to kMaxListValues bytes, the limit for a record.
  StringId Intern(absl::string_view text);
  // Returns the id of the synthetic attribute with `name` and `type`, defining
  // it on first use.
  uint64_t GetOrAddAttribute(absl::string_view name, Type type);

  void AddClock(uint64_t ticks_per_second, uint64_t realtime_ns = kUndefined);
  // Adds a location group that has no system tree node.
  void AddProcess(uint64_t id, absl::string_view name);
  void AddLocation(LocationId id, absl::string_view name, uint64_t type,
                   uint64_t process);
  void AddRegion(RegionId id, absl::string_view name, uint64_t paradigm,
                 absl::string_view file = "", uint64_t line = 0);
  // Adds a metric member and a metric class that contains only that member.
  // Both use `id`.
  void AddMetric(uint64_t id, absl::string_view name, absl::string_view unit,
                 Type type, uint64_t mode);
  void AddGroup(uint64_t id, absl::string_view name, uint64_t type,
                std::span<const uint64_t> members);
  void AddComm(uint64_t id, absl::string_view name, uint64_t group,
               uint64_t parent = kUndefined);

 private:
  Definitions& definitions_;
  absl::flat_hash_map<std::string, StringId> strings_;
  absl::flat_hash_map<std::pair<std::string, Type>, uint64_t> attributes_;
};

}  // namespace traceq

#endif  // STORAGE_IMPORT_DEFINITION_BUILDER_H_
