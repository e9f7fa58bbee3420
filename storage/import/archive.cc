#include "storage/import/archive.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/base/error.h"
#include "storage/base/file_version.h"
#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"
#include "storage/import/clog2/clog2_format.h"
#include "storage/import/csv/csv_format.h"
#include "storage/import/otf/otf_format.h"
#include "storage/import/otf2/otf2_format.h"

namespace traceq {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFormats = {&otf::kFormat, &otf2::kFormat, &clog2::kFormat,
                                 &csv::kFormat};

// Removes the CSV logs from `archives` if it also contains a trace, so that a
// log next to a trace does not make their directory ambiguous.
void PreferTraces(std::vector<Archive>& archives) {
  const auto is_csv_log = [](const Archive& archive) {
    return archive.format() == csv::kFormat.name;
  };
  if (!std::ranges::all_of(archives, is_csv_log)) {
    std::erase_if(archives, is_csv_log);
  }
}

// Stored in indexes, so a change to this function makes every index stale. It
// omits the inode, which some network file systems do not keep stable.
uint64_t HashMemberFile(const std::string& name, const FileVersion& version) {
  const timespec modification_time =
      absl::ToTimespec(version.modification_time);
  const timespec change_time = absl::ToTimespec(version.change_time);
  const std::array<int64_t, 5> fields = {
      static_cast<int64_t>(version.size_bytes), modification_time.tv_sec,
      modification_time.tv_nsec, change_time.tv_sec, change_time.tv_nsec};
  return XXH3_64bits_withSeed(fields.data(), sizeof(fields),
                              XXH3_64bits(name.data(), name.size()));
}

// The size of each of a directory's files, and the sum of their hashes, which
// is independent of their order.
struct MemberFileStats {
  std::vector<MemberFile> files;
  uint64_t hash_sum = 0;
};

MemberFileStats StatMemberFiles(const ConfinedDirectory& directory,
                                std::span<const std::string> names) {
  constexpr size_t kFilesPerTask = 4096;
  std::vector<MemberFile> files(names.size());
  std::atomic<uint64_t> hash_sum = 0;
  ParallelFor(names.size() / kFilesPerTask + 1, [&](size_t task_index) {
    const size_t begin = task_index * kFilesPerTask;
    const size_t end = std::min(names.size(), begin + kFilesPerTask);
    for (size_t i = begin; i < end; ++i) {
      const FileVersion version = directory.GetFileVersion(names[i]);
      hash_sum += HashMemberFile(names[i], version);
      files[i] = {names[i], version.size_bytes};
    }
  });
  return {std::move(files), hash_sum};
}

absl::Status MakeAmbiguousPathError(const std::string& path,
                                    std::span<const Archive> archives) {
  constexpr size_t kMaxListedArchives = 10;
  std::vector<std::string> names;
  for (const Archive& archive :
       archives | std::views::take(kMaxListedArchives)) {
    names.push_back(archive.name());
  }
  if (archives.size() > kMaxListedArchives) names.emplace_back("...");
  return absl::FailedPreconditionError(absl::StrCat(
      path, ": contains ", archives.size(),
      " archives; specify one of them: ", absl::StrJoin(names, ", ")));
}

// `entries` are the files that `path` names or contains.
absl::Status MakeNoArchiveError(
    const std::string& path,
    std::span<const ConfinedDirectory::Entry> entries) {
  for (const ConfinedDirectory::Entry& entry : entries) {
    for (const Format* format : kFormats) {
      if (format->is_member != nullptr && format->is_member(entry.name)) {
        return absl::FailedPreconditionError(absl::StrCat(
            path, ": ", entry.name, " ", format->missing_anchor_message));
      }
    }
  }
  const absl::string_view cause =
      entries.empty() ? "no such trace" : "not a trace archive";
  return AttachDetails(
      absl::NotFoundError(absl::StrCat(path, ": ", cause)),
      {.reason = error_reasons::kUnknownName, .field = "trace", .value = path});
}

}  // namespace

std::vector<Archive::Candidate> Archive::ListCandidates(
    const ConfinedDirectory& directory,
    std::span<const ConfinedDirectory::Entry> entries) {
  std::vector<Candidate> candidates;
  absl::flat_hash_set<std::string> member_directories;
  for (const Format* format : kFormats) {
    for (std::string& anchor : format->find_anchors(directory, entries)) {
      if (format->has_member_directory) {
        member_directories.insert(fs::path(anchor).stem().string());
      }
      candidates.push_back({std::move(anchor), format});
    }
  }
  for (const auto& [name, type, inode] : entries) {
    if (type == ConfinedDirectory::EntryType::kDirectory &&
        !member_directories.contains(name)) {
      candidates.push_back({name, nullptr});
    }
  }
  std::ranges::sort(candidates, {}, &Candidate::name);
  return candidates;
}

std::optional<Archive> Archive::ValidateCandidate(
    const ConfinedDirectory& directory, const Candidate& candidate) {
  if (candidate.format == nullptr) return std::nullopt;
  const auto is_valid_anchor = candidate.format->is_valid_anchor;
  if (is_valid_anchor != nullptr &&
      !is_valid_anchor(directory, candidate.name)) {
    return std::nullopt;
  }
  return Archive(*candidate.format, directory, candidate.name);
}

std::vector<Archive> Archive::FindArchives(
    const ConfinedDirectory& directory,
    std::span<const ConfinedDirectory::Entry> entries) {
  std::vector<Archive> archives;
  for (const Candidate& candidate : ListCandidates(directory, entries)) {
    std::optional<Archive> archive = ValidateCandidate(directory, candidate);
    if (archive) archives.push_back(*std::move(archive));
  }
  PreferTraces(archives);
  return archives;
}

std::vector<Archive> Archive::FindArchivesByName(
    const ConfinedDirectory& directory,
    std::span<const ConfinedDirectory::Entry> entries,
    const std::string& name) {
  std::vector<Archive> archives;
  for (const Candidate& candidate : ListCandidates(directory, entries)) {
    if (candidate.name != name && fs::path(candidate.name).stem() != name) {
      continue;
    }
    std::optional<Archive> archive = ValidateCandidate(directory, candidate);
    if (archive) archives.push_back(*std::move(archive));
  }
  PreferTraces(archives);
  return archives;
}

absl::StatusOr<Archive> Archive::Find(const ConfinedDirectory& root,
                                      const std::string& path) {
  if (path.empty()) {
    return AttachDetails(
        absl::InvalidArgumentError(
            "trace is empty; specify a path under the daemon's root"),
        {.reason = error_reasons::kMissingValue, .field = "trace"});
  }
  if (absl::StrContains(path, '\0')) {
    return MakeInvalidValueError("trace", "must not contain a NUL byte",
                                 absl::CHexEscape(path));
  }
  const fs::path normalized_path = root.MakeRelative(path);
  std::vector<ConfinedDirectory::Entry> entries;
  std::vector<Archive> archives;
  const absl::StatusOr<ConfinedDirectory> directory =
      root.OpenSubdirectory(normalized_path);
  if (absl::IsPermissionDenied(directory.status())) return directory.status();
  if (directory.ok()) {
    ASSIGN_OR_RETURN(entries, directory->List());
    archives = FindArchives(*directory, entries);
  }
  // Otherwise `path` may name an anchor, with or without its extension. For
  // OTF2, the name without the extension is also the member directory.
  const absl::StatusOr<ConfinedDirectory> parent =
      root.OpenSubdirectory(root.MakeRelative(normalized_path.parent_path()));
  if (archives.empty() && parent.ok()) {
    const std::string name = normalized_path.filename();
    if (parent->Open(name).ok()) {
      // Naming a file must not require permission to list its directory.
      entries = {{name, ConfinedDirectory::EntryType::kFile}};
      archives = FindArchivesByName(*parent, entries, name);
    } else {
      archives =
          FindArchivesByName(*parent, ListEntriesIfReadable(*parent), name);
    }
  }
  if (archives.empty()) return MakeNoArchiveError(path, entries);
  if (archives.size() > 1) return MakeAmbiguousPathError(path, archives);
  archives.front().CaptureVersion();
  return std::move(archives.front());
}

void Archive::CaptureVersion() {
  const ConfinedDirectory original_directory = directory_;
  directory_ = directory_.ConfineTo(directory_.real_path());
  version_ = ComputeVersion();
  has_external_links_ = directory_.has_denied_access();
  if (!has_external_links_) return;
  directory_ = original_directory;
  version_ = ComputeVersion();
}

std::string Archive::BuildKey(bool has_external_links) const {
  if (!has_external_links) return real_path();
  std::string key = real_path() + '\0';
  if (!directory_.is_confined_to_root()) key += directory_.boundary().string();
  return key;
}

Archive::Version Archive::ComputeVersion() const {
  Version version;
  const auto add_files = [&](const ConfinedDirectory& directory,
                             std::span<const std::string> names) {
    MemberFileStats stats = StatMemberFiles(directory, names);
    version.fingerprint += stats.hash_sum;
    for (const MemberFile& file : stats.files) version.bytes += file.bytes;
    const bool is_member_directory = &directory != &directory_;
    if (is_member_directory) version.member_files = std::move(stats.files);
  };
  format_->visit_members(directory_, anchor_, add_files);
  return version;
}

absl::StatusOr<std::unique_ptr<Importer>> Archive::Open() const {
  auto importer = format_->open(
      {directory_.CopyWithoutDisplayPath(), anchor_, version_.member_files});
  if (!importer.ok()) return AddErrorContext(name(), importer.status());
  return importer;
}

}  // namespace traceq
