#include "storage/import/clog2/slice_metadata.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "storage/base/direct_mapped_cache.h"

namespace traceq::clog2 {
namespace {

[[gnu::noinline]] void AddDefinition(const Record& record,
                                     SliceMetadata& metadata) {
  const Fields& body = record.body;
  const auto read_text = [&](size_t offset, size_t size) {
    return std::string(body.ReadText(offset, size));
  };
  if (record.type == kConstant) {
    metadata.constants.emplace_back(read_text(8, 32), body.ReadInt32(4));
  } else if (record.type == kStateDefinition) {
    metadata.definitions.push_back({.opening_id = body.ReadInt32(4),
                                    .closing_id = body.ReadInt32(8),
                                    .color = read_text(16, 24),
                                    .name = read_text(40, 32),
                                    .format = read_text(72, 40)});
  } else if (record.type == kEventDefinition) {
    metadata.definitions.push_back({.opening_id = body.ReadInt32(0),
                                    .closing_id = std::nullopt,
                                    .color = read_text(8, 24),
                                    .name = read_text(32, 32),
                                    .format = read_text(64, 40)});
  }
}

}  // namespace

[[gnu::noinline]] CommRecord CommRecord::FromRecord(const Record& record) {
  const Fields& body = record.body;
  const auto creation_time_bits = std::bit_cast<uint64_t>(body.ReadDouble(20));
  return {.logger = record.logger,
          .action = body.ReadInt32(0),
          .member = {body.ReadInt32(4), body.ReadInt32(8)},
          .world_rank = body.ReadInt32(12),
          .global_id = absl::StrCat(body.ReadInt32(16), "-",
                                    absl::Hex(creation_time_bits), "-",
                                    body.ReadText(28, 20))};
}

[[gnu::flatten]] SliceMetadata SliceMetadata::FromSlice(
    SliceReader reader, const Preamble& preamble) {
  SliceMetadata metadata;
  // These caches avoid a set insertion for nearly every record.
  DirectMappedCache<bool> recent_loggers;
  DirectMappedCache<bool> recent_events;
  double min_seconds = metadata.shift_segments.back().min_seconds;
  metadata.read_result = reader.ForEachRecord([&](const Record& record) {
    if (record.type == kBareEvent || record.type == kCargoEvent) [[likely]] {
      const int32_t id = record.body.ReadInt32(0);
      recent_events.Get(
          id, [&metadata, id] { return metadata.event_ids.insert(id).second; });
    } else if (record.type == kMessage) {
      const int32_t peer_comm = record.body.ReadInt32(4);
      if (!preamble.has_short_headers && peer_comm != record.logger.comm &&
          peer_comm >= 0) {
        metadata.inter_comms.emplace(record.logger.comm, peer_comm);
      }
    } else if (record.type == kCommunicator) {
      if (!preamble.has_short_headers) {
        metadata.comm_records.push_back(CommRecord::FromRecord(record));
      }
    } else if (record.type == kTimeShift) {
      metadata.shift_segments.back().min_seconds = min_seconds;
      metadata.shift_segments.push_back({.shift = GetTimeShift(record)});
      min_seconds = metadata.shift_segments.back().min_seconds;
    } else {
      AddDefinition(record, metadata);
      return;
    }
    min_seconds = std::min(min_seconds, record.seconds);
    recent_loggers.Get(
        record.logger.ToKey(), record.thread,
        [&metadata, logger = record.logger, thread = record.thread] {
          return metadata.loggers.insert({logger.comm, logger.rank, thread})
              .second;
        });
  });
  metadata.shift_segments.back().min_seconds = min_seconds;
  return metadata;
}

}  // namespace traceq::clog2
