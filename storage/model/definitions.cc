#include "storage/model/definitions.h"

#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

// Bounds the traversal of a system tree that contains a cycle.
constexpr size_t kMaxTreeDepth = 32;
// Names concatenated from other names are truncated to this length.
constexpr size_t kMaxComposedNameBytes = 4096;

// Returns the index of the field of `kind` that refers to its parent in the
// system tree.
int FindParentField(Kind kind) {
  if (kind == kinds::kLocation) return FindField(kind, "location_group");
  if (kind == kinds::kLocationGroup) return FindField(kind, "node");
  return FindField(kind, "parent");
}

}  // namespace

Definitions::Definitions(RecordBatch records, std::vector<String> strings)
    : records_(std::move(records)), strings_(std::move(strings)) {
  for (size_t i = 0; i < records_.size(); ++i) RegisterRecord(i);
  for (size_t i = 0; i < strings_.size(); ++i) {
    RegisterId(Type::kString, strings_[i].id, i);
  }
}

void Definitions::Add(Kind kind, std::span<const uint64_t> row) {
  records_.Append(kind, 0, row);
  RegisterRecord(records_.size() - 1);
}

void Definitions::AddString(StringId id, std::string text) {
  RegisterId(Type::kString, id, strings_.size());
  strings_.push_back({id, std::move(text)});
}

std::optional<uint32_t> Definitions::FindPosition(Type type,
                                                  uint64_t id) const {
  const auto& [dense, sparse] = positions_by_type_[ToTypeTag(type)];
  if (id < dense.size()) return dense[id];
  const auto found = sparse.find(id);
  if (found == sparse.end()) return std::nullopt;
  return found->second;
}

void Definitions::RegisterId(Type type, uint64_t id, size_t position) {
  if (Contains(type, id)) {
    if (duplicate_count_ == 0) {
      first_duplicate_ = absl::StrCat(GetTypeSpec(type).name, " ", id);
    }
    ++duplicate_count_;
  }
  auto& [dense, sparse] = positions_by_type_[ToTypeTag(type)];
  if (id == dense.size()) dense.emplace_back();
  if (id < dense.size()) {
    dense[id] = static_cast<uint32_t>(position);
  } else {
    sparse[id] = static_cast<uint32_t>(position);
  }
}

void Definitions::RegisterRecord(size_t position) {
  const RecordView record = records_[position];
  const Type defined_type = record.spec().defined_type;
  if (defined_type != Type::kNone)
    RegisterId(defined_type, record[0], position);
}

std::optional<RecordView> Definitions::Find(Type type, uint64_t id) const {
  const std::optional<uint32_t> position = FindPosition(type, id);
  if (!position) return std::nullopt;
  return records_[*position];
}

absl::string_view Definitions::GetString(StringId id) const {
  const std::optional<uint32_t> position = FindPosition(Type::kString, id);
  if (!position) return {};
  return strings_[*position].text;
}

std::string Definitions::GetName(Type type, uint64_t id) const {
  if (type == Type::kString) return std::string(GetString(id));
  const std::optional<RecordView> definition = Find(type, id);
  return definition ? GetName(*definition) : "";
}

std::string Definitions::GetName(RecordView definition) const {
  const Kind kind = definition.kind();
  const KindSpec& spec = kKinds[kind];
  if (const int name_field = FindField(kind, "name"); name_field >= 0) {
    if (spec.fields()[name_field].is_list())
      return definition.GetText(name_field);
    return std::string(GetString(definition[name_field]));
  }
  if (spec.region_field >= 0) {
    return GetName(Type::kRegion, definition[spec.region_field]);
  }
  if (const int line_field = FindField(kind, "line"); line_field >= 0) {
    return absl::StrCat(GetString(definition[FindField(kind, "file")]), ":",
                        definition[line_field]);
  }
  std::string names;
  if (spec.defined_type == Type::kMetric) {
    for (const uint64_t member : GetMetricMembers(definition[0])) {
      if (names.size() > kMaxComposedNameBytes) break;
      absl::StrAppend(&names, names.empty() ? "" : ",",
                      GetName(Type::kMetricMember, member));
    }
  }
  return names.substr(0, kMaxComposedNameBytes);
}

std::vector<RecordView> Definitions::GetAncestors(Type type,
                                                  uint64_t id) const {
  std::vector<RecordView> ancestors;
  std::optional<RecordView> ancestor = Find(type, id);
  while (ancestor && ancestors.size() < kMaxTreeDepth) {
    ancestors.push_back(*ancestor);
    const int field = FindParentField(ancestor->kind());
    ancestor = Find(ancestor->spec().fields()[field].type, (*ancestor)[field]);
  }
  return ancestors;
}

std::vector<std::string> Definitions::GetAncestorNames(Type type,
                                                       uint64_t id) const {
  std::vector<std::string> names;
  for (const RecordView ancestor : GetAncestors(type, id))
    names.push_back(GetName(ancestor).substr(0, kMaxComposedNameBytes));
  std::ranges::reverse(names);
  return names;
}

std::span<const uint64_t> Definitions::GetMetricMembers(uint64_t metric) const {
  std::optional<RecordView> found = Find(Type::kMetric, metric);
  if (found && found->kind() == kinds::kMetricInstance) {
    found = Find(Type::kMetric,
                 (*found)[GetFieldIndex(kinds::kMetricInstance, "metric")]);
  }
  if (!found || found->kind() != kinds::kMetricClass) return {};
  return found->GetList(GetFieldIndex(kinds::kMetricClass, "members"));
}

uint64_t Definitions::GetTicksPerSecond() const {
  uint64_t ticks_per_second = 0;
  ForEach(kinds::kClockProperties, [&](RecordView clock) {
    ticks_per_second =
        clock[GetFieldIndex(kinds::kClockProperties, "ticks_per_second")];
  });
  return ticks_per_second;
}

std::string ToUtf8(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  utf8::unchecked::replace_invalid(bytes.begin(), bytes.end(),
                                   std::back_inserter(text));
  return text;
}

}  // namespace traceq
