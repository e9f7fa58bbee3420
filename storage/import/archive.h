// Finds archives of any supported format under a root directory.

#ifndef STORAGE_IMPORT_ARCHIVE_H_
#define STORAGE_IMPORT_ARCHIVE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/base/confined_directory.h"
#include "storage/import/importer.h"

namespace traceq {

// An archive on disk, identified by its format, directory and anchor name.
class Archive {
 public:
  // A directory entry that may be an archive or may contain archives.
  struct Candidate {
    std::string name;
    const Format* format;  // Null for a subdirectory.
  };

  // Resolves `path`, which is relative to `root`, to exactly one archive.
  // `path` names an anchor, with or without its extension, or a directory that
  // contains one archive. Stats every file of the archive to compute its
  // fingerprint.
  static absl::StatusOr<Archive> Find(const ConfinedDirectory& root,
                                      const std::string& path);

  // Returns, sorted by name, the `entries` that are named like anchors and the
  // subdirectories that are not part of an archive.
  static std::vector<Candidate> ListCandidates(
      const ConfinedDirectory& directory,
      std::span<const ConfinedDirectory::Entry> entries);
  // Returns nullopt if `candidate` is not an archive. The returned archive has
  // no fingerprint.
  static std::optional<Archive> ValidateCandidate(
      const ConfinedDirectory& directory, const Candidate& candidate);

  // The anchor's path relative to the root.
  std::string name() const { return directory_.GetDisplayPath(anchor_); }
  absl::string_view format() const { return format_->name; }
  std::string real_path() const { return directory_.real_path() / anchor_; }

  // Archives with equal keys have the same contents for every caller that may
  // read them. The key does not depend on how the archive was named, unless
  // symbolic links point outside its directory: then its contents depend on the
  // confinement limit within which links are resolved, and the key includes
  // that limit.
  std::string GetKey() const { return BuildKey(has_external_links_); }
  std::string BuildKey(bool has_external_links) const;

  // Changes when any file of the archive changes.
  uint64_t fingerprint() const { return version_.fingerprint; }
  uint64_t bytes() const { return version_.bytes; }
  bool HasChanged() const {
    return ComputeVersion().fingerprint != fingerprint();
  }

  absl::StatusOr<std::unique_ptr<Importer>> Open() const;

 private:
  struct Version {
    uint64_t fingerprint = 0;
    uint64_t bytes = 0;
    std::vector<MemberFile> member_files;
  };

  Archive(const Format& format, ConfinedDirectory directory, std::string anchor)
      : format_(&format),
        directory_(std::move(directory)),
        anchor_(std::move(anchor)) {}

  static std::vector<Archive> FindArchives(
      const ConfinedDirectory& directory,
      std::span<const ConfinedDirectory::Entry> entries);
  // Returns the archives in `directory` whose anchor is `name`, with or without
  // its extension, among `entries`.
  static std::vector<Archive> FindArchivesByName(
      const ConfinedDirectory& directory,
      std::span<const ConfinedDirectory::Entry> entries,
      const std::string& name);
  Version ComputeVersion() const;
  // Computes version_, and confines directory_ to the archive's own directory
  // unless one of its files links outside it.
  void CaptureVersion();

  const Format* format_;
  ConfinedDirectory directory_;
  std::string anchor_;
  Version version_;
  bool has_external_links_ = false;
};

}  // namespace traceq

#endif  // STORAGE_IMPORT_ARCHIVE_H_
