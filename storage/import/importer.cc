#include "storage/import/importer.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace traceq {

void TrackSink::CommitAll(const RecordBatch& records) {
  // Appends in steps, so that batch_ never grows far beyond capacity_.
  const size_t weighted_size = GetWeightedSize(records) + 1;
  const size_t step_size =
      std::max<size_t>(1, capacity_ * records.size() / weighted_size / 4);
  for (size_t first = 0; first < records.size(); first += step_size) {
    batch_.AppendRange(records, first,
                       std::min(first + step_size, records.size()));
    Commit();
  }
}

void FinishTrack(std::unique_ptr<TrackSink>& track) {
  if (track == nullptr) return;
  track->Finish();
  track.reset();
}

void CommitMarkers(const std::map<LocationId, RecordBatch>& markers,
                   PartSink& sink) {
  for (const auto& [location, records] : markers) {
    const auto track = sink.OpenTrack(Stream::kMarkers, location);
    track->CommitAll(records);
    track->Finish();
  }
}

std::vector<ConfinedDirectory::Entry> ListEntriesIfReadable(
    const ConfinedDirectory& directory) {
  return directory.List().value_or(std::vector<ConfinedDirectory::Entry>());
}

std::vector<std::string> FilterByExtension(
    absl::string_view extension,
    std::span<const ConfinedDirectory::Entry> entries) {
  std::vector<std::string> names;
  for (const auto& [name, type, inode] : entries) {
    // macOS creates a "._NAME" metadata file next to each file that it copies.
    if (type != ConfinedDirectory::EntryType::kDirectory &&
        absl::EndsWith(name, extension) && !absl::StartsWith(name, "._")) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace traceq
