#include "storage/import/clog2/translator.h"

#include <algorithm>
#include <array>

namespace traceq::clog2 {
namespace {

constexpr int32_t kSendDirection = -101;
constexpr size_t kPayloadBytes = 32;

struct Destination {
  RoutedSlice::LocationBucket* bucket = nullptr;
  bool is_world_comm = true;
};

Destination FindDestination(const TranslationContext& context, Address address,
                            int32_t thread, RoutedSlice& slice) {
  const auto logger = context.processes.FindLogger(slice.file_index, address);
  if (!logger) return {};
  const LocationId location =
      ProcessTable::MakeLocationId(logger->world_rank, thread);
  const auto found = std::ranges::lower_bound(context.locations, location);
  if (found == context.locations.end() || *found != location) return {};
  return {&slice.buckets[found - context.locations.begin()], logger->is_world};
}

}  // namespace

[[gnu::flatten]] uint64_t RoutedSlice::RouteRecords(
    const TranslationContext& context, SliceReader reader, double shift) {
  constexpr uint32_t kEventTypes = 1 << kBareEvent | 1 << kCargoEvent |
                                   1 << kMessage | 1 << kCommunicator |
                                   1 << kTimeShift;
  file_index = reader.file_index();
  preamble = &reader.preamble();
  buckets.resize(context.locations.size());
  for (LocationBucket& bucket : buckets) {
    // Releases oversized buffers. Otherwise, if each slice is dominated by a
    // different rank, every bucket would retain the capacity of a whole slice.
    if (bucket.entries.capacity() > 4 * bucket.entries.size()) bucket = {};
    bucket.entries.clear();
    bucket.raw_records.clear();
  }
  const int64_t offset_ns = context.offset_ns;
  DirectMappedCache<Destination> destinations;
  DirectMappedCache<std::pair<Kind, RegionId>> event_infos;
  uint64_t misplaced_count = 0;
  reader.ForEachRecord([&](const Record& record) {
    if ((kEventTypes >> record.type & 1) == 0) return;
    const auto [bucket, is_world_comm] = destinations.Get(
        record.logger.ToKey(), record.thread,
        [&, logger = record.logger, thread = record.thread] {
          return FindDestination(context, logger, thread, *this);
        });
    if (bucket == nullptr) {
      ++misplaced_count;
      return;
    }
    if (record.type == kTimeShift && !preamble->is_finalized) {
      shift = GetTimeShift(record);
    }
    Entry& entry = bucket->entries.emplace_back();
    entry.time = ToNanoseconds(record.seconds + shift) + offset_ns;
    if (record.type == kBareEvent && is_world_comm) {
      const int32_t id = record.body.ReadInt32(0);
      const auto [kind, region] = event_infos.Get(id, [&context, id] {
        const EventTable::EventInfo& event_info = context.events.Find(id);
        return std::pair(event_info.kind, event_info.region);
      });
      entry.region = region;
      entry.kind = kind;
      entry.is_decoded = true;
      if (region != kUndefined) return;
    }
    entry.is_decoded = false;
    entry.is_world_comm = is_world_comm;
    const size_t bytes =
        Record::GetRecordBytes(record.type, preamble->has_short_headers);
    std::copy_n(record.start, bytes, GrowBuffer(bucket->raw_records, bytes));
  });
  return misplaced_count;
}

[[gnu::flatten]] void Translator::TranslateBucket(
    const RoutedSlice& slice, const RoutedSlice::LocationBucket& bucket,
    TrackSink& track) {
  const bool is_short_header = slice.preamble->has_short_headers;
  RecordBatch& batch = track.batch();
  const uint8_t* next = bucket.raw_records.data();
  for (const RoutedSlice::Entry& entry : bucket.entries) {
    if (entry.is_decoded) {
      batch.AppendSingle(entry.kind, entry.time, entry.region);
    } else {
      const Record record =
          Record::Decode(next, is_short_header, slice.preamble->big_endian);
      next += Record::GetRecordBytes(record.type, is_short_header);
      AddRecord(slice, entry, record, batch);
    }
    track.Commit();
  }
}

void Translator::AddRecord(const RoutedSlice& slice,
                           const RoutedSlice::Entry& entry,
                           const Record& record, RecordBatch& batch) {
  const size_t file_index = slice.file_index;
  if (record.type <= kCargoEvent) {
    AddEvent(record, entry.time, batch);
    if (entry.is_world_comm) return;
    const uint64_t comm = comms_.Get(
        record.logger.ToKey(), file_index, [&, logger = record.logger] {
          return context_.processes.FindLogger(file_index, logger)->comm;
        });
    batch.AddAttribute({context_.comm_attribute, Type::kComm, comm});
  } else if (record.type == kMessage) {
    AddMessage(slice, record, entry.time, batch);
  } else if (record.type == kTimeShift) {
    batch.AppendSingle(GetEventKind("time_shift"), entry.time,
                       std::bit_cast<uint64_t>(record.body.ReadDouble(0)));
  } else if (!slice.preamble->has_short_headers) {
    AddCommChange(file_index, CommRecord::FromRecord(record), entry.time,
                  batch);
  }
}

void Translator::AddEvent(const Record& record, Ticks time,
                          RecordBatch& batch) {
  const int32_t id = record.body.ReadInt32(0);
  const EventTable::EventInfo& event_info =
      *event_infos_.Get(id, [this, id] { return &context_.events.Find(id); });
  batch.AppendSingle(event_info.kind, time, event_info.region);
  if (record.type != kCargoEvent) return;
  attributes_.clear();
  context_.events.DecodePayload(
      event_info, record.body.ReadBytes(8, kPayloadBytes), attributes_);
  batch.AddAttributes(attributes_);
}

void Translator::AddMessage(const RoutedSlice& slice, const Record& record,
                            Ticks time, RecordBatch& batch) {
  const Fields& body = record.body;
  const bool is_short_header = slice.preamble->has_short_headers;
  const Address address = {is_short_header ? 0 : body.ReadInt32(4),
                           body.ReadInt32(8)};
  const int32_t comm = record.logger.comm;
  const ProcessTable::Peer& peer = peers_.Get(
      address.ToKey(),
      Address{static_cast<int32_t>(slice.file_index), comm}.ToKey(),
      [&, comm, address] {
        return context_.processes.FindPeer(slice.file_index, comm, address);
      });
  const auto read_uint32 = [&](size_t offset) {
    return uint64_t{static_cast<uint32_t>(body.ReadInt32(offset))};
  };
  const uint64_t peer_rank = read_uint32(8);
  const uint64_t tag = read_uint32(is_short_header ? 4 : 12);
  const uint64_t message_bytes = read_uint32(16);
  const std::array<uint64_t, 5> row = {peer_rank, peer.comm, tag, message_bytes,
                                       peer.world_rank};
  if (body.ReadInt32(0) == kSendDirection) {
    batch.Append<kinds::kSend>(time, row);
  } else {
    batch.Append<kinds::kRecv>(time, row);
  }
}

void Translator::AddCommChange(size_t file_index, const CommRecord& record,
                               Ticks time, RecordBatch& batch) const {
  const uint64_t logger_comm =
      context_.processes.GetCommId(file_index, record.logger.comm);
  // A free applies to the logger's communicator; any other action derives a
  // new communicator from it.
  uint64_t comm = logger_comm;
  uint64_t parent_comm = kUndefined;
  if (record.action != CommRecord::kFree) {
    comm = context_.processes.GetCommId(file_index, record.member.comm);
    parent_comm = logger_comm;
  }
  const uint64_t rank =
      record.member.rank < 0 ? kUndefined : record.member.rank;
  batch.Append(GetEventKind("comm_change"), time,
               {static_cast<uint32_t>(record.action), comm, parent_comm, rank});
}

}  // namespace traceq::clog2
