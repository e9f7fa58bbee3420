#include "storage/import/otf/definition_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/import/otf/text_file.h"

namespace traceq::otf {
namespace {

constexpr Kind kSourceLocation = GetDefinitionKind("source_location");
constexpr Kind kSourceFile = GetDefinitionKind("source_file");
constexpr uint64_t kDefaultTicksPerSecond = 1'000'000;
constexpr uint64_t kWorldGroup = kFirstSyntheticId;

// Bit fields and values of a counter's `properties`.
constexpr uint64_t kVariableTypeMask = 480;
constexpr uint64_t kSigned32 = 96;
constexpr uint64_t kSigned16 = 160;
constexpr uint64_t kFloat = 256;
constexpr uint64_t kDouble = 288;
constexpr uint64_t kSignedBit = 32;

// OTF has no paradigms, so this infers one from the names that VampirTrace
// gives to function groups.
uint64_t InferParadigm(absl::string_view group) {
  constexpr auto kPrefixes =
      std::to_array<std::pair<absl::string_view, uint64_t>>(
          {{"MPI", enums::kParadigmMpi},
           {"OMP", 3},
           {"OPENMP", 3},
           {"CUDA", 5},
           {"CUDRV", 5},
           {"VT_", 6},
           {"PTHREAD", 7}});
  for (const auto& [prefix, paradigm] : kPrefixes) {
    if (absl::StartsWithIgnoreCase(group, prefix)) return paradigm;
  }
  return enums::kParadigmUser;
}

// Maps OTF's error, warning and hint (1 to 3) to the severities high, medium
// and low (3 to 1).
uint64_t ToMarkerSeverity(uint64_t marker_type) {
  return marker_type >= 1 && marker_type <= 3 ? 4 - marker_type : marker_type;
}

// Whether a definition of `line_bytes` bytes may exceed kMaxListValues. Member
// lists are served in parts, so they are exempt.
bool IsOversized(const Syntax& syntax, size_t line_bytes,
                 size_t attribute_count) {
  const bool has_member_list =
      std::ranges::contains(syntax.parts, PartType::kArray,
                            &Syntax::Part::type) &&
      syntax.kind != GetDefinitionKind("trait_list");
  const size_t max_field_values = has_member_list ? 0 : line_bytes;
  return 3 * attribute_count + max_field_values > kMaxListValues;
}

}  // namespace

Type GetCounterType(uint64_t properties) {
  const uint64_t type = properties & kVariableTypeMask;
  if (type == kFloat || type == kDouble) return Type::kDouble;
  return (type & kSignedBit) != 0 ? Type::kInt64 : Type::kUint64;
}

uint64_t DecodeCounterValue(uint64_t properties, uint64_t raw_value) {
  const uint64_t type = properties & kVariableTypeMask;
  if (type == kFloat) {
    return std::bit_cast<uint64_t>(
        double{std::bit_cast<float>(static_cast<uint32_t>(raw_value))});
  }
  // Sign-extends 32-bit and 16-bit values, because not every writer does.
  if (type == kSigned32) return static_cast<int32_t>(raw_value);
  if (type == kSigned16) return static_cast<int16_t>(raw_value);
  return raw_value;
}

void DefinitionReader::Read(const RandomAccessFile& file, FileType type,
                            uint64_t stream) {
  TextFile text(file, header_.anomalies);
  Line line;
  std::vector<Attribute> attributes;
  while (true) {
    const absl::string_view block = text.NextBlock();
    if (block.empty()) return;
    const char* next = block.begin();
    while (next != block.end()) {
      const char* const start = next;
      const ParseResult result = ParseLine(type, next, line, attributes);
      if (result == ParseResult::kBlank || result == ParseResult::kKeyValue) {
        continue;
      }
      if (result == ParseResult::kUnknown) {
        text.ReportUnknownKeyword(start);
      } else if (result == ParseResult::kMalformed) {
        text.ReportMalformedLine(start);
      } else if (IsOversized(*line.syntax, next - start, attributes.size())) {
        text.ReportOversizedRecord(start);
      } else {
        StoreRecord(line, stream, attributes);
      }
      attributes.clear();
    }
  }
}

void DefinitionReader::StoreRecord(const Line& line, uint64_t stream,
                                   std::vector<Attribute> attributes) {
  const std::vector<Syntax::Part>& parts = line.syntax->parts;
  Record record = {
      .kind = line.syntax->kind,
      .stream = stream,
      .numbers = Row(line.numbers.begin(), line.numbers.begin() + parts.size()),
      .attributes = std::move(attributes)};
  bool has_name = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].type != PartType::kString) continue;
    std::string& text = has_name ? record.second_text : record.name;
    text = std::string(line.texts[i]);
    has_name = true;
  }
  if (record.kind == kinds::kMarker) {
    StoreMarker(record);
    return;
  }
  ToRow(line, record.row);
  index_by_token_[{record.kind, record.numbers[0]}] = records_.size();
  records_.push_back(std::move(record));
}

void DefinitionReader::StoreMarker(const Record& record) {
  const uint64_t token = record.numbers[0];
  const Ticks time = record.numbers[1];
  const LocationId process = record.numbers[2];
  const bool is_global = process == 0;
  Row row = {0, token, is_global ? 0 : enums::kMarkerScopeLocation, process};
  AppendText(record.name, row);
  RecordBatch& markers = markers_[is_global ? kUndefined : process];
  markers.Append(kinds::kMarker, time, row);
  for (const Attribute& attribute : record.attributes) {
    markers.AddAttribute(attribute);
  }
}

const DefinitionReader::Record* DefinitionReader::FindRecord(
    Kind kind, uint64_t token) const {
  const auto found = index_by_token_.find({kind, token});
  return found == index_by_token_.end() ? nullptr : &records_[found->second];
}

absl::string_view DefinitionReader::GetName(Kind kind, uint64_t token) const {
  const Record* record = FindRecord(kind, token);
  return record == nullptr ? absl::string_view() : record->name;
}

LocationId DefinitionReader::FindRootProcess(LocationId process) const {
  constexpr int kMaxDepth = 64;  // Parent links may form a cycle.
  for (int i = 0; i < kMaxDepth; ++i) {
    const Record* record = FindRecord(kinds::kLocation, process);
    if (record == nullptr) break;
    const LocationId parent = record->numbers[2];
    if (parent == 0 || FindRecord(kinds::kLocation, parent) == nullptr) break;
    process = parent;
  }
  return process;
}

DefinitionLookup DefinitionReader::TranslateDefinitions(
    const StreamMap& streams) {
  lookup_.source_attribute =
      builder_.GetOrAddAttribute("source", Type::kSourceLocation);
  lookup_.peer_attribute =
      builder_.GetOrAddAttribute("peer_process", Type::kUint32);
  for (const Record& record : records_) TranslateRecord(record);
  if (header_.definitions.records().FindTable(kinds::kClockProperties) ==
      nullptr) {
    builder_.AddClock(kDefaultTicksPerSecond);
  }
  DefineWorld(DefineStreams(streams));
  return std::move(lookup_);
}

void DefinitionReader::TranslateRecord(const Record& record) {
  // CollectAttributes() may define an attribute, so it must precede the
  // definition that the attributes belong to.
  const std::vector<Attribute> attributes = CollectAttributes(record);
  AddDefinition(record);
  for (const Attribute& attribute : attributes) {
    header_.definitions.AddAttribute(attribute);
  }
}

std::vector<Attribute> DefinitionReader::CollectAttributes(
    const Record& record) {
  const Row& numbers = record.numbers;
  std::vector<Attribute> attributes = record.attributes;
  const auto add_attribute = [&](absl::string_view name, Type type,
                                 uint64_t value) {
    if (value == 0) return;
    attributes.push_back({builder_.GetOrAddAttribute(name, type), type, value});
  };
  add_attribute("stream", Type::kUint32, record.stream);
  switch (record.kind) {
    case kinds::kLocation:
      add_attribute("parent", Type::kLocation, numbers[2]);
      break;
    case kinds::kRegion:
      add_attribute("region_group", Type::kRegionGroup, numbers[1]);
      add_attribute("source", Type::kSourceLocation, numbers[3]);
      break;
    case kinds::kMetricMember:
      add_attribute("metric_group", Type::kMetricGroup, numbers[1]);
      add_attribute("properties", Type::kUint32, numbers[3]);
      break;
    case kSourceLocation:
      add_attribute("source_file", Type::kSourceFile, numbers[1]);
      break;
    case GetDefinitionKind("io_file"):
      add_attribute("file_group", Type::kFileGroup, numbers[2]);
      break;
    default:
      break;
  }
  return attributes;
}

void DefinitionReader::AddDefinition(const Record& record) {
  Definitions& definitions = header_.definitions;
  const Row& numbers = record.numbers;
  const uint64_t token = numbers[0];
  switch (record.kind) {
    case kinds::kClockProperties:
      builder_.AddClock(/*ticks_per_second=*/numbers[0]);
      break;
    case kinds::kLocation:
      builder_.AddLocation(token, record.name, enums::kLocationThread,
                           FindRootProcess(token));
      break;
    case kinds::kGroup:
      AddProcessGroup(record);
      break;
    case kinds::kRegion:
      AddFunction(record);
      break;
    case kinds::kMetricMember:
      AddCounter(record);
      break;
    case kSourceLocation: {
      const StringId file = builder_.Intern(GetName(kSourceFile, numbers[1]));
      definitions.Add(record.kind, {token, file, numbers[2]});
      break;
    }
    case GetDefinitionKind("io_file"):
      definitions.Add(record.kind,
                      {token, builder_.Intern(record.name), kUndefined});
      break;
    case GetDefinitionKind("attribute"):
      definitions.Add(record.kind, {token, builder_.Intern(record.name),
                                    ToTypeTag(GetKeyType(numbers[1])),
                                    builder_.Intern(record.second_text)});
      break;
    case GetDefinitionKind("marker"): {
      Row row = {token, 0};
      AppendText(record.name, row);
      row.push_back(ToMarkerSeverity(numbers[2]));
      definitions.Add(record.kind, row);
      break;
    }
    case GetDefinitionKind("creator"):
      header_.properties.emplace_back("creator", record.name);
      definitions.Add(record.kind, record.row);
      break;
    case GetDefinitionKind("version"):
      header_.properties.emplace_back(
          "version",
          absl::StrCat(numbers[0], ".", numbers[1], ".", numbers[2]));
      definitions.Add(record.kind, record.row);
      break;
    default:
      definitions.Add(record.kind, record.row);
  }
}

void DefinitionReader::AddProcessGroup(const Record& record) {
  const uint64_t token = record.row[0];
  const auto members = std::span(record.row).subspan(2, record.row[1]);
  for (size_t rank = 0; rank < members.size(); ++rank) {
    lookup_.rank_in_group.try_emplace({token, members[rank]}, rank);
  }
  builder_.AddComm(token, record.name, token);
  builder_.AddGroup(token, record.name, enums::kGroupLocations, members);
}

void DefinitionReader::AddFunction(const Record& record) {
  const absl::string_view group_name =
      GetName(GetDefinitionKind("region_group"), record.numbers[1]);
  absl::string_view file;
  uint64_t line = 0;
  if (const Record* source = FindRecord(kSourceLocation, record.numbers[3])) {
    file = GetName(kSourceFile, source->numbers[1]);
    line = source->numbers[2];
  }
  builder_.AddRegion(record.numbers[0], record.name, InferParadigm(group_name),
                     file, line);
}

void DefinitionReader::AddCounter(const Record& record) {
  const uint64_t token = record.numbers[0];
  const uint64_t properties = record.numbers[3];
  lookup_.counter_properties[token] = properties;
  // OTF and OTF2 use the same numbers for a counter's value mode and timing;
  // only the bit positions differ.
  const uint64_t mode = (properties & 3) | (properties & 12) << 2;
  builder_.AddMetric(token, record.name, /*unit=*/record.second_text,
                     GetCounterType(properties), mode);
}

std::set<LocationId> DefinitionReader::DefineStreams(const StreamMap& streams) {
  std::set<LocationId> processes;
  header_.definitions.ForEach(kinds::kLocation, [&](RecordView location) {
    processes.insert(location[0]);
  });
  for (const auto& [stream, members] : streams) {
    for (const LocationId id : members) {
      if (header_.definitions.Contains(Type::kLocation, id)) continue;
      if (const Record* group = FindRecord(kinds::kGroup, id)) {
        // A process group is listed in a stream only for its counter records.
        builder_.AddLocation(id, group->name, enums::kLocationMetric,
                             kUndefined);
      } else {
        builder_.AddLocation(id, /*name=*/"", enums::kLocationThread, id);
        processes.insert(id);
      }
    }
    Row row = {stream, members.size()};
    row.append_range(members);
    row.push_back(kUndefined);
    header_.definitions.Add(GetDefinitionKind("stream"), row);
  }
  return processes;
}

// Each process without a parent becomes a rank, in token order.
void DefinitionReader::DefineWorld(const std::set<LocationId>& processes) {
  std::set<LocationId> roots;
  for (const LocationId process : processes) {
    roots.insert(FindRootProcess(process));
  }
  const Row world(std::from_range, roots);
  const bool has_group_zero = FindRecord(kinds::kGroup, 0) != nullptr;
  for (size_t rank = 0; rank < world.size(); ++rank) {
    builder_.AddProcess(world[rank], GetName(kinds::kLocation, world[rank]));
    if (!has_group_zero) lookup_.rank_in_group[{0, world[rank]}] = rank;
  }
  for (const LocationId process : processes) {
    lookup_.world_rank[process] =
        std::ranges::lower_bound(world, FindRootProcess(process)) -
        world.begin();
  }
  builder_.AddGroup(kWorldGroup, "world", enums::kGroupCommLocations, world);
  if (!has_group_zero) builder_.AddComm(0, "world", kWorldGroup);
}

}  // namespace traceq::otf
