#include "storage/import/otf2/location_files.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "storage/import/otf2/record_decoder.h"
#include "storage/import/otf2/record_scanner.h"

namespace traceq::otf2 {
namespace {

constexpr uint8_t kMappingTableRecord = 5;
constexpr uint8_t kClockOffsetRecord = 6;
constexpr uint8_t kDenseMap = 0;

// `pairs` alternates local and global ids.
void AddIdMappings(uint64_t mapping, std::span<const uint64_t> pairs,
                   IdMaps& ids) {
  if (mapping >= IdMaps::kMappingCount) return;
  const bool is_32_bit =
      mapping + ToTypeTag(Type::kString) != ToTypeTag(Type::kLocation);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const uint64_t global_id = pairs[i + 1];
    const bool is_undefined =
        is_32_bit && static_cast<uint32_t>(global_id) == UINT32_MAX;
    ids.Add(mapping, pairs[i], is_undefined ? kUndefined : global_id);
  }
}

// Appends one record for each kElementsPerPart pairs, and one for an empty
// table.
void AppendMappingTable(uint64_t mapping, std::span<const uint64_t> pairs,
                        TrackSink& track) {
  uint64_t part = 0;
  do {
    const size_t value_count =
        std::min<size_t>(pairs.size(), 2 * kElementsPerPart);
    Row row = {mapping, value_count / 2};
    row.append_range(pairs.first(value_count));
    row.push_back(part);
    track.batch().Append(GetDefinitionKind("mapping_table"), 0, row);
    track.Commit();
    pairs = pairs.subspan(value_count);
    ++part;
  } while (!pairs.empty());
}

bool ReadMappingTable(FieldReader reader, IdMaps& ids, TrackSink& track) {
  const uint64_t mapping = reader.ReadByte();
  const uint64_t entry_count = reader.ReadCompressed(64);
  const bool is_dense = reader.ReadByte() == kDenseMap;
  Row pairs;
  for (uint64_t i = 0; i < entry_count && reader.ok(); ++i) {
    uint64_t local_id = i;
    if (!is_dense) local_id = reader.ReadCompressed(64);
    pairs.push_back(local_id);
    pairs.push_back(reader.ReadCompressed(64));
  }
  if (!reader.ok()) return false;
  AddIdMappings(mapping, pairs, ids);
  AppendMappingTable(mapping, pairs, track);
  return true;
}

// Uses the unrolled decoder if `record` has one of the listed kinds, and
// otherwise the metric or the generic decoder.
template <Kind kFirst, Kind... kRest>
bool AppendEvent(RecordDecoder& decoder, RawRecord& record,
                 RecordBatch& batch) {
  if (record.type == kKinds[kFirst].otf2_id) {
    return decoder.Append<kFirst>(record, batch);
  }
  if constexpr (sizeof...(kRest) > 0) {
    return AppendEvent<kRest...>(decoder, record, batch);
  } else {
    if (record.type == kKinds[kinds::kMetric].otf2_id) {
      return decoder.AppendMetric(record, batch);
    }
    return decoder.Append(GetRecordKind(Stream::kEvents, record.type), record,
                          batch);
  }
}

}  // namespace

LocalContext ReadLocalDefinitions(const RandomAccessFile& file,
                                  const Anchor& anchor, LocationId location,
                                  PartSink& sink) {
  LocalContext context;
  RecordDecoder decoder(file, sink.anomalies());
  const auto track = sink.OpenTrack(Stream::kDefinitions, location);
  RecordScanner scanner(file,
                        {anchor.definition_chunk_bytes, anchor.big_endian},
                        sink.anomalies());
  scanner.Scan<Framing::kPlain>([&](const RawRecord& record) {
    if (record.type == kMappingTableRecord) {
      return ReadMappingTable(record.fields, context.ids, *track);
    }
    const bool is_offset = record.type == kClockOffsetRecord;
    const std::optional<Kind> kind =
        is_offset ? GetDefinitionKind("clock_offset")
                  : GetRecordKind(Stream::kDefinitions, record.type);
    if (!decoder.Append(kind, record, track->batch())) return false;
    track->Commit();
    if (!is_offset) return true;
    const Row& row = decoder.row();
    return context.clock.AddOffset(row[0], static_cast<int64_t>(row[1]));
  });
  decoder.ReportUnknownRecords();
  track->Finish();
  return context;
}

void ReadEvents(const RandomAccessFile& file, const Anchor& anchor,
                LocationId location, LocalContext context, PartSink& sink) {
  RecordDecoder decoder(file, sink.anomalies());
  decoder.context() = std::move(context);
  const auto track = sink.OpenTrack(Stream::kEvents, location);
  RecordScanner scanner(
      file,
      {anchor.event_chunk_bytes, anchor.big_endian,
       [&](uint64_t bytes) { return sink.ReportProgress(bytes); }},
      sink.anomalies());
  scanner.Scan<Framing::kEvents>([&decoder,
                                  &track = *track](RawRecord& record) {
    const bool ok =
        AppendEvent<kinds::kEnter, kinds::kLeave, kinds::kSend,
                    GetEventKind("irecv_request"), kinds::kIsend,
                    GetEventKind("isend_complete"), kinds::kIrecv, kinds::kRecv,
                    GetEventKind("request_test"), kinds::kContextEnter,
                    kinds::kContextLeave>(decoder, record, track.batch());
    track.Commit();
    return ok;
  });
  decoder.ReportUnknownRecords();
  track->Finish();
}

void ReadSnapshots(const RandomAccessFile& file, const Anchor& anchor,
                   LocationId location, PartSink& sink) {
  RecordDecoder decoder(file, sink.anomalies());
  const auto track = sink.OpenTrack(Stream::kSnapshots, location);
  RecordScanner scanner(file, {anchor.event_chunk_bytes, anchor.big_endian},
                        sink.anomalies());
  scanner.Scan<Framing::kTimed>([&](const RawRecord& record) {
    const bool ok = decoder.Append(
        GetRecordKind(Stream::kSnapshots, record.type), record, track->batch());
    track->Commit();
    return ok;
  });
  decoder.ReportUnknownRecords();
  track->Finish();
}

}  // namespace traceq::otf2
