#include "storage/import/otf/otf_format.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "storage/base/mutex.h"
#include "storage/import/file_anomalies.h"
#include "storage/import/otf/archive_files.h"
#include "storage/import/otf/definition_reader.h"
#include "storage/import/otf/stream_reader.h"

namespace traceq::otf {
namespace {

constexpr absl::string_view kExtension = ".otf";
// The files that Open() reads, and those that ReadPart() reads.
constexpr std::array kHeaderFileTypes = {FileType::kDefinitions,
                                         FileType::kMarkers};
constexpr std::array kRecordFileTypes = {
    FileType::kEvents, FileType::kSnapshots, FileType::kStatistics};

// Each stream is one part, and an additional last part has the markers.
class OtfImporter final : public Importer {
 public:
  absl::Status Open(const ArchiveDescriptor& descriptor);
  void ReadPart(size_t part, PartSink& sink) const override;

 private:
  struct StreamFiles {
    uint64_t id;
    std::set<FileType> file_types;  // The files that exist or should exist.
  };

  // Sets streams_ from the directory's entries and the master file.
  absl::Status ListStreams();
  void ReadDefinitions();
  uint64_t GetRecordFileBytes(const StreamFiles& stream) const;
  // Reports the streams that have records but are not in the master file. They
  // are imported if the master file is truncated.
  void HandleUnlistedStreams(const std::string& anchor);
  // Returns nullopt if `stream` has no file of `type`, or it cannot be opened.
  std::optional<File> OpenMember(const StreamFiles& stream, FileType type,
                                 Anomalies& anomalies) const;
  // Returns whether `process` belongs to `stream`. A process that the master
  // file does not list is assigned to the first stream that claims it.
  bool ClaimProcess(uint64_t stream, LocationId process) const;

  ConfinedDirectory directory_;
  std::string stem_;
  StreamMap stream_processes_;
  std::vector<StreamFiles> streams_;
  DefinitionLookup lookup_;
  std::map<LocationId, RecordBatch> markers_;
  mutable Mutex mutex_;
  mutable absl::flat_hash_map<LocationId, uint64_t> stream_by_process_
      ABSL_GUARDED_BY(mutex_);
};

absl::Status OtfImporter::Open(const ArchiveDescriptor& descriptor) {
  directory_ = descriptor.directory;
  stem_ = std::string(absl::StripSuffix(descriptor.anchor, kExtension));
  ASSIGN_OR_RETURN(const File master, directory_.Open(descriptor.anchor));
  ASSIGN_OR_RETURN(stream_processes_, ReadMasterFile(master));
  for (const auto& [stream, processes] : stream_processes_) {
    for (const LocationId process : processes) ClaimProcess(stream, process);
  }
  RETURN_IF_ERROR(ListStreams());
  ReadDefinitions();
  std::vector<uint64_t>& part_bytes = mutable_header().part_bytes;
  for (const StreamFiles& stream : streams_) {
    part_bytes.push_back(GetRecordFileBytes(stream));
  }
  part_bytes.push_back(0);  // The markers.
  HandleUnlistedStreams(descriptor.anchor);
  return absl::OkStatus();
}

absl::Status OtfImporter::ListStreams() {
  ASSIGN_OR_RETURN(const std::vector<ConfinedDirectory::Entry> entries,
                   directory_.List());
  std::map<uint64_t, std::set<FileType>> file_types_by_stream;
  bool has_definitions = false;
  for (const ConfinedDirectory::Entry& entry : entries) {
    const auto name = StreamFileName::Parse(entry.name);
    if (!name || name->stem != stem_) continue;
    file_types_by_stream[name->stream].insert(name->type);
    if (name->type == FileType::kDefinitions) has_definitions = true;
  }
  if (file_types_by_stream.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        stem_,
        ".0.def and the streams' files are missing; copy the whole archive"));
  }
  // Adds the files that must exist, so that their absence is reported.
  std::set<FileType>& global_file_types = file_types_by_stream[0];
  if (!has_definitions) global_file_types.insert(FileType::kDefinitions);
  for (const auto& [stream, processes] : stream_processes_) {
    file_types_by_stream[stream].insert(FileType::kEvents);
  }
  for (auto& [stream, file_types] : file_types_by_stream) {
    streams_.push_back({stream, std::move(file_types)});
  }
  return absl::OkStatus();
}

void OtfImporter::ReadDefinitions() {
  Header& header = mutable_header();
  DefinitionReader reader(header);
  for (const StreamFiles& stream : streams_) {
    for (const FileType type : kHeaderFileTypes) {
      const std::optional<File> file =
          OpenMember(stream, type, header.anomalies);
      if (file) reader.Read(*file, type, stream.id);
    }
  }
  lookup_ = reader.TranslateDefinitions(stream_processes_);
  markers_ = reader.TakeMarkers();
}

uint64_t OtfImporter::GetRecordFileBytes(const StreamFiles& stream) const {
  Anomalies ignored_anomalies;  // ReadPart() reports the missing files.
  uint64_t bytes = 0;
  for (const FileType type : kRecordFileTypes) {
    const std::optional<File> file =
        OpenMember(stream, type, ignored_anomalies);
    if (file) bytes += file->GetSize();
  }
  return bytes;
}

void OtfImporter::HandleUnlistedStreams(const std::string& anchor) {
  // A master file has no end marker. If a defined process has no stream, the
  // master file is truncated; otherwise an unlisted stream is a stale file from
  // an earlier run with the same name.
  const MutexLock lock(mutex_);
  bool is_truncated = false;
  for (const auto& [process, rank] : lookup_.world_rank) {
    if (!stream_by_process_.contains(process)) is_truncated = true;
  }
  Header& header = mutable_header();
  for (size_t i = 0; i < streams_.size(); ++i) {
    const uint64_t stream = streams_[i].id;
    if (stream_processes_.contains(stream) || header.part_bytes[i] == 0) {
      continue;
    }
    ReportFileAnomaly(header.anomalies,
                      is_truncated ? Anomaly::kFileCut : Anomaly::kStrayFile,
                      anchor,
                      absl::StrCat("does not list stream ", absl::Hex(stream)));
    if (is_truncated) stream_processes_.try_emplace(stream);
  }
}

std::optional<File> OtfImporter::OpenMember(const StreamFiles& stream,
                                            FileType type,
                                            Anomalies& anomalies) const {
  if (!stream.file_types.contains(type)) return std::nullopt;
  const std::string name = StreamFileName{stem_, stream.id, type}.ToString();
  return GetFileOrReportMissing(OpenPlainOrCompressed(directory_, name),
                                anomalies);
}

bool OtfImporter::ClaimProcess(uint64_t stream, LocationId process) const {
  const MutexLock lock(mutex_);
  const auto [entry, is_new] = stream_by_process_.try_emplace(process, stream);
  return entry->second == stream;
}

void OtfImporter::ReadPart(size_t part, PartSink& sink) const {
  if (part == streams_.size()) {
    CommitMarkers(markers_, sink);
    return;
  }
  const StreamFiles& stream = streams_[part];
  const auto master_entry = stream_processes_.find(stream.id);
  if (master_entry == stream_processes_.end()) return;
  const std::vector<LocationId>& processes = master_entry->second;
  const LocationId default_process =
      processes.size() == 1 ? processes.front() : kUndefined;
  const auto claim_process = [&](LocationId process) {
    return ClaimProcess(stream.id, process);
  };
  StreamReader reader(lookup_, claim_process, default_process, sink);
  for (const FileType type : kRecordFileTypes) {
    const std::optional<File> file = OpenMember(stream, type, sink.anomalies());
    if (file) reader.Read(*file, type);
  }
  reader.Finish();
}

std::vector<std::string> FindAnchors(
    const ConfinedDirectory& /*directory*/,
    std::span<const ConfinedDirectory::Entry> entries) {
  return FilterByExtension(kExtension, entries);
}

// Rejects OpenType fonts, which have the same extension.
bool IsValidAnchor(const ConfinedDirectory& directory,
                   const std::string& anchor) {
  const absl::StatusOr<File> file = directory.Open(anchor);
  // Opening the archive reports the error.
  if (!file.ok()) return true;
  const std::string magic = file->ReadPrefix(4).value_or("");
  return magic != "OTTO" && magic != std::string("\0\1\0\0", 4);
}

bool IsMember(absl::string_view name) {
  return StreamFileName::Parse(name).has_value();
}

void VisitMembers(const ConfinedDirectory& directory, const std::string& anchor,
                  MemberVisitor visit) {
  std::vector<std::string> names = {anchor};
  for (const ConfinedDirectory::Entry& entry :
       ListEntriesIfReadable(directory)) {
    const auto name = StreamFileName::Parse(entry.name);
    if (name && name->stem == absl::StripSuffix(anchor, kExtension)) {
      names.push_back(entry.name);
    }
  }
  visit(directory, names);
}

}  // namespace

const Format kFormat = {
    .name = "otf",
    .find_anchors = FindAnchors,
    .is_valid_anchor = IsValidAnchor,
    .is_member = IsMember,
    .missing_anchor_message =
        "belongs to an OTF archive, but the master file (NAME.otf) is missing "
        "or was not specified; specify it, or restore it from a copy",
    .visit_members = VisitMembers,
    .open = OpenImporter<OtfImporter>,
};

}  // namespace traceq::otf
