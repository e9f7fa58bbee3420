// Lookups in the table of stored record kinds. Lookups by name are evaluated at
// compile time, so a misspelled kind or field name is a compile error.

#ifndef STORAGE_MODEL_KINDS_H_
#define STORAGE_MODEL_KINDS_H_

#include <array>
#include <bitset>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "storage/model/kind_spec.h"
#include "storage/model/kind_table.h"
#include "storage/model/legacy_kind_table.h"

namespace traceq {

inline constexpr size_t kKindNumberCount = 256;

// The kind of every row of a computed query result. It is not an index into
// kKinds: each result has its own schema.
inline constexpr Kind kResultKind = kKindNumberCount - 1;

using KindSet = std::bitset<kKindNumberCount>;

namespace kind_table {

// Returns whether the kind numbers in `tables` are 0 to their count - 1, each
// used once.
template <size_t... kSizes>
consteval bool HasUniqueConsecutiveNumbers(
    const std::array<NumberedKind, kSizes>&... tables) {
  std::array<bool, (kSizes + ...)> is_used = {};
  for (const auto table : {std::span<const NumberedKind>(tables)...}) {
    for (const NumberedKind& entry : table) {
      if (entry.number >= is_used.size() || is_used[entry.number]) return false;
      is_used[entry.number] = true;
    }
  }
  return true;
}

// Returns the entries of `tables`, indexed by kind number.
template <size_t... kSizes>
consteval auto IndexByNumber(
    const std::array<NumberedKind, kSizes>&... tables) {
  std::array<KindSpec, (kSizes + ...)> specs;
  for (const auto table : {std::span<const NumberedKind>(tables)...}) {
    for (const NumberedKind& entry : table) specs[entry.number] = entry.spec;
  }
  return specs;
}

static_assert(HasUniqueConsecutiveNumbers(kEvents, kAnnotations, kDefinitions,
                                          kLegacyKinds),
              "a kind number is used twice or is skipped");

}  // namespace kind_table

// The stored kinds, indexed by kind number.
inline constexpr auto kKinds = kind_table::IndexByNumber(
    kind_table::kEvents, kind_table::kAnnotations, kind_table::kDefinitions,
    kind_table::kLegacyKinds);
inline constexpr size_t kStoredKindCount = kKinds.size();
static_assert(kStoredKindCount < kResultKind);

consteval Kind GetKindByName(Stream stream, absl::string_view name) {
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (kKinds[kind].stream == stream && kKinds[kind].name == name) {
      return static_cast<Kind>(kind);
    }
  }
  std::abort();
}
consteval Kind GetEventKind(absl::string_view name) {
  return GetKindByName(Stream::kEvents, name);
}
consteval Kind GetDefinitionKind(absl::string_view name) {
  return GetKindByName(Stream::kDefinitions, name);
}

// Returns the index of the declared field `name` in `kind`, or -1.
constexpr int FindField(Kind kind, absl::string_view name) {
  return kKinds[kind].FindField(name);
}
// Like FindField(), but a missing field is a compile error.
consteval int GetFieldIndex(Kind kind, absl::string_view name) {
  if (FindField(kind, name) < 0) std::abort();
  return FindField(kind, name);
}

// Kinds that several files refer to.
namespace kinds {
inline constexpr Kind kEnter = GetEventKind("enter");
inline constexpr Kind kLeave = GetEventKind("leave");
inline constexpr Kind kContextEnter = GetEventKind("calling_context_enter");
inline constexpr Kind kContextLeave = GetEventKind("calling_context_leave");
inline constexpr Kind kSend = GetEventKind("send");
inline constexpr Kind kIsend = GetEventKind("isend");
inline constexpr Kind kRecv = GetEventKind("recv");
inline constexpr Kind kIrecv = GetEventKind("irecv");
inline constexpr Kind kMetric = GetEventKind("metric");
inline constexpr Kind kOpenFrame = GetEventKind("open_frame");
inline constexpr Kind kMarker = GetKindByName(Stream::kMarkers, "marker");

inline constexpr Kind kClockProperties = GetDefinitionKind("clock_properties");
inline constexpr Kind kString = GetDefinitionKind("string");
inline constexpr Kind kSystemTreeNode = GetDefinitionKind("system_tree_node");
inline constexpr Kind kLocationGroup = GetDefinitionKind("location_group");
inline constexpr Kind kLocation = GetDefinitionKind("location");
inline constexpr Kind kRegion = GetDefinitionKind("region");
inline constexpr Kind kGroup = GetDefinitionKind("group");
inline constexpr Kind kComm = GetDefinitionKind("comm");
inline constexpr Kind kInterComm = GetDefinitionKind("inter_comm");
inline constexpr Kind kCallingContext = GetDefinitionKind("calling_context");
inline constexpr Kind kMetricMember = GetDefinitionKind("metric_member");
inline constexpr Kind kMetricClass = GetDefinitionKind("metric_class");
inline constexpr Kind kMetricInstance = GetDefinitionKind("metric_instance");
}  // namespace kinds

}  // namespace traceq

#endif  // STORAGE_MODEL_KINDS_H_
