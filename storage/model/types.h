// Ids, time, and the types of record fields and attributes. Every value is
// stored as 64 bits, and its Type determines their interpretation.

#ifndef STORAGE_MODEL_TYPES_H_
#define STORAGE_MODEL_TYPES_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "absl/strings/string_view.h"

namespace traceq {

// A time or duration on the archive's clock, after clock correction.
using Ticks = uint64_t;

// Ids come from the archive and may be sparse, so they are not array indices.
using LocationId = uint64_t;
using RegionId = uint64_t;
using StringId = uint64_t;

// The null reference, regardless of the reference's width in the archive.
inline constexpr uint64_t kUndefined = ~uint64_t{0};

// The closed interval [first, last], empty by default. The API uses half-open
// windows; this internal form can also contain the tick 2^64 - 1.
struct TimeRange {
  static constexpr TimeRange All() { return {0, ~Ticks{0}}; }

  bool empty() const { return first > last; }
  bool Contains(Ticks time) const { return first <= time && time <= last; }
  bool ContainsRange(TimeRange other) const {
    return first <= other.first && other.last <= last;
  }
  TimeRange Intersect(TimeRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  bool Overlaps(TimeRange other) const { return !Intersect(other).empty(); }
  void ExtendTo(TimeRange other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
  // The exclusive end, saturated at 2^64 - 1.
  Ticks end() const { return last == ~Ticks{0} ? last : last + 1; }

  Ticks first = ~Ticks{0};
  Ticks last = 0;
};

// Returns the tick in (after, last] with the most trailing zero bits. Splitting
// at such ticks aligns boundaries across locations without a global pass.
inline Ticks FindMostAlignedTick(Ticks after, Ticks last) {
  return last & ~(std::bit_floor(after ^ last) - 1);
}

// The values up to kLocationGroup equal those of OTF2's type enum.
enum class Type : uint8_t {
  kNone,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat,
  kDouble,
  kString,
  kAttribute,
  kLocation,
  kRegion,
  kGroup,
  kMetric,
  kComm,
  kParameter,
  kRmaWindow,
  kSourceLocation,
  kCallingContext,
  kInterruptGenerator,
  kIoFile,
  kIoHandle,
  kLocationGroup,
  kSystemTreeNode,
  kCallsite,
  kCallpath,
  kMetricMember,
  kCartDimension,
  kCartTopology,
  kIoParadigm,
  kMarker,
  kRegionGroup,
  kMetricGroup,
  kCollective,
  kSourceFile,
  kFileGroup,
  kTime,
  kDuration,
  kRank,
  kOptionalId,
  kNegative,
  kEnum,
  kFlags,
  kByte,
  kInlineText,
  kInlineBytes,
  kText,
  kShortList,
  kList,
  kTypeTag,
  kValue,
  kMetricValue,
};

// The interpretation of a value's 64 bits. The values equal those of the API's
// Reading enum.
enum class Reading : uint8_t {
  kUnsigned = 1,
  kSigned,     // Sign-extended to 64 bits.
  kFloating,   // The IEEE 754 bits of a float or a double.
  kString,     // The id of a string definition.
  kReference,  // The id of another definition, or kUndefined.
  kTime,
  kOptional,  // Unsigned, or kUndefined.
  kEnum,
  kFlags,
  kByte,
  kText,     // A list whose one element field holds bytes.
  kList,     // The head of a list; its element fields follow it.
  kTypeTag,  // The Type of the next field's value.
  kTagged,   // A value whose Type is in the previous field.
  kNone,
  kDuration,  // In ticks, or kUndefined.
  kNegative,  // The magnitude of a negative integer.
  kInline,    // A fragment of an attribute's bytes; see inline_bytes.h.
};

struct TypeSpec {
  absl::string_view name;
  Reading reading;
  uint8_t bit_width;  // The value's width in the archive.
};

// Indexed by Type.
inline constexpr auto kTypes = std::to_array<TypeSpec>({
    {"none", Reading::kNone, 64},
    {"uint8", Reading::kUnsigned, 8},
    {"uint16", Reading::kUnsigned, 16},
    {"uint32", Reading::kUnsigned, 32},
    {"uint64", Reading::kUnsigned, 64},
    {"int8", Reading::kSigned, 8},
    {"int16", Reading::kSigned, 16},
    {"int32", Reading::kSigned, 32},
    {"int64", Reading::kSigned, 64},
    {"float", Reading::kFloating, 32},
    {"double", Reading::kFloating, 64},
    {"string", Reading::kString, 32},
    {"attribute", Reading::kReference, 32},
    {"location", Reading::kReference, 64},
    {"region", Reading::kReference, 32},
    {"group", Reading::kReference, 32},
    {"metric", Reading::kReference, 32},
    {"comm", Reading::kReference, 32},
    {"parameter", Reading::kReference, 32},
    {"rma_window", Reading::kReference, 32},
    {"source_location", Reading::kReference, 32},
    {"calling_context", Reading::kReference, 32},
    {"interrupt_generator", Reading::kReference, 32},
    {"io_file", Reading::kReference, 32},
    {"io_handle", Reading::kReference, 32},
    {"location_group", Reading::kReference, 32},
    {"system_tree_node", Reading::kReference, 32},
    {"callsite", Reading::kReference, 32},
    {"callpath", Reading::kReference, 32},
    {"metric_member", Reading::kReference, 32},
    {"cart_dimension", Reading::kReference, 32},
    {"cart_topology", Reading::kReference, 32},
    {"io_paradigm", Reading::kReference, 8},
    {"marker", Reading::kReference, 32},
    {"region_group", Reading::kReference, 32},
    {"metric_group", Reading::kReference, 32},
    {"collective", Reading::kReference, 32},
    {"source_file", Reading::kReference, 32},
    {"file_group", Reading::kReference, 32},
    {"time", Reading::kTime, 64},
    {"duration", Reading::kDuration, 64},
    {"rank", Reading::kOptional, 32},
    {"optional_id", Reading::kOptional, 64},
    {"negative", Reading::kNegative, 64},
    {"enum", Reading::kEnum, 8},
    {"flags", Reading::kFlags, 32},
    {"byte", Reading::kByte, 8},
    {"inline_text", Reading::kInline, 64},
    {"inline_bytes", Reading::kInline, 64},
    {"text", Reading::kText, 32},
    {"short_list", Reading::kList, 8},
    {"list", Reading::kList, 32},
    {"type", Reading::kTypeTag, 8},
    {"value", Reading::kTagged, 64},
    {"metric_value", Reading::kTagged, 64},
});
static_assert(kTypes.size() == std::to_underlying(Type::kMetricValue) + 1);

constexpr const TypeSpec& GetTypeSpec(Type type) {
  return kTypes[std::to_underlying(type)];
}

// Returns whether values of `type` are ids of definitions, including strings.
constexpr bool IsReference(Type type) {
  return GetTypeSpec(type).reading == Reading::kReference ||
         type == Type::kString;
}

// The value that a kTypeTag field holds for `type`.
constexpr uint64_t ToTypeTag(Type type) { return std::to_underlying(type); }

// A value whose type is known only at run time. The default is no value.
struct TaggedValue {
  static constexpr TaggedValue FromDouble(double value) {
    return {Type::kDouble, std::bit_cast<uint64_t>(value)};
  }

  bool operator==(const TaggedValue&) const = default;

  Type type = Type::kNone;
  uint64_t bits = 0;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_TYPES_H_
