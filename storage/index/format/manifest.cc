#include "storage/index/format/manifest.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// Calls `visit` with each integer of `manifest`, in stored order.
void ForEachScalar(auto& manifest, auto visit) {
  visit(manifest.definitions.offset);
  visit(manifest.definitions.size_bytes);
  visit(manifest.definitions.checksum);
  visit(manifest.chunk_capacity);
  std::ranges::for_each(manifest.kind_counts, visit);
}

// Calls `visit` with each vector of entries in `manifest`, in stored order.
void ForEachEntryVector(auto& manifest, auto visit) {
  visit(manifest.tracks);
  visit(manifest.chunks);
  visit(manifest.series);
  visit(manifest.series_pages);
  visit(manifest.checkpoint_pages);
  visit(manifest.region_profiles);
}

void EncodeProperties(const Properties& properties, ByteWriter& out) {
  out.WriteVarint(properties.size());
  for (const auto& [name, value] : properties) {
    out.WriteString(name);
    out.WriteString(value);
  }
}

Properties DecodeProperties(ByteReader& in) {
  Properties properties;
  const uint64_t property_count = in.ReadVarint();
  for (uint64_t i = 0; i < property_count && in.ok(); ++i) {
    const absl::string_view name = in.ReadString();
    const absl::string_view value = in.ReadString();
    properties.emplace_back(name, value);
  }
  return properties;
}

void EncodeAnomalies(const Anomalies& anomalies, ByteWriter& out) {
  for (size_t number = 0; number < kAnomalies.size(); ++number) {
    const Anomalies::Occurrences& occurrences =
        anomalies[static_cast<Anomaly>(number)];
    out.WriteVarint(occurrences.count);
    out.WriteVarint(occurrences.examples.size());
    for (const std::string& example : occurrences.examples) {
      out.WriteString(example);
    }
  }
}

Anomalies DecodeAnomalies(ByteReader& in) {
  Anomalies anomalies;
  for (size_t number = 0; number < kAnomalies.size(); ++number) {
    const uint64_t count = in.ReadVarint();
    const uint64_t example_count = in.ReadVarint();
    for (uint64_t i = 0; i < example_count && in.ok(); ++i) {
      // The first example carries the whole count.
      anomalies.Add(static_cast<Anomaly>(number), in.ReadString(),
                    i == 0 ? count : 0);
    }
  }
  return anomalies;
}

// Whether [first, first + count) is within [0, size).
bool IsValidSubrange(uint64_t first, uint64_t count, uint64_t size) {
  return first <= size && count <= size - first;
}

// Whether the entries refer only to chunks and pages that exist.
bool HasValidReferences(const Manifest& manifest) {
  for (const SeriesEntry& series : manifest.series) {
    if (series.page_count == 0 ||
        !IsValidSubrange(series.first_page, series.page_count,
                         manifest.series_pages.size())) {
      return false;
    }
  }
  uint64_t next_chunk = 0;
  for (const TrackEntry& track : manifest.tracks) {
    if (track.first_chunk != next_chunk || track.chunk_count == 0 ||
        !IsValidSubrange(track.first_chunk, track.chunk_count,
                         manifest.chunks.size()) ||
        !IsValidSubrange(track.first_checkpoint_page,
                         track.checkpoint_page_count,
                         manifest.checkpoint_pages.size())) {
      return false;
    }
    next_chunk += track.chunk_count;
  }
  return true;
}

// Returns one row for each region in `rows`, sorted by region.
std::vector<RegionProfile> MergeProfileRows(std::vector<RegionProfile> rows) {
  std::ranges::sort(rows, {}, &RegionProfile::region);
  std::vector<RegionProfile> merged_rows;
  for (const RegionProfile& row : rows) {
    if (!merged_rows.empty() && merged_rows.back().region == row.region) {
      merged_rows.back().stats.Add(row.stats);
    } else {
      merged_rows.push_back(row);
    }
  }
  return merged_rows;
}

}  // namespace

absl::StatusOr<Manifest> Manifest::Read(const BlockReader& file) {
  Manifest manifest;
  RETURN_IF_ERROR(file.Read(file.metadata().root,
                            [&](ByteReader& in) { manifest.DecodeFrom(in); }));
  return manifest;
}

void Manifest::EncodeTo(ByteWriter& out) const {
  EncodeProperties(properties, out);
  EncodeAnomalies(anomalies, out);
  ForEachScalar(*this, [&](uint64_t value) { out.WriteVarint(value); });
  ForEachEntryVector(*this, [&](const auto& entries) {
    out.WriteStructs(std::span(entries));
  });
}

void Manifest::DecodeFrom(ByteReader& in) {
  properties = DecodeProperties(in);
  anomalies = DecodeAnomalies(in);
  ForEachScalar(*this, [&](uint64_t& value) { value = in.ReadVarint(); });
  ForEachEntryVector(*this, [&](auto& entries) { in.ReadStructs(entries); });
  if (!HasValidReferences(*this)) in.Fail();
}

void Manifest::MergeShard(const Manifest& shard) {
  for (TrackEntry track : shard.tracks) {
    track.first_chunk += chunks.size();
    track.first_checkpoint_page += checkpoint_pages.size();
    tracks.push_back(track);
  }
  for (SeriesEntry entry : shard.series) {
    entry.first_page += series_pages.size();
    series.push_back(entry);
  }
  chunks.append_range(shard.chunks);
  series_pages.append_range(shard.series_pages);
  checkpoint_pages.append_range(shard.checkpoint_pages);
  // Merges at once, so that the row count does not grow with the shard count.
  region_profiles.append_range(shard.region_profiles);
  region_profiles = MergeProfileRows(std::move(region_profiles));
  for (size_t kind = 0; kind < kind_counts.size(); ++kind) {
    kind_counts[kind] += shard.kind_counts[kind];
  }
  anomalies.Merge(shard.anomalies);
  chunk_capacity = shard.chunk_capacity;
}

void Manifest::Sort() {
  std::ranges::sort(tracks, {}, &TrackEntry::GetKey);
  std::vector<ChunkEntry> sorted_chunks;
  sorted_chunks.reserve(chunks.size());
  for (TrackEntry& track : tracks) {
    const std::span<const ChunkEntry> track_chunks =
        std::span(chunks).subspan(track.first_chunk, track.chunk_count);
    track.first_chunk = sorted_chunks.size();
    sorted_chunks.append_range(track_chunks);
  }
  chunks = std::move(sorted_chunks);
  std::ranges::sort(series, {}, [](const SeriesEntry& entry) {
    return std::tuple(entry.member, entry.location, entry.metric,
                      entry.position, entry.value_type.get());
  });
  std::ranges::sort(region_profiles, {}, &RegionProfile::region);
}

size_t Manifest::EstimateMemoryBytes(
    const Definitions& global_definitions) const {
  constexpr size_t kBytesPerLookup = 64;
  const RecordBatch& records = global_definitions.records();
  size_t bytes = records.GetMemoryBytes() +
                 kBytesPerLookup * (records.size() + tracks.size());
  ForEachEntryVector(*this, [&](const auto& entries) {
    bytes += std::span(entries).size_bytes();
  });
  for (const Definitions::String& string : global_definitions.strings()) {
    bytes += sizeof(string) + string.text.size() + kBytesPerLookup;
  }
  return bytes;
}

std::span<const TrackEntry> Manifest::GetTracks(Stream stream) const {
  return std::ranges::equal_range(
      tracks, stream, {},
      [](const TrackEntry& track) { return track.stream.get(); });
}

const TrackEntry* Manifest::FindTrack(Stream stream,
                                      LocationId location) const {
  const std::pair key(stream, location);
  const auto track = std::ranges::lower_bound(
      tracks, key, {}, [](const TrackEntry& entry) { return entry.GetKey(); });
  if (track == tracks.end() || track->GetKey() != key) return nullptr;
  return &*track;
}

}  // namespace traceq
