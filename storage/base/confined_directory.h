#ifndef STORAGE_BASE_CONFINED_DIRECTORY_H_
#define STORAGE_BASE_CONFINED_DIRECTORY_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/base/file.h"
#include "storage/base/file_version.h"

namespace traceq {

// Returns whether `path` equals `directory` or is below it. The comparison is
// lexical.
bool IsBeneath(const std::filesystem::path& directory,
               const std::filesystem::path& path);

// A directory below a root, and the only interface through which archives are
// opened. Access is read-only and confined to a boundary, which is the root or
// one of its subdirectories. The kernel never follows a symlink: each path
// component is opened relative to the previous one, and each symlink is read
// and checked against the boundary. Swapping a symlink concurrently therefore
// cannot escape, and no file outside the boundary is opened. Thread-safe.
class ConfinedDirectory {
 public:
  enum class EntryType { kFile, kDirectory, kSymlink };
  struct Entry {
    std::string name;
    EntryType type;
    uint64_t inode = 0;
  };

  // Opens `path` as the root and boundary. A symlink target may reach the root
  // through symlinks outside it, such as /scratch -> /lustre/scratch.
  static absl::StatusOr<ConfinedDirectory> OpenRoot(const std::string& path);

  // Returns a copy with the boundary `real_path`, which must be inside the
  // current boundary and contain no symlinks.
  ConfinedDirectory ConfineTo(const std::filesystem::path& real_path) const;
  const std::filesystem::path& boundary() const {
    return confinement_->boundary;
  }
  bool is_confined_to_root() const {
    return confinement_->resolves_external_links;
  }
  // Whether a path has resolved outside the boundary, in any ConfinedDirectory
  // that shares this confinement.
  bool has_denied_access() const { return confinement_->has_denied_access; }

  // Normalizes the user-supplied `path` and makes it relative to this
  // directory.
  std::filesystem::path MakeRelative(const std::string& path) const;

  // Returns FAILED_PRECONDITION if `path` exists but is not a directory.
  absl::StatusOr<ConfinedDirectory> OpenSubdirectory(
      const std::string& path) const;
  // Opens a regular file for reading. `name` must not contain a slash.
  absl::StatusOr<File> Open(const std::string& name) const;
  // Returns the entries sorted by name.
  absl::StatusOr<std::vector<Entry>> List() const;
  // Returns the entries sorted by inode, the fastest order in which to stat
  // them.
  absl::StatusOr<std::vector<Entry>> ListByInode() const;
  // Returns the version of the file `name`, following symlinks within the
  // boundary. A symlink that cannot be followed has a constant version, which
  // differs from that of a missing file.
  FileVersion GetFileVersion(const std::string& name) const;

  // Returns a copy whose display paths are relative to this directory.
  ConfinedDirectory CopyWithoutDisplayPath() const;
  // Returns the path that error messages use for the entry `name`.
  std::string GetDisplayPath(absl::string_view name) const;
  // The absolute path, with symlinks resolved.
  const std::filesystem::path& real_path() const { return real_path_; }

 private:
  struct Confinement {
    std::shared_ptr<const File> root_directory;
    std::filesystem::path root;
    std::filesystem::path boundary;
    bool resolves_external_links = false;
    mutable std::atomic<bool> has_denied_access = false;
  };
  struct ResolvedPath {
    std::shared_ptr<const File> file;  // An O_PATH descriptor.
    std::filesystem::path real_path;
  };

  absl::StatusOr<std::vector<Entry>> ListUnsorted() const;
  // Opens `path`, following symlinks only within the boundary.
  absl::StatusOr<ResolvedPath> ResolvePath(const std::string& path) const;
  // Opens the components of `target` one by one. Stops at the first symlink,
  // and then returns a null `file` and `target` with that symlink expanded.
  // `name` is used in error messages.
  absl::StatusOr<ResolvedPath> OpenComponents(
      const std::filesystem::path& target, const std::string& name) const;
  // Sets `has_denied_access` and returns PERMISSION_DENIED for `name`.
  absl::Status DenyAccess(const std::string& name) const;

  std::shared_ptr<const Confinement> confinement_;
  std::filesystem::path real_path_;
  std::filesystem::path display_path_;
  std::shared_ptr<const File> directory_;
  bool is_within_boundary_ = true;
};

}  // namespace traceq

#endif  // STORAGE_BASE_CONFINED_DIRECTORY_H_
