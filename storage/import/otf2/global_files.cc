#include "storage/import/otf2/global_files.h"

#include "absl/strings/str_cat.h"
#include "storage/import/file_anomalies.h"
#include "storage/import/otf2/record_decoder.h"
#include "storage/import/otf2/record_scanner.h"

namespace traceq::otf2 {
namespace {

constexpr uint8_t kMarkerDefinitionRecord = 5;

bool AddDefinition(Kind kind, FieldReader fields, RecordDecoder& decoder,
                   Definitions& definitions) {
  if (kind == kinds::kString) {
    const StringId id = fields.ReadValue(Type::kString);
    const absl::string_view text = fields.ReadText();
    if (fields.ok() && decoder.CheckValueLimit(text.size())) {
      definitions.AddString(id, std::string(text));
    }
    return fields.ok();
  }
  if (!decoder.Decode(kind, fields)) return false;
  // Groups are served in parts, so they are exempt from the value limit.
  if (kind == kinds::kGroup || decoder.CheckValueLimit(decoder.row().size())) {
    definitions.Add(kind, decoder.row());
  }
  return true;
}

}  // namespace

void ReadGlobalDefinitions(const RandomAccessFile& file, const Anchor& anchor,
                           Importer::Header& header) {
  RecordDecoder decoder(file, header.anomalies);
  RecordScanner scanner(file,
                        {anchor.definition_chunk_bytes, anchor.big_endian},
                        header.anomalies);
  uint64_t definition_count = 0;
  scanner.Scan<Framing::kPlain>([&](const RawRecord& record) {
    ++definition_count;
    const std::optional<Kind> kind =
        GetRecordKind(Stream::kDefinitions, record.type);
    if (!kind) {
      decoder.CountUnknownRecord(record.type);
      return true;
    }
    return AddDefinition(*kind, record.fields, decoder, header.definitions);
  });
  decoder.ReportUnknownRecords();
  if (definition_count < anchor.global_definition_count &&
      !header.anomalies.has_data_loss()) {
    ReportFileAnomaly(header.anomalies, Anomaly::kFileDamaged, file.name(),
                      absl::StrCat("has ", definition_count,
                                   " definitions, but the anchor declares ",
                                   anchor.global_definition_count));
  }
}

std::map<LocationId, RecordBatch> ReadMarkers(const RandomAccessFile& file,
                                              const Anchor& anchor,
                                              Importer::Header& header) {
  std::map<LocationId, RecordBatch> markers;
  RecordDecoder decoder(file, header.anomalies);
  RecordScanner scanner(file,
                        {anchor.definition_chunk_bytes, anchor.big_endian},
                        header.anomalies);
  scanner.Scan<Framing::kPlain>([&](RawRecord& record) {
    if (record.type == kMarkerDefinitionRecord) {
      return AddDefinition(GetDefinitionKind("marker"), record.fields, decoder,
                           header.definitions);
    }
    if (!GetRecordKind(Stream::kMarkers, record.type)) {
      decoder.CountUnknownRecord(record.type);
      return true;
    }
    const Ticks time = record.fields.ReadCompressed(64);
    if (!decoder.Decode(kinds::kMarker, record.fields)) return false;
    const Row& row = decoder.row();
    const LocationId scope = row[GetFieldIndex(kinds::kMarker, "scope_id")];
    const bool is_local = row[GetFieldIndex(kinds::kMarker, "scope")] ==
                              enums::kMarkerScopeLocation &&
                          header.definitions.Contains(Type::kLocation, scope);
    if (decoder.CheckValueLimit(row.size())) {
      markers[is_local ? scope : kUndefined].Append(kinds::kMarker, time, row);
    }
    return true;
  });
  decoder.ReportUnknownRecords();
  return markers;
}

}  // namespace traceq::otf2
