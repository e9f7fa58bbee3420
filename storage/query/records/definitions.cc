#include "storage/query/records/definitions.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "storage/query/core/names.h"

namespace traceq {
namespace {

// One result record. A definition with a long list has several parts, each of
// which is a record.
struct DefinitionPart {
  void Clear() {
    row.clear();
    attributes.assign(1, 0);
    has_next_part = false;
  }

  Kind kind = 0;
  Row row;  // Empty if the definition does not match the query.
  // In Row format: the count, then the id, type and value of each.
  Row attributes;
  bool has_next_part = false;
};

// Appends the elements of part `part_index` of `list` as the next field.
void AppendListPart(std::span<const uint64_t> list, uint64_t part_index,
                    DefinitionPart& part) {
  list = list.subspan(std::min(list.size(), part_index * kElementsPerPart));
  if (list.size() > kElementsPerPart) {
    list = list.first(kElementsPerPart);
    part.has_next_part = true;
  }
  part.row.push_back(list.size());
  part.row.append_range(list);
}

void AppendDerivedField(const Index& index, RecordView record,
                        absl::string_view field_name, uint64_t part_index,
                        DefinitionPart& part) {
  const uint64_t id = record[0];
  if (field_name == "part") {
    part.row.push_back(part_index);
  } else if (field_name == "path") {
    const Type type = kKinds[record.kind()].defined_type;
    AppendText(
        absl::StrJoin(index.definitions().GetAncestorNames(type, id), "/"),
        part.row);
  } else if (field_name == "events") {
    const TrackEntry* track = index.FindTrack(Stream::kEvents, id);
    part.row.push_back(track == nullptr ? 0 : track->record_count);
  } else if (field_name == "rank") {
    part.row.push_back(index.ranks().GetWorldRank(id));
  } else {
    // "members", "members_a" and "members_b" are derived from the fields
    // "group", "group_a" and "group_b".
    const absl::string_view suffix = absl::StripPrefix(field_name, "members");
    const int group_field =
        FindField(record.kind(), absl::StrCat("group", suffix));
    AppendListPart(index.ranks().FindGroup(record[group_field]).GetLocations(),
                   part_index, part);
  }
}

// Sets the cleared `part` to part `part_index` of `record`.
void BuildRecordPart(const Index& index, RecordView record, uint64_t part_index,
                     DefinitionPart& part) {
  const KindSpec& spec = kKinds[record.kind()];
  const std::span<const Field> fields = spec.declared_fields();
  const bool has_parts = fields.back().name == "part";
  part.kind = record.kind();
  for (int f = 0; f < std::ssize(fields);
       f += 1 + fields[f].element_field_count) {
    if (fields[f].derived) {
      AppendDerivedField(index, record, fields[f].name, part_index, part);
    } else if (fields[f].is_list() && has_parts) {
      AppendListPart(record.GetList(f), part_index, part);
    } else {
      record.AppendField(f, part.row);
    }
  }
  part.attributes.clear();
  record.AppendField(spec.attributes_field(), part.attributes);
}

void AppendPartRecord(const DefinitionPart& part, RecordBatch& records) {
  records.Append(part.kind, 0, part.row);
  for (size_t i = 1; i < part.attributes.size(); i += 3) {
    records.AddAttribute({.id = part.attributes[i],
                          .type = static_cast<Type>(part.attributes[i + 1]),
                          .value = part.attributes[i + 2]});
  }
}

// In its positions, `resume_key` is the index of the next definition, and
// `skip_count` the number of that definition's parts already delivered.
class DefinitionReader final : public RecordReader {
 public:
  DefinitionReader(const Index& index, DefinitionQuery query, Position start)
      : index_(index),
        definitions_(index.definitions()),
        definition_count_(definitions_.records().size() +
                          definitions_.strings().size()),
        query_(std::move(query)),
        position_(start) {}

  Progress GetProgress() const {
    const uint64_t total_bytes = index_.definitions_bytes();
    const uint64_t done_count =
        std::min(position_.resume_key, definition_count_);
    const uint64_t bytes_done =
        total_bytes * done_count / std::max<uint64_t>(1, definition_count_);
    return {.time = {}, .bytes = {0, bytes_done, total_bytes}};
  }

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    if (position_.resume_key >= definition_count_) return false;
    page.records.Truncate(0);
    size_t value_count = 0;
    while (position_.resume_key < definition_count_ &&
           page.records.size() < limits.max_records) {
      BuildCurrentPart();
      value_count += part_.row.size() + part_.attributes.size();
      if (value_count > limits.max_values && !page.records.empty()) break;
      if (!part_.row.empty()) AppendPartRecord(part_, page.records);
      if (part_.has_next_part) {
        ++position_.skip_count;
      } else {
        position_ = {.resume_key = position_.resume_key + 1};
      }
    }
    page.next = position_;
    page.progress = GetProgress();
    return true;
  }

 private:
  // Sets `part_` to the part at `position_`.
  void BuildCurrentPart() {
    part_.Clear();
    const RecordBatch& records = definitions_.records();
    if (position_.resume_key >= records.size()) {
      BuildStringPart(position_.resume_key - records.size());
      return;
    }
    const RecordView record = records[position_.resume_key];
    if (!query_.kinds[record.kind()]) return;
    if (!query_.name.empty() &&
        !NameMatches(query_.name, definitions_.GetName(record))) {
      return;
    }
    BuildRecordPart(index_, record, position_.skip_count, part_);
  }

  void BuildStringPart(size_t string_index) {
    if (!query_.kinds[kinds::kString]) return;
    const auto& [id, text] = definitions_.strings()[string_index];
    if (!query_.name.empty() && !NameMatches(query_.name, text)) return;
    part_.kind = kinds::kString;
    part_.row.push_back(id);
    AppendText(text, part_.row);
  }

  const Index& index_;
  const Definitions& definitions_;
  const uint64_t definition_count_;  // Includes strings.
  const DefinitionQuery query_;
  Position position_;
  DefinitionPart part_;
};

}  // namespace

QueryResult QueryDefinitions(const Index& index, const DefinitionQuery& query,
                             Position start) {
  auto reader = std::make_unique<DefinitionReader>(index, query, start);
  QueryResult result;
  result.initial_progress = reader->GetProgress();
  for (const Table& table : index.definitions().records().tables())
    result.kinds.set(table.kind);
  result.kinds[kinds::kString] = !index.definitions().strings().empty();
  result.kinds &= query.kinds;
  result.parts.push_back(std::move(reader));
  return result;
}

}  // namespace traceq
