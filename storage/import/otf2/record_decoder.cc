#include "storage/import/otf2/record_decoder.h"

#include "absl/strings/str_cat.h"
#include "storage/import/file_anomalies.h"

namespace traceq::otf2 {
namespace {

constexpr auto kKindByRecordType = [] {
  constexpr size_t kStreamCount = std::to_underlying(Stream::kDefinitions) + 1;
  std::array<std::array<std::optional<Kind>, 256>, kStreamCount> kinds = {};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    const KindSpec& spec = kKinds[kind];
    if (spec.otf2_id == 0) continue;
    kinds[std::to_underlying(spec.stream)][spec.otf2_id] =
        static_cast<Kind>(kind);
  }
  return kinds;
}();

}  // namespace

std::optional<Kind> GetRecordKind(Stream stream, uint8_t type) {
  return kKindByRecordType[std::to_underlying(stream)][type];
}

void RecordDecoder::ReportUnknownRecords() {
  for (const auto& [type, count] : unknown_counts_) {
    ReportFileAnomaly(anomalies_, Anomaly::kUnknownRecord, file_.name(),
                      absl::StrCat("record type ", type, " is unknown"), count);
  }
}

void RecordDecoder::DecodeScalar(const Field& field, FieldReader& reader) {
  if (field.type == Type::kValue) {
    row_.push_back(ReadMappedValue(static_cast<Type>(row_.back()), reader));
  } else if (field.type == Type::kTypeTag) {
    row_.push_back(ToTypeTag(ToKnownType(reader.ReadByte())));
  } else {
    row_.push_back(ReadMappedValue(field.type, reader));
  }
}

void RecordDecoder::DecodeList(Type length_type,
                               std::span<const Field> element_fields,
                               FieldReader& reader) {
  const uint64_t length = reader.ReadValue(length_type);
  row_.push_back(length);
  for (uint64_t i = 0; i < length && reader.ok(); ++i) {
    for (const Field& field : element_fields) DecodeScalar(field, reader);
  }
}

bool RecordDecoder::Decode(Kind kind, FieldReader reader) {
  row_.clear();
  uint64_t obsolete_value = kUndefined;
  const std::span<const Field> fields = kKinds[kind].declared_fields();
  for (size_t field_index = 0; field_index < fields.size();
       field_index += 1 + fields[field_index].element_field_count) {
    const Field& field = fields[field_index];
    if (field.obsolete_field_type != Type::kNone) {
      obsolete_value = reader.ReadValue(field.obsolete_field_type);
    }
    if (field.derived) {
      row_.push_back(field.is_list() ? 0 : kUndefined);
    } else if (field.optional && reader.at_end()) {
      // A property record from an older OTF2 version stores its value in the
      // obsolete field.
      row_.push_back(field.type == Type::kValue ? obsolete_value
                                                : field.default_value);
    } else if (field.type == Type::kText) {
      AppendText(reader.ReadText(), row_);
    } else if (field.is_list()) {
      DecodeList(field.type,
                 fields.subspan(field_index + 1, field.element_field_count),
                 reader);
    } else {
      DecodeScalar(field, reader);
    }
  }
  return reader.ok();
}

[[gnu::flatten]] bool RecordDecoder::DecodeAttributes(FieldReader reader) {
  attributes_.clear();
  if (reader.at_end()) return true;
  const uint64_t attribute_count = reader.ReadCompressed(32);
  for (uint64_t i = 0; i < attribute_count && reader.ok(); ++i) {
    const uint64_t id = ReadMappedValue(Type::kAttribute, reader);
    const Type type = ToKnownType(reader.ReadByte());
    Attribute& attribute = attributes_.emplace_back();
    attribute.id = id;
    attribute.type = type;
    // Passing the most common type as a constant avoids a lookup in the type
    // table.
    if (type == Type::kUint64) {
      attribute.value = ReadMappedValue(Type::kUint64, reader);
    } else {
      attribute.value = ReadMappedValue(type, reader);
    }
  }
  return reader.ok();
}

bool RecordDecoder::AddAttributes(FieldReader reader, size_t field_value_count,
                                  RecordBatch& batch) {
  const bool is_valid = DecodeAttributes(reader);
  const size_t value_count =
      field_value_count +
      attributes_.size() * (KindSpec::kAttributeFieldCount - 1);
  if (is_valid && CheckValueLimit(value_count)) {
    batch.AddAttributes(attributes_);
  } else {
    batch.Truncate(batch.size() - 1);
  }
  return is_valid;
}

bool RecordDecoder::CheckValueLimit(size_t value_count) {
  if (value_count <= kMaxListValues) return true;
  ReportFileAnomaly(anomalies_, Anomaly::kRecordTooLarge, file_.name(),
                    absl::StrCat("a record has ", value_count,
                                 " values, and the limit is ", kMaxListValues));
  return false;
}

bool RecordDecoder::Append(std::optional<Kind> kind, RawRecord record,
                           RecordBatch& batch) {
  if (!kind) {
    CountUnknownRecord(record.type);
    return true;
  }
  // Must precede decoding the fields, because a time field may advance the
  // clock correction to a later interval.
  const Ticks time = context_.clock.CorrectTime(record.time);
  if (!Decode(*kind, record.fields)) return false;
  batch.Append(*kind, time, row_);
  return AddAttributes(record.attributes, row_.size(), batch);
}

}  // namespace traceq::otf2
