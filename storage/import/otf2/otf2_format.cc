#include "storage/import/otf2/otf2_format.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/import/file_anomalies.h"
#include "storage/import/otf2/anchor.h"
#include "storage/import/otf2/global_files.h"
#include "storage/import/otf2/location_files.h"

namespace traceq::otf2 {
namespace {

constexpr absl::string_view kExtension = ".otf2";

std::string GetStem(const std::string& anchor) {
  return std::string(absl::StripSuffix(anchor, kExtension));
}

struct LocationFiles {
  bool has_events = false;
  bool has_definitions = false;
  bool has_snapshots = false;
  uint64_t event_bytes = 0;
};

using FilesByLocation = absl::flat_hash_map<LocationId, LocationFiles>;

enum class MemberType { kEvents, kDefinitions, kSnapshots };

struct Member {
  LocationId location;
  MemberType type;
};

// Parses the name "LOCATION.EXTENSION" of a file in the member directory.
std::optional<Member> ParseMember(absl::string_view name) {
  const auto [number, extension] =
      std::pair<absl::string_view, absl::string_view>(
          absl::StrSplit(name, absl::MaxSplits('.', 1)));
  LocationId id = 0;
  if (!absl::SimpleAtoi(number, &id) || absl::StrCat(id) != number) {
    return std::nullopt;
  }
  if (extension == "evt") return Member{id, MemberType::kEvents};
  if (extension == "def") return Member{id, MemberType::kDefinitions};
  if (extension == "snap") return Member{id, MemberType::kSnapshots};
  return std::nullopt;
}

FilesByLocation GroupByLocation(std::span<const MemberFile> member_files) {
  FilesByLocation files;
  for (const auto& [name, bytes] : member_files) {
    const std::optional<Member> member = ParseMember(name);
    if (!member) continue;
    LocationFiles& location_files = files[member->location];
    switch (member->type) {
      case MemberType::kEvents:
        location_files.has_events = true;
        location_files.event_bytes = bytes;
        break;
      case MemberType::kDefinitions:
        location_files.has_definitions = true;
        break;
      case MemberType::kSnapshots:
        location_files.has_snapshots = true;
        break;
    }
  }
  return files;
}

// Each location is one part, and an additional last part has the markers.
class Otf2Importer final : public Importer {
 public:
  absl::Status Open(const ArchiveDescriptor& descriptor);
  void ReadPart(size_t part, PartSink& sink) const override;

 private:
  struct Location {
    LocationId id;
    LocationFiles files;
  };

  // Defines the location of each event file that has no definition, if
  // definitions were lost. Otherwise reports the file as stray.
  void HandleUndefinedLocations(const FilesByLocation& files);
  void SelectLocations(const FilesByLocation& files);
  LocalContext ReadLocalContext(LocationId id, PartSink& sink) const;
  std::optional<File> OpenMember(LocationId id, absl::string_view extension,
                                 Anomalies& anomalies) const;

  Anchor anchor_;
  std::string stem_;
  absl::StatusOr<ConfinedDirectory> member_directory_;
  std::vector<Location> locations_;
  bool expects_local_definitions_ = false;
  std::map<LocationId, RecordBatch> markers_;
};

absl::Status Otf2Importer::Open(const ArchiveDescriptor& descriptor) {
  const auto& [directory, anchor_name, member_files] = descriptor;
  Header& header = mutable_header();
  ASSIGN_OR_RETURN(const File anchor_file, directory.Open(anchor_name));
  ASSIGN_OR_RETURN(anchor_, Anchor::Read(anchor_file));
  header.properties = anchor_.properties;
  stem_ = GetStem(anchor_name);
  member_directory_ = directory.OpenSubdirectory(stem_);
  const FilesByLocation files = GroupByLocation(member_files);

  const absl::StatusOr<File> definitions = directory.Open(stem_ + ".def");
  if (definitions.ok()) {
    ReadGlobalDefinitions(*definitions, anchor_, header);
  } else if (files.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(stem_, ".def and the event files in ", stem_,
                     "/ are missing or inaccessible; copy the whole archive"));
  } else {
    ReportFileError(header.anomalies, Anomaly::kFileMissing,
                    definitions.status());
  }
  HandleUndefinedLocations(files);
  SelectLocations(files);

  const absl::StatusOr<File> markers = directory.Open(stem_ + ".marker");
  if (markers.ok()) {
    markers_ = ReadMarkers(*markers, anchor_, header);
  } else if (!absl::IsNotFound(markers.status())) {
    ReportFileError(header.anomalies, Anomaly::kFileMissing, markers.status());
  }
  header.part_bytes.push_back(0);
  header.has_part_per_location = true;
  return absl::OkStatus();
}

void Otf2Importer::HandleUndefinedLocations(const FilesByLocation& files) {
  Header& header = mutable_header();
  const bool has_lost_definitions = header.anomalies.has_data_loss();
  std::set<LocationId> undefined_ids;
  for (const auto& [id, location_files] : files) {
    if (location_files.has_events &&
        !header.definitions.Contains(Type::kLocation, id)) {
      undefined_ids.insert(id);
    }
  }
  for (const LocationId id : undefined_ids) {
    if (has_lost_definitions) {
      header.definitions.Add(
          kinds::kLocation,
          {id, kUndefined, 0, 0, kUndefined, kUndefined, kUndefined, 0});
    } else {
      ReportFileAnomaly(header.anomalies, Anomaly::kStrayFile,
                        absl::StrCat(stem_, "/", id, ".evt"),
                        "its location is not defined");
    }
  }
}

void Otf2Importer::SelectLocations(const FilesByLocation& files) {
  Header& header = mutable_header();
  absl::btree_map<LocationId, uint64_t> declared_event_counts;
  header.definitions.ForEach(kinds::kLocation, [&](RecordView location) {
    declared_event_counts[location[0]] =
        location[GetFieldIndex(kinds::kLocation, "declared_events")];
  });
  // Score-P always writes local definitions, and its events depend on them.
  expects_local_definitions_ = absl::StartsWith(anchor_.creator, "Score-P");
  for (const auto& [id, declared_count] : declared_event_counts) {
    const LocationFiles location_files =
        files.contains(id) ? files.at(id) : LocationFiles();
    // If the archive has no member files at all, every location is reported as
    // missing.
    const bool is_unused = declared_count == 0 && !location_files.has_events &&
                           !location_files.has_definitions;
    if (is_unused && !files.empty()) continue;
    expects_local_definitions_ |= location_files.has_definitions;
    locations_.push_back({id, location_files});
    header.part_bytes.push_back(location_files.event_bytes);
  }
  if (!expects_local_definitions_ && !locations_.empty()) {
    ReportFileAnomaly(header.anomalies, Anomaly::kNoLocalDefinitions,
                      stem_ + "/", "has no .def files");
  }
}

std::optional<File> Otf2Importer::OpenMember(LocationId id,
                                             absl::string_view extension,
                                             Anomalies& anomalies) const {
  const std::string name = absl::StrCat(id, ".", extension);
  if (member_directory_.ok()) {
    return GetFileOrReportMissing(member_directory_->Open(name), anomalies);
  }
  ReportFileError(anomalies, Anomaly::kFileMissing,
                  AddErrorContext(absl::StrCat(stem_, "/", name),
                                  member_directory_.status()));
  return std::nullopt;
}

LocalContext Otf2Importer::ReadLocalContext(LocationId id,
                                            PartSink& sink) const {
  if (!expects_local_definitions_) return {};
  const std::optional<File> file = OpenMember(id, "def", sink.anomalies());
  if (!file) return {};
  return ReadLocalDefinitions(*file, anchor_, id, sink);
}

void Otf2Importer::ReadPart(size_t part, PartSink& sink) const {
  if (part == locations_.size()) {
    CommitMarkers(markers_, sink);
    return;
  }
  const auto& [id, files] = locations_[part];
  if (const auto events = OpenMember(id, "evt", sink.anomalies())) {
    ReadEvents(*events, anchor_, id, ReadLocalContext(id, sink), sink);
  }
  if (!files.has_snapshots) return;
  if (const auto snapshots = OpenMember(id, "snap", sink.anomalies())) {
    ReadSnapshots(*snapshots, anchor_, id, sink);
  }
}

std::vector<std::string> FindAnchors(
    const ConfinedDirectory& /*directory*/,
    std::span<const ConfinedDirectory::Entry> entries) {
  return FilterByExtension(kExtension, entries);
}

bool IsMember(absl::string_view name) {
  return absl::EndsWith(name, ".evt") || absl::EndsWith(name, ".def");
}

void VisitMembers(const ConfinedDirectory& directory, const std::string& anchor,
                  MemberVisitor visit) {
  const std::string stem = GetStem(anchor);
  const std::array global_names = {anchor, stem + ".def", stem + ".marker"};
  visit(directory, global_names);
  const absl::StatusOr<ConfinedDirectory> member_directory =
      directory.OpenSubdirectory(stem);
  if (!member_directory.ok()) return;
  auto entries = member_directory->ListByInode();
  if (!entries.ok()) return;
  std::vector<std::string> names;
  for (ConfinedDirectory::Entry& entry : *entries) {
    if (ParseMember(entry.name)) names.push_back(std::move(entry.name));
  }
  visit(*member_directory, names);
}

}  // namespace

const Format kFormat = {
    .name = "otf2",
    .find_anchors = FindAnchors,
    .has_member_directory = true,
    .is_member = IsMember,
    .missing_anchor_message =
        "belongs to an OTF2 archive, but the anchor (NAME.otf2, beside "
        "NAME.def) is missing or was not specified; specify it, or restore it "
        "from a copy",
    .visit_members = VisitMembers,
    .open = OpenImporter<Otf2Importer>,
};

}  // namespace traceq::otf2
