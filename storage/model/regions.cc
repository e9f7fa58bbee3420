#include "storage/model/regions.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

constexpr int kRegionNameField = GetFieldIndex(kinds::kRegion, "name");

uint64_t InferParadigm(RecordView region, absl::string_view name) {
  uint64_t declared_paradigm =
      region[GetFieldIndex(kinds::kRegion, "paradigm")];
  if (declared_paradigm == kUndefined)
    declared_paradigm = enums::kParadigmUnknown;
  if (declared_paradigm <= enums::kParadigmCompiler &&
      absl::StartsWithIgnoreCase(name, "MPI_")) {
    return enums::kParadigmMpi;
  }
  return declared_paradigm;
}

}  // namespace

Regions::Regions(const Definitions& definitions) : definitions_(definitions) {
  absl::flat_hash_map<absl::string_view, RegionId> first_id_by_name;
  definitions.ForEach(kinds::kRegion, [&](RecordView region) {
    const RegionId id = region[0];
    const auto last_definition = definitions.Find(Type::kRegion, id);
    if (!last_definition) return;
    const absl::string_view name =
        definitions.GetString((*last_definition)[kRegionNameField]);
    paradigms_[id] = InferParadigm(*last_definition, name);
    if (name.empty()) return;
    const RegionId first_id =
        first_id_by_name.try_emplace(name, id).first->second;
    if (first_id != id) canonical_ids_[id] = first_id;
  });
}

std::string Regions::GetName(RegionId region) const {
  const std::string name = definitions_.GetName(Type::kRegion, region);
  return name.empty() ? absl::StrCat("#", region)
                      : name.substr(0, kMaxNameBytes);
}

uint64_t Regions::GetParadigm(RegionId region) const {
  const auto found = paradigms_.find(GetCanonicalId(region));
  return found == paradigms_.end() ? enums::kParadigmUnknown : found->second;
}

}  // namespace traceq
