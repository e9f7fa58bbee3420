#include "storage/import/clog2/event_table.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/import/clog2/state_names.h"
#include "storage/model/inline_bytes.h"

namespace traceq::clog2 {
namespace {

constexpr Kind kSolo = GetEventKind("solo");
constexpr uint64_t kParadigmMeasurement = 6;

// Returns kNone if `specifier` is not a CLOG2 format specifier.
Type GetSpecifierType(char specifier) {
  constexpr absl::string_view kSpecifiers = "hdlxXeEs";
  constexpr std::array kSpecifierTypes = {
      Type::kInt16,  Type::kInt32, Type::kInt64,  Type::kUint32,
      Type::kUint64, Type::kFloat, Type::kDouble, Type::kInlineText};
  const size_t position = kSpecifiers.find(specifier);
  if (position == absl::string_view::npos) return Type::kNone;
  return kSpecifierTypes[position];
}

// Removes leading and trailing punctuation and whitespace.
absl::string_view TrimLabel(absl::string_view label) {
  const auto is_delimiter = [](char c) {
    return absl::ascii_ispunct(c) || absl::ascii_isspace(c);
  };
  while (!label.empty() && is_delimiter(label.front())) label.remove_prefix(1);
  while (!label.empty() && is_delimiter(label.back())) label.remove_suffix(1);
  return label;
}

uint64_t InferEventParadigm(absl::string_view name) {
  if (absl::StartsWith(name, "CLOG_") || absl::StartsWith(name, "MPE_Comm_")) {
    return kParadigmMeasurement;
  }
  if (absl::StartsWith(name, "MPI_") || absl::EndsWith(name, "_waited")) {
    return enums::kParadigmMpi;
  }
  return enums::kParadigmUser;
}

// Names each field after the label before its specifier, or after its position:
// "rank=%d, %s" has the fields rank and value2. Returns no fields if `format`
// is invalid.
std::vector<EventTable::PayloadField> ParseFormat(absl::string_view format,
                                                  DefinitionBuilder& builder) {
  std::vector<EventTable::PayloadField> fields;
  while (true) {
    const size_t position = format.find('%');
    if (position == absl::string_view::npos) return fields;
    if (position + 1 == format.size()) return {};
    const char specifier = format[position + 1];
    const Type type = GetSpecifierType(specifier);
    if (type == Type::kNone) return {};
    std::string name(TrimLabel(format.substr(0, position)));
    if (name.empty()) name = absl::StrCat("value", fields.size() + 1);
    fields.push_back({specifier, builder.GetOrAddAttribute(name, type)});
    format.remove_prefix(position + 2);
  }
}

// Consumes a big-endian integer of `type` from `bytes` into `value`. Returns
// false if `bytes` is too short.
bool ConsumeInteger(Type type, absl::string_view& bytes, uint64_t& value) {
  const TypeSpec& spec = GetTypeSpec(type);
  const size_t byte_count = spec.bit_width / 8;
  if (bytes.size() < byte_count) return false;
  const bool is_negative =
      spec.reading == Reading::kSigned && static_cast<int8_t>(bytes[0]) < 0;
  value = is_negative ? ~uint64_t{0} : 0;
  for (const char byte : bytes.substr(0, byte_count)) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  bytes.remove_prefix(byte_count);
  return true;
}

bool DecodeFields(std::span<const EventTable::PayloadField> fields,
                  absl::string_view bytes, std::vector<Attribute>& attributes) {
  for (const auto& [specifier, attribute] : fields) {
    const Type type = GetSpecifierType(specifier);
    uint64_t value = 0;
    if (type != Type::kInlineText) {
      if (!ConsumeInteger(type, bytes, value)) return false;
      attributes.push_back({attribute, type, value});
      continue;
    }
    // A string has a 16-bit length prefix.
    if (!ConsumeInteger(Type::kInt16, bytes, value)) return false;
    const size_t length = std::max<int64_t>(0, static_cast<int64_t>(value));
    if (length > bytes.size()) return false;
    AddInlineBytes(attribute, type, bytes.substr(0, length), attributes);
    bytes.remove_prefix(length);
  }
  return !fields.empty();
}

}  // namespace

void EventTable::AddMetadata(const SliceMetadata& metadata) {
  for (const EventDefinition& event : metadata.definitions) {
    explicit_definitions_[event.opening_id] = event;
  }
  seen_ids_.insert_range(metadata.event_ids);
}

EventDefinition EventTable::InferDefinition(int32_t id,
                                            const Preamble& preamble,
                                            bool is_complete) const {
  if (id == -10) return {id, std::nullopt, "", "MPE_Comm_init"};
  if (id == -9) return {id, std::nullopt, "", "MPE_Comm_finalize"};
  if (id == -1001 || id == -1002) {
    return {-1001, -1002, "", "CLOG_Buffer_write2disk"};
  }
  const int32_t opening_id = id & ~1;
  const int32_t closing_id = opening_id + 1;
  const bool is_in_state_range = id >= 0 && id < preamble.first_user_solo_id;
  const bool is_pair_taken =
      event_infos_.contains(opening_id) || event_infos_.contains(closing_id);
  // Programs may log ids that they never defined, such as 0 from an unset
  // variable.
  const bool is_never_closed = is_complete && !seen_ids_.contains(closing_id);
  if (!is_in_state_range || is_pair_taken || is_never_closed) {
    return {id, std::nullopt, "", absl::StrCat("event ", id)};
  }
  std::string name = enums::GetValueName(kBuiltInStates, opening_id / 2);
  if (id >= preamble.first_user_state_id || absl::ascii_isdigit(name[0])) {
    name = absl::StrCat("state ", opening_id);
  }
  EventDefinition state = {
      .opening_id = opening_id, .closing_id = closing_id, .name = name};
  // Only these two built-in states have a payload.
  if (name == "MPI_Alltoall" || name == "MPI_Alltoallv") {
    state.format = "sent=%d received=%d";
  }
  return state;
}

void EventTable::DefineEvents(const Preamble& preamble, bool is_complete,
                              DefinitionBuilder& builder,
                              Definitions& definitions) {
  text_attribute_ = builder.GetOrAddAttribute("payload", Type::kInlineText);
  bytes_attribute_ =
      builder.GetOrAddAttribute("payload_bytes", Type::kInlineBytes);
  for (const auto& [id, event] : explicit_definitions_) {
    DefineEvent(event, builder, definitions);
  }
  for (const int32_t id : seen_ids_) {
    if (!event_infos_.contains(id)) {
      DefineEvent(InferDefinition(id, preamble, is_complete), builder,
                  definitions);
    }
  }
}

void EventTable::DefineEvent(const EventDefinition& event,
                             DefinitionBuilder& builder,
                             Definitions& definitions) {
  const RegionId region = static_cast<uint32_t>(event.opening_id);
  const std::vector<PayloadField> payload = ParseFormat(event.format, builder);
  event_infos_[event.opening_id] = {event.closing_id ? kinds::kEnter : kSolo,
                                    region, payload};
  std::vector<Attribute> attributes;
  const auto add_attribute = [&](absl::string_view name, Type type,
                                 uint64_t value) {
    attributes.push_back({builder.GetOrAddAttribute(name, type), type, value});
  };
  if (event.closing_id) {
    event_infos_[*event.closing_id] = {kinds::kLeave, region, payload};
    add_attribute("closing_event", Type::kInt32, *event.closing_id);
  }
  if (!event.color.empty()) {
    add_attribute("colour", Type::kString, builder.Intern(event.color));
  }
  if (!event.format.empty()) {
    add_attribute("format", Type::kString, builder.Intern(event.format));
  }
  builder.AddRegion(region, event.name, InferEventParadigm(event.name));
  for (const Attribute& attribute : attributes) {
    definitions.AddAttribute(attribute);
  }
}

void EventTable::DecodePayload(const EventInfo& event_info,
                               absl::string_view payload,
                               std::vector<Attribute>& attributes) const {
  const size_t original_size = attributes.size();
  if (DecodeFields(event_info.payload, payload, attributes)) return;
  attributes.resize(original_size);
  AddInlineBytes(text_attribute_, Type::kInlineText,
                 payload.substr(0, payload.find('\0')), attributes);
  AddInlineBytes(bytes_attribute_, Type::kInlineBytes, payload, attributes);
}

}  // namespace traceq::clog2
