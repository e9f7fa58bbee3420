#include "storage/index/reader/index.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "storage/index/format/definitions_codec.h"
#include "storage/index/format/manifest.h"

namespace traceq {
namespace {

uint64_t AllocateCacheId() {
  static std::atomic<uint64_t> next_id = 0;
  return next_id++;
}

std::vector<LocationId> ListLocations(const Definitions& definitions,
                                      const Manifest& manifest) {
  std::vector<LocationId> locations;
  definitions.ForEach(kinds::kLocation, [&](RecordView location) {
    locations.push_back(location[0]);
  });
  for (const TrackEntry& track : manifest.tracks) {
    if (track.location != kUndefined) locations.push_back(track.location);
  }
  std::ranges::sort(locations);
  const auto duplicates = std::ranges::unique(locations);
  locations.erase(duplicates.begin(), duplicates.end());
  return locations;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Index>> Index::Open(BlockReader file,
                                                         BlockCache& cache) {
  ASSIGN_OR_RETURN(Manifest manifest, Manifest::Read(file));
  Definitions definitions;
  RETURN_IF_ERROR(file.Read(manifest.definitions, [&](ByteReader& in) {
    definitions = DecodeDefinitions(in);
  }));
  return std::shared_ptr<const Index>(new Index(
      std::move(file), cache, std::move(manifest), std::move(definitions)));
}

Index::Index(BlockReader file, BlockCache& cache, Manifest manifest,
             Definitions definitions)
    : file_(std::move(file)),
      cache_(cache),
      cache_id_(AllocateCacheId()),
      manifest_(std::make_unique<Manifest>(std::move(manifest))),
      definitions_(std::move(definitions)),
      ranks_(definitions_),
      regions_(definitions_),
      locations_(ListLocations(definitions_, *manifest_)) {
  for (const TrackEntry& track : GetTracks(Stream::kEvents)) {
    extent_.ExtendTo(track.times);
  }
}

Index::~Index() = default;

uint64_t Index::definitions_bytes() const {
  return manifest_->definitions.size_bytes;
}

const Properties& Index::properties() const { return manifest_->properties; }

const Anomalies& Index::anomalies() const { return manifest_->anomalies; }

uint64_t Index::ticks_per_second() const {
  const uint64_t rate = definitions_.GetTicksPerSecond();
  return rate > 0 ? rate : 1'000'000'000;
}

uint64_t Index::CountEvents() const {
  uint64_t event_count = 0;
  for (const TrackEntry& track : GetTracks(Stream::kEvents)) {
    event_count += track.record_count;
  }
  return event_count;
}

uint64_t Index::GetRecordCount(Kind kind) const {
  return kind < manifest_->kind_counts.size() ? manifest_->kind_counts[kind]
                                              : 0;
}

std::span<const RegionProfile> Index::GetStoredProfile() const {
  return manifest_->region_profiles;
}

std::span<const TrackEntry> Index::GetTracks(Stream stream) const {
  return manifest_->GetTracks(stream);
}

const TrackEntry* Index::FindTrack(Stream stream, LocationId location) const {
  return manifest_->FindTrack(stream, location);
}

CheckpointReader Index::CreateCheckpointReader(const TrackEntry& track) const {
  const std::span pages = manifest_->checkpoint_pages;
  return {file_, pages.subspan(track.first_checkpoint_page,
                               track.checkpoint_page_count)};
}

uint64_t Index::chunk_capacity() const { return manifest_->chunk_capacity; }

ChunkRange Index::GetChunks(const TrackEntry& track) const {
  const ChunkNumber first{track.first_chunk};
  return {manifest_->chunks.data(), first, first + track.chunk_count};
}

ChunkRange Index::GetChunks(const TrackEntry& track, TimeRange range) const {
  return GetChunks(track).SliceByTime(range);
}

CachePolicy Index::ChooseCachePolicy(uint64_t record_count) const {
  constexpr size_t kBytesPerRecord = 32;
  const bool fits =
      record_count * kBytesPerRecord <= cache_.capacity_bytes() / 4;
  return fits ? CachePolicy::kInsert : CachePolicy::kNoInsert;
}

absl::StatusOr<std::shared_ptr<const Chunk>> Index::ReadChunk(
    const ChunkEntry& entry, CachePolicy cache_policy) const {
  const BlockCache::Key key = {cache_id_, entry.block.offset};
  if (std::shared_ptr<const void> cached = cache_.Find(key)) {
    return std::static_pointer_cast<const Chunk>(std::move(cached));
  }
  auto chunk = std::make_shared<Chunk>();
  RETURN_IF_ERROR(ReadChunkInto(entry, *chunk));
  if (cache_policy == CachePolicy::kInsert) {
    cache_.Insert(key, chunk, chunk->GetMemoryBytes());
  }
  return chunk;
}

absl::Status Index::ReadChunkInto(const ChunkEntry& entry, Chunk& chunk) const {
  return file_.Read(entry.block, [&](ByteReader& in) { chunk.DecodeFrom(in); });
}

absl::StatusOr<CallStack> Index::ReadInitialStack(const ChunkIterator& position,
                                                  const Chunk& chunk) const {
  // Innermost first, until the final reversal.
  std::vector<Frame> frames(chunk.frames.rbegin(), chunk.frames.rend());
  uint64_t missing_count = position->inherited_frame_count;
  ChunkIterator earlier(
      ChunkRange(manifest_->chunks.data(), ChunkNumber{0}, position.number()));
  for (earlier.SeekToLast(); missing_count > 0 && earlier.Valid();
       earlier.Prev()) {
    if (earlier->inherited_frame_count >= missing_count) continue;
    ASSIGN_OR_RETURN(const std::shared_ptr<const Chunk> earlier_chunk,
                     ReadChunk(*earlier, CachePolicy::kInsert));
    const uint64_t stored_count =
        missing_count - earlier->inherited_frame_count;
    frames.append_range(earlier_chunk->frames | std::views::take(stored_count) |
                        std::views::reverse);
    missing_count -= stored_count;
  }
  std::ranges::reverse(frames);
  return CallStack(std::move(frames), position.GetPrecedingMaxTime());
}

std::span<const SeriesEntry> Index::GetAllSeries() const {
  return manifest_->series;
}

std::span<const SeriesEntry> Index::GetSeries(uint64_t member) const {
  return std::ranges::equal_range(manifest_->series, member, {},
                                  &SeriesEntry::member);
}

SampleRunIterator Index::GetSampleRuns(const SeriesEntry& series) const {
  const std::span pages = manifest_->series_pages;
  return {file_, pages.subspan(series.first_page, series.page_count)};
}

}  // namespace traceq
