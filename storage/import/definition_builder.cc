#include "storage/import/definition_builder.h"

namespace traceq {

StringId DefinitionBuilder::Intern(absl::string_view text) {
  const auto [entry, is_new] =
      strings_.try_emplace(text.substr(0, kMaxListValues), strings_.size());
  if (is_new) definitions_.AddString(entry->second, entry->first);
  return entry->second;
}

uint64_t DefinitionBuilder::GetOrAddAttribute(absl::string_view name,
                                              Type type) {
  const auto [entry, is_new] = attributes_.try_emplace(
      {std::string(name), type}, kFirstSyntheticId + attributes_.size());
  if (is_new) {
    definitions_.Add(
        GetDefinitionKind("attribute"),
        {entry->second, Intern(name), ToTypeTag(type), kUndefined});
  }
  return entry->second;
}

void DefinitionBuilder::AddClock(uint64_t ticks_per_second,
                                 uint64_t realtime_ns) {
  definitions_.Add(kinds::kClockProperties,
                   {ticks_per_second, 0, 0, realtime_ns});
}

void DefinitionBuilder::AddProcess(uint64_t id, absl::string_view name) {
  constexpr uint64_t kProcessGroupType = 1;
  definitions_.Add(kinds::kLocationGroup, {id, Intern(name), kProcessGroupType,
                                           kUndefined, kUndefined, 0});
}

void DefinitionBuilder::AddLocation(LocationId id, absl::string_view name,
                                    uint64_t type, uint64_t process) {
  definitions_.Add(kinds::kLocation, {id, Intern(name), type, 0, process,
                                      kUndefined, kUndefined, 0});
}

void DefinitionBuilder::AddRegion(RegionId id, absl::string_view name,
                                  uint64_t paradigm, absl::string_view file,
                                  uint64_t line) {
  const StringId name_id = Intern(name);
  const StringId file_id = file.empty() ? kUndefined : Intern(file);
  definitions_.Add(kinds::kRegion, {id, name_id, kUndefined, file_id, line, 0,
                                    name_id, 0, paradigm, 0});
}

void DefinitionBuilder::AddMetric(uint64_t id, absl::string_view name,
                                  absl::string_view unit, Type type,
                                  uint64_t mode) {
  constexpr uint64_t kAsynchronous = 2;
  constexpr uint64_t kDecimal = 1;
  definitions_.Add(kinds::kMetricClass, {id, 1, id, kAsynchronous, 0});
  definitions_.Add(kinds::kMetricMember,
                   {id, Intern(name), kUndefined, 0, mode, ToTypeTag(type),
                    kDecimal, 0, Intern(unit)});
}

void DefinitionBuilder::AddGroup(uint64_t id, absl::string_view name,
                                 uint64_t type,
                                 std::span<const uint64_t> members) {
  const uint64_t paradigm =
      type == enums::kGroupLocations ? 0 : enums::kParadigmMpi;
  Row row = {id, Intern(name), members.size()};
  row.append_range(members);
  row.insert(row.end(), {type, paradigm, 0, kUndefined});
  definitions_.Add(kinds::kGroup, row);
}

void DefinitionBuilder::AddComm(uint64_t id, absl::string_view name,
                                uint64_t group, uint64_t parent) {
  definitions_.Add(kinds::kComm,
                   {id, Intern(name), group, parent, 0, 0, kUndefined});
}

}  // namespace traceq
