#include "storage/import/clog2/clog2_format.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/parallel.h"
#include "storage/import/clog2/translator.h"
#include "storage/import/file_anomalies.h"

namespace traceq::clog2 {
namespace {

constexpr absl::string_view kAllSpillFiles = "*.clog2";
// A slice is sized to fit the CPU cache, and grows with the rank count so that
// it has enough records per location.
constexpr uint64_t kSliceBytes = 512 << 10;
constexpr uint64_t kSliceBytesPerRank = 2 << 10;
constexpr uint64_t kMaxSliceBytes = 16 << 20;
constexpr uint64_t kRoundBytes = 32 << 20;
constexpr size_t kMaxSlicesPerRound = 64;

struct LogNames {
  // Includes files whose preamble is unreadable.
  std::vector<std::string> merged_files;
  std::vector<std::string> spill_files;
};

// MPE uses this name pattern for the spill files in its temporary directory.
bool IsTemporarySpillName(absl::string_view name) {
  return absl::StartsWith(name, "clog2_") &&
         absl::StrContains(name, "_taskID=") && !absl::EndsWith(name, ".clog2");
}

bool IsSpillFile(const ConfinedDirectory& directory, const std::string& name) {
  const absl::StatusOr<File> file = directory.Open(name);
  if (!file.ok()) return false;
  const absl::StatusOr<Preamble> preamble = Preamble::Read(*file);
  return preamble.ok() && !preamble->is_finalized;
}

LogNames FindLogs(const ConfinedDirectory& directory,
                  std::span<const ConfinedDirectory::Entry> entries) {
  std::vector<std::string> names = FilterByExtension(".clog2", entries);
  for (const ConfinedDirectory::Entry& entry : entries) {
    if (IsTemporarySpillName(entry.name)) names.push_back(entry.name);
  }
  LogNames logs;
  for (std::string& name : names) {
    if (IsSpillFile(directory, name)) {
      logs.spill_files.push_back(std::move(name));
    } else {
      logs.merged_files.push_back(std::move(name));
    }
  }
  return logs;
}

std::vector<std::string> ListLogFiles(const ConfinedDirectory& directory,
                                      const std::string& anchor) {
  if (anchor != kAllSpillFiles) return {anchor};
  return FindLogs(directory, ListEntriesIfReadable(directory)).spill_files;
}

// Divides the blocks of a file into slices.
std::vector<Slice> SplitIntoSlices(size_t file_index,
                                   const Preamble& preamble) {
  const uint64_t target_bytes = std::clamp(
      kSliceBytesPerRank * preamble.world_size, kSliceBytes, kMaxSliceBytes);
  const uint64_t blocks_per_slice =
      std::max<uint64_t>(1, target_bytes / preamble.block_bytes);
  const uint64_t slice_bytes = blocks_per_slice * preamble.block_bytes;
  std::vector<Slice> slices;
  for (uint64_t offset = kPreambleBytes; offset < preamble.blocks_end;
       offset += slice_bytes) {
    slices.push_back({file_index, offset,
                      std::min(slice_bytes, preamble.blocks_end - offset)});
  }
  return slices;
}

// Consecutive slices that are routed before their records are written to the
// tracks.
struct Round {
  size_t first_slice = 0;
  size_t slice_count = 0;
  uint64_t bytes = 0;
};

// A round ends once it has kRoundBytes and a slice for each thread.
std::vector<Round> GroupIntoRounds(std::span<const Slice> slices) {
  const size_t min_slice_count = GetThreadCount();
  const auto is_full = [&](const Round& round) {
    return round.slice_count == kMaxSlicesPerRound ||
           (round.bytes >= kRoundBytes && round.slice_count >= min_slice_count);
  };
  std::vector<Round> rounds;
  for (size_t i = 0; i < slices.size(); ++i) {
    if (rounds.empty() || is_full(rounds.back())) {
      rounds.push_back({.first_slice = i});
    }
    ++rounds.back().slice_count;
    rounds.back().bytes += slices[i].bytes;
  }
  return rounds;
}

// Translates routed slices into one event track per location, in parallel.
class LocationTracks {
 public:
  LocationTracks(const TranslationContext& context, PartSink& sink)
      : locations_(context.locations),
        sink_(sink),
        tracks_(locations_.size()),
        translators_(std::min<size_t>(locations_.size(), 4 * GetThreadCount()),
                     Translator(context)) {}

  void Append(std::span<const RoutedSlice> slices) {
    ParallelFor(translators_.size(), [&](size_t translator_index) {
      Translator& translator = translators_[translator_index];
      for (size_t i = translator_index; i < locations_.size();
           i += translators_.size()) {
        std::unique_ptr<TrackSink>& track = tracks_[i];
        if (track == nullptr) {
          track = sink_.OpenTrack(Stream::kEvents, locations_[i]);
        }
        for (const RoutedSlice& slice : slices) {
          translator.TranslateBucket(slice, slice.buckets[i], *track);
        }
      }
    });
  }

  void Finish() {
    ParallelFor(tracks_.size(), [&](size_t i) { FinishTrack(tracks_[i]); });
  }

 private:
  const std::vector<LocationId>& locations_;
  PartSink& sink_;
  std::vector<std::unique_ptr<TrackSink>> tracks_;  // Parallel to locations_.
  std::vector<Translator> translators_;
};

// Has a single part, because all locations share a file. ReadPart() is parallel
// internally.
class Clog2Importer final : public Importer {
 public:
  absl::Status Open(const ArchiveDescriptor& descriptor);
  void ReadPart(size_t part, PartSink& sink) const override;

 private:
  struct SourceFile {
    std::string name;
    Preamble preamble;
  };

  SliceReader CreateSliceReader(const Slice& slice) const {
    return {directory_, sources_[slice.file_index].name,
            sources_[slice.file_index].preamble, slice};
  }
  // Runs the first pass over the file `name`. Returns whether it has an
  // end-of-log record.
  absl::StatusOr<bool> ScanFileMetadata(const std::string& name);
  // Appends the start shifts of one file's slices, and raises the time offset
  // so that none of the file's times is negative.
  void AddTimeShifts(const Preamble& preamble,
                     std::span<const SliceMetadata> slice_metadata);
  void AddSliceDefinitions(const SliceMetadata& metadata);

  ConfinedDirectory directory_;
  std::vector<SourceFile> sources_;
  std::vector<Slice> slices_;
  std::vector<double> start_shifts_;  // In seconds, at the start of each slice.
  TranslationContext context_;
};

absl::Status Clog2Importer::Open(const ArchiveDescriptor& descriptor) {
  const ConfinedDirectory& directory = descriptor.directory;
  const std::string& anchor = descriptor.anchor;
  Header& header = mutable_header();
  directory_ = directory;
  DefinitionBuilder builder(header.definitions);
  builder.AddClock(1'000'000'000);
  bool is_complete = true;
  for (const std::string& name : ListLogFiles(directory, anchor)) {
    ASSIGN_OR_RETURN(const bool has_end_of_log, ScanFileMetadata(name));
    is_complete = is_complete && has_end_of_log;
  }
  if (sources_.empty()) {
    return absl::AbortedError(
        "the spill files were removed during the import; retry");
  }
  context_.comm_attribute =
      builder.GetOrAddAttribute("communicator", Type::kComm);
  context_.locations =
      context_.processes.DefineProcesses(builder, header.definitions);
  context_.events.DefineEvents(sources_.front().preamble, is_complete, builder,
                               header.definitions);
  for (const uint64_t rank : context_.processes.FindMissingRanks()) {
    ReportFileAnomaly(
        header.anomalies, Anomaly::kFileMissing, anchor,
        absl::StrCat("the spill file of rank ", rank, " is missing"));
  }
  header.properties = sources_.front().preamble.properties;
  header.properties.emplace_back("time_offset_ns",
                                 absl::StrCat(context_.offset_ns));
  header.part_bytes = {0};
  for (const Slice& slice : slices_) header.part_bytes[0] += slice.bytes;
  return absl::OkStatus();
}

absl::StatusOr<bool> Clog2Importer::ScanFileMetadata(const std::string& name) {
  Header& header = mutable_header();
  ASSIGN_OR_RETURN(const File file, directory_.Open(name));
  ASSIGN_OR_RETURN(const Preamble preamble, Preamble::Read(file));
  sources_.push_back({name, preamble});
  const std::vector<Slice> slices =
      SplitIntoSlices(sources_.size() - 1, preamble);
  slices_.append_range(slices);
  std::vector<SliceMetadata> slice_metadata(slices.size());
  ParallelFor(slices.size(), [&](size_t i) {
    slice_metadata[i] =
        SliceMetadata::FromSlice(CreateSliceReader(slices[i]), preamble);
  });

  AddTimeShifts(preamble, slice_metadata);
  for (const SliceMetadata& metadata : slice_metadata) {
    AddSliceDefinitions(metadata);
    header.anomalies.Merge(metadata.read_result.anomalies);
  }
  const absl::Status status =
      context_.processes.AddFile(preamble, slice_metadata);
  if (!status.ok()) return AddErrorContext(name, status);
  const bool has_end_of_log = !slice_metadata.empty() &&
                              slice_metadata.back().read_result.has_end_of_log;
  if (!has_end_of_log) {
    ReportFileAnomaly(header.anomalies, Anomaly::kFileCut,
                      FormatFileOffset(name, preamble.blocks_end),
                      "the file has no end-of-log record");
  }
  return has_end_of_log;
}

void Clog2Importer::AddTimeShifts(
    const Preamble& preamble, std::span<const SliceMetadata> slice_metadata) {
  double shift = 0;
  for (const SliceMetadata& metadata : slice_metadata) {
    start_shifts_.push_back(shift);
    for (const TimeShiftSegment& segment : metadata.shift_segments) {
      // The times in a merged file already include the shifts.
      if (segment.shift && !preamble.is_finalized) shift = *segment.shift;
      const double min_seconds = segment.min_seconds + shift;
      if (min_seconds < 0) {
        context_.offset_ns =
            std::max(context_.offset_ns, -ToNanoseconds(min_seconds));
      }
    }
  }
}

void Clog2Importer::AddSliceDefinitions(const SliceMetadata& metadata) {
  for (const auto& [name, value] : metadata.constants) {
    Row row;
    AppendText(name, row);
    row.push_back(value);
    mutable_header().definitions.Add(GetDefinitionKind("constant"), row);
  }
  context_.events.AddMetadata(metadata);
}

void Clog2Importer::ReadPart(size_t /*part_index*/, PartSink& sink) const {
  LocationTracks tracks(context_, sink);
  std::vector<RoutedSlice> routed_slices(kMaxSlicesPerRound);
  std::vector<uint64_t> misplaced_counts(slices_.size());
  for (const Round& round : GroupIntoRounds(slices_)) {
    ParallelFor(round.slice_count, [&](size_t i) {
      const size_t slice_index = round.first_slice + i;
      misplaced_counts[slice_index] = routed_slices[i].RouteRecords(
          context_, CreateSliceReader(slices_[slice_index]),
          start_shifts_[slice_index]);
    });
    tracks.Append(std::span(routed_slices).first(round.slice_count));
    if (!sink.ReportProgress(round.bytes)) break;
  }
  tracks.Finish();

  for (const auto& [slice, count] :
       std::views::zip(slices_, misplaced_counts)) {
    if (count == 0) continue;
    ReportFileAnomaly(sink.anomalies(), Anomaly::kMisplacedRecord,
                      absl::StrCat(sources_[slice.file_index].name,
                                   " after byte ", slice.offset),
                      "a record's communicator and rank identify no process",
                      count);
  }
}

std::vector<std::string> FindAnchors(
    const ConfinedDirectory& directory,
    std::span<const ConfinedDirectory::Entry> entries) {
  LogNames logs = FindLogs(directory, entries);
  std::vector<std::string> anchors = std::move(logs.merged_files);
  if (logs.spill_files.size() == 1) {
    anchors.push_back(logs.spill_files.front());
  } else if (logs.spill_files.size() > 1) {
    anchors.emplace_back(kAllSpillFiles);
  }
  return anchors;
}

void VisitMembers(const ConfinedDirectory& directory, const std::string& anchor,
                  MemberVisitor visit) {
  visit(directory, ListLogFiles(directory, anchor));
}

}  // namespace

const Format kFormat = {
    .name = "clog2",
    .find_anchors = FindAnchors,
    .visit_members = VisitMembers,
    .open = OpenImporter<Clog2Importer>,
};

}  // namespace traceq::clog2
