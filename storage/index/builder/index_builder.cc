#include "storage/index/builder/index_builder.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/base/error.h"
#include "storage/base/mutex.h"
#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"
#include "storage/index/builder/track_writer.h"
#include "storage/index/format/block_writer.h"
#include "storage/index/format/definitions_codec.h"
#include "storage/index/format/manifest.h"

namespace traceq {
namespace {

// A window query decodes one chunk per location, and an importer may buffer one
// per location. The chunk capacity decreases with the location count, to keep
// the total near this record count.
constexpr size_t kTargetBufferedRecords = size_t{1} << 21;
constexpr size_t kMaxChunkCapacity = 8192;
// Below this capacity, per-chunk overhead exceeds the cost of the records.
constexpr size_t kSmallChunkCapacity = 1024;
constexpr size_t kMinChunkCapacity = 256;

size_t ChooseChunkCapacity(const Importer::Header& header) {
  const Table* locations =
      header.definitions.records().FindTable(kinds::kLocation);
  const size_t location_count = locations == nullptr ? 1 : locations->row_count;
  const size_t min_capacity =
      header.has_part_per_location ? kSmallChunkCapacity : kMinChunkCapacity;
  return std::clamp(kTargetBufferedRecords / location_count, min_capacity,
                    kMaxChunkCapacity);
}

// Reports import progress through BuildOptions::on_progress. Thread-safe.
class ProgressMeter {
 public:
  ProgressMeter(uint64_t total_bytes, const BuildOptions& options)
      : total_bytes_(total_bytes), options_(options) {}

  // Adds `bytes` to the progress. Reports at most once per 0.1% of the total.
  void Advance(uint64_t bytes) {
    const MutexLock lock(mutex_);
    done_bytes_ = std::min(total_bytes_, done_bytes_ + bytes);
    if (done_bytes_ < next_report_bytes_ || !options_.on_progress) return;
    next_report_bytes_ = done_bytes_ + total_bytes_ / 1000 + 1;
    options_.on_progress(done_bytes_, total_bytes_);
  }

 private:
  const uint64_t total_bytes_;
  const BuildOptions& options_;
  Mutex mutex_;
  uint64_t done_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t next_report_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Receives the tracks, progress and anomalies of one archive part.
class PartWriter final : public PartSink {
 public:
  PartWriter(IndexBuildState& state, ProgressMeter& progress)
      : state_(state), progress_(progress) {}

  std::unique_ptr<TrackSink> OpenTrack(Stream stream,
                                       LocationId location) override {
    return std::make_unique<TrackWriter>(state_, stream, location);
  }
  bool ReportProgress(uint64_t bytes) override {
    progress_.Advance(bytes);
    return !state_.file.failed();
  }
  Anomalies& anomalies() override { return anomalies_; }

  // Adds the part's anomalies to the manifest.
  void Finish() {
    const MutexLock lock(state_.mutex);
    state_.manifest.anomalies.Merge(anomalies_);
  }

 private:
  IndexBuildState& state_;
  ProgressMeter& progress_;
  Anomalies anomalies_;
};

// Returns the indices of the parts that `shard` imports, largest first so that
// no thread starts a long part at the end. Small parts keep their order, which
// likely matches that of their files on disk. Each part is assigned to the
// shard with the fewest bytes so far.
std::vector<size_t> ChooseParts(std::span<const uint64_t> part_bytes,
                                Shard shard) {
  constexpr uint64_t kSizeClassBytes = 64 << 10;
  std::vector<size_t> order(part_bytes.size());
  std::ranges::iota(order, size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](size_t part) {
    return part_bytes[part] / kSizeClassBytes;
  });
  if (shard.count == 0) return order;
  std::vector<uint64_t> shard_bytes(shard.count);
  std::vector<size_t> shard_parts;
  for (const size_t part : order) {
    const auto smallest_shard = std::ranges::min_element(shard_bytes);
    *smallest_shard += part_bytes[part] + 1;
    if (std::cmp_equal(smallest_shard - shard_bytes.begin(), shard.index)) {
      shard_parts.push_back(part);
    }
  }
  return shard_parts;
}

void ReadParts(const Importer& importer, IndexBuildState& state,
               const BuildOptions& options) {
  const std::vector<uint64_t>& part_bytes = importer.header().part_bytes;
  const std::vector<size_t> order = ChooseParts(part_bytes, options.shard);
  uint64_t total_bytes = 0;
  for (const size_t part : order) total_bytes += part_bytes[part];
  ProgressMeter progress(total_bytes, options);
  progress.Advance(0);
  ParallelFor(order.size(), [&](size_t i) {
    if (state.file.failed()) return;
    PartWriter sink(state, progress);
    importer.ReadPart(order[i], sink);
    sink.Finish();
  });
}

// Returns the sorted manifest of all parts that have been read.
Manifest ReleaseManifest(IndexBuildState& state) {
  const MutexLock lock(state.mutex);
  Manifest manifest = std::move(state.manifest);
  manifest.chunk_capacity = state.chunk_capacity;
  for (const auto& [region, stats] : state.profile) {
    manifest.region_profiles.push_back({region, stats});
  }
  manifest.Sort();
  return manifest;
}

void CheckDefinitions(const Definitions& definitions, Manifest& manifest) {
  Anomalies& anomalies = manifest.anomalies;
  if (definitions.duplicate_count() > 0) {
    anomalies.Add(Anomaly::kRepeatedDefinition, definitions.first_duplicate(),
                  definitions.duplicate_count());
  }
  if (definitions.GetTicksPerSecond() == 0) {
    anomalies.Add(Anomaly::kNoClock, "global definitions");
  }
  definitions.ForEach(kinds::kLocation, [&](RecordView location) {
    const uint64_t declared_count =
        location[GetFieldIndex(kinds::kLocation, "declared_events")];
    const TrackEntry* track = manifest.FindTrack(Stream::kEvents, location[0]);
    const uint64_t actual_count = track == nullptr ? 0 : track->record_count;
    if (declared_count == 0 || declared_count == actual_count) return;
    anomalies.Add(Anomaly::kWrongEventCount,
                  std::format("location {} declares {} and has {}", location[0],
                              declared_count, actual_count));
  });
}

// Writes `manifest` as the root block, and publishes `file`.
absl::Status PublishManifest(const Manifest& manifest,
                             const Definitions& definitions, BlockWriter& file,
                             uint64_t shard_count) {
  const BlockHandle root =
      file.Write([&](ByteWriter& out) { manifest.EncodeTo(out); });
  return file.Publish(root, manifest.EstimateMemoryBytes(definitions),
                      shard_count);
}

// Adds the archive-wide properties, anomalies and definitions to `manifest`,
// and publishes the index file.
absl::Status PublishCompleteIndex(const Importer::Header& header,
                                  Manifest& manifest, BlockWriter& file,
                                  uint64_t shard_count) {
  manifest.properties = header.properties;
  manifest.anomalies.Merge(header.anomalies);
  CheckDefinitions(header.definitions, manifest);
  manifest.definitions = file.Write(
      [&](ByteWriter& out) { EncodeDefinitions(header.definitions, out); });
  return PublishManifest(manifest, header.definitions, file, shard_count);
}

absl::Status CheckArchiveUnchanged(const Archive& archive) {
  if (!archive.HasChanged()) return absl::OkStatus();
  return absl::AbortedError(archive.name() +
                            ": changed while it was being indexed; try again "
                            "when its writer has finished");
}

// Returns NOT_FOUND if the shard must be built. A corrupt shard file is
// removed, because publishing a shard does not replace an existing file.
absl::StatusOr<Manifest> ReadShardManifest(const std::string& path,
                                           uint64_t fingerprint, Shard shard) {
  const absl::StatusOr<BlockReader> file =
      BlockReader::Open(path, fingerprint, shard);
  absl::StatusOr<Manifest> manifest =
      file.ok() ? Manifest::Read(*file) : file.status();
  if (!absl::IsDataLoss(manifest.status())) return manifest;
  unlink(GetShardPath(path, fingerprint, shard).c_str());
  return absl::NotFoundError(manifest.status().message());
}

// Returns the sorted union of the manifests of all shards.
absl::StatusOr<Manifest> MergeShardManifests(const std::string& path,
                                             uint64_t fingerprint,
                                             uint64_t shard_count) {
  Manifest manifest;
  std::vector<uint64_t> missing_shards;
  for (uint64_t shard_index = 0; shard_index < shard_count; ++shard_index) {
    const absl::StatusOr<Manifest> shard_manifest =
        ReadShardManifest(path, fingerprint, {shard_index, shard_count});
    if (absl::IsNotFound(shard_manifest.status())) {
      missing_shards.push_back(shard_index);
      continue;
    }
    RETURN_IF_ERROR(shard_manifest.status());
    manifest.MergeShard(*shard_manifest);
  }
  if (!missing_shards.empty()) {
    const std::string message =
        std::format("missing {} of {} shards: {}", missing_shards.size(),
                    shard_count, absl::StrJoin(missing_shards, ","));
    return AttachDetails(absl::FailedPreconditionError(message),
                         {.reason = error_reasons::kShardsMissing,
                          .value = absl::StrCat(shard_count),
                          .path = path});
  }
  manifest.Sort();
  const auto duplicate =
      std::ranges::adjacent_find(manifest.tracks, {}, &TrackEntry::GetKey);
  if (duplicate != manifest.tracks.end()) {
    return absl::FailedPreconditionError(
        std::format("location {} has records in two shards; index the archive "
                    "without shards",
                    duplicate->location));
  }
  return manifest;
}

}  // namespace

absl::Status BuildIndex(const Archive& archive, const std::string& path,
                        const BuildOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Importer> importer, archive.Open());
  ASSIGN_OR_RETURN(const std::unique_ptr<BlockWriter> file,
                   BlockWriter::Create(path, archive.fingerprint(),
                                       options.shard, *options.clock));
  const Importer::Header& header = importer->header();
  const Ranks ranks(header.definitions);
  const Regions regions(header.definitions);
  const size_t chunk_capacity = options.chunk_capacity > 0
                                    ? options.chunk_capacity
                                    : ChooseChunkCapacity(header);
  IndexBuildState state = {header.definitions, ranks, regions, *file,
                           chunk_capacity};
  ReadParts(*importer, state, options);
  RETURN_IF_ERROR(CheckArchiveUnchanged(archive));

  Manifest manifest = ReleaseManifest(state);
  absl::Status status;
  if (options.shard.count > 0) {
    status =
        PublishManifest(manifest, header.definitions, *file, /*shard_count=*/0);
  } else {
    status = PublishCompleteIndex(header, manifest, *file, /*shard_count=*/0);
  }
  return status.ok() ? status : AddErrorContext(archive.name(), status);
}

absl::Status JoinShards(const Archive& archive, const std::string& path,
                        uint64_t shard_count, const Clock& clock) {
  absl::StatusOr<Manifest> manifest =
      MergeShardManifests(path, archive.fingerprint(), shard_count);
  if (!manifest.ok()) return AddErrorContext(archive.name(), manifest.status());
  ASSIGN_OR_RETURN(const std::unique_ptr<Importer> importer, archive.Open());
  ASSIGN_OR_RETURN(
      const std::unique_ptr<BlockWriter> file,
      BlockWriter::Create(path, archive.fingerprint(), Shard(), clock));
  RETURN_IF_ERROR(CheckArchiveUnchanged(archive));
  return PublishCompleteIndex(importer->header(), *manifest, *file,
                              shard_count);
}

}  // namespace traceq
