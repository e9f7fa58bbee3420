// Decodes the fields of any OTF2 record, driven by the table of record kinds.

#ifndef STORAGE_IMPORT_OTF2_RECORD_DECODER_H_
#define STORAGE_IMPORT_OTF2_RECORD_DECODER_H_

#include <array>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "storage/import/otf2/local_context.h"
#include "storage/import/otf2/record_scanner.h"
#include "storage/model/record_batch.h"

namespace traceq::otf2 {

// Returns the kind of the record `type` byte in the files of `stream`, or
// nullopt if it is unknown.
std::optional<Kind> GetRecordKind(Stream stream, uint8_t type);

class RecordDecoder {
 public:
  // Reports unknown and oversized records to `anomalies` under the name of
  // `file`.
  RecordDecoder(const RandomAccessFile& file, Anomalies& anomalies)
      : file_(file), anomalies_(anomalies) {}

  LocalContext& context() { return context_; }

  // Decodes `fields` into row(). Returns false if the record is malformed.
  bool Decode(Kind kind, FieldReader fields);
  const Row& row() const { return row_; }

  // Decodes `record` with its attributes and appends it to `batch`, unless it
  // is unknown or too large. Returns false if it is malformed.
  bool Append(std::optional<Kind> kind, RawRecord record, RecordBatch& batch);

  // A specialization that is several times faster, for a frequent kind without
  // list fields.
  template <Kind kKind>
  bool Append(RawRecord& record, RecordBatch& batch) {
    const auto row = DecodeFixed<kKind>(
        record.fields,
        std::make_index_sequence<kKinds[kKind].declared_field_count>());
    if (!record.fields.ok()) return false;
    batch.Append<kKind>(context_.clock.CorrectTime(record.time), row);
    if (record.attributes.at_end()) return true;
    return AddAttributes(record.attributes, row.size(), batch);
  }

  // Like Append(), specialized for metric events.
  bool AppendMetric(RawRecord& record, RecordBatch& batch) {
    FieldReader reader = record.fields;
    const uint64_t metric = ReadMappedValue(Type::kMetric, reader);
    const size_t value_count = reader.ReadByte();
    batch.AppendMetric(
        context_.clock.CorrectTime(record.time), metric, value_count, [&] {
          if (!reader.ok()) return std::pair<uint64_t, uint64_t>();
          const uint64_t tag = ToTypeTag(ToKnownType(reader.ReadByte()));
          return std::pair(tag, reader.ReadValue(Type::kMetricValue));
        });
    if (!reader.ok()) {
      batch.Truncate(batch.size() - 1);
      return false;
    }
    if (record.attributes.at_end()) return true;
    return AddAttributes(record.attributes, 2 + 2 * value_count, batch);
  }

  // Returns whether `value_count` is at most kMaxListValues. Adds a
  // kRecordTooLarge anomaly if not.
  bool CheckValueLimit(size_t value_count);
  void CountUnknownRecord(uint8_t type) { ++unknown_counts_[type]; }
  // Adds an anomaly for each unknown record type. Call it after the last
  // record.
  void ReportUnknownRecords();

 private:
  // A type that is newer than OTF2 3.0 is encoded like a 64-bit integer.
  static Type ToKnownType(uint64_t tag) {
    return tag <= ToTypeTag(Type::kLocationGroup) ? static_cast<Type>(tag)
                                                  : Type::kUint64;
  }

  // Reads a value of `type` and applies the clock correction or id mapping.
  uint64_t ReadMappedValue(Type type, FieldReader& reader) {
    const uint64_t value = reader.ReadValue(type);
    if (type == Type::kTime) return context_.clock.CorrectTime(value);
    return context_.ids.ToGlobalId(type, value);
  }
  template <Kind kKind, size_t... kFields>
  std::array<uint64_t, sizeof...(kFields)> DecodeFixed(
      FieldReader& reader, std::index_sequence<kFields...> /*fields*/) {
    // The elements of a braced list are evaluated in order.
    return {DecodeFixedField<kKind, kFields>(reader)...};
  }
  template <Kind kKind, size_t kFieldIndex>
  uint64_t DecodeFixedField(FieldReader& reader) {
    constexpr const Field& kField = kKinds[kKind].storage[kFieldIndex];
    if constexpr (kField.derived) {
      return kUndefined;
    } else {
      return ReadMappedValue(kField.type, reader);
    }
  }
  void DecodeScalar(const Field& field, FieldReader& reader);
  void DecodeList(Type length_type, std::span<const Field> element_fields,
                  FieldReader& reader);
  bool DecodeAttributes(FieldReader reader);
  // Adds the attributes in `reader` to the last record of `batch`. Removes that
  // record if they are malformed, or exceed the value limit together with its
  // `field_value_count` values. Returns false only if they are malformed.
  [[gnu::noinline]] bool AddAttributes(FieldReader reader,
                                       size_t field_value_count,
                                       RecordBatch& batch);

  const RandomAccessFile& file_;
  Anomalies& anomalies_;
  LocalContext context_;
  Row row_;
  std::vector<Attribute> attributes_;
  std::map<uint8_t, uint64_t> unknown_counts_;  // By record type.
};

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_RECORD_DECODER_H_
