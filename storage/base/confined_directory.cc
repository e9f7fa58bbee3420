#include "storage/base/confined_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <iterator>
#include <ranges>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq {
namespace {

namespace fs = std::filesystem;

// O_NONBLOCK prevents open() from blocking if the path is a FIFO.
constexpr int kReadFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

std::string GetProcFdPath(const File& file) {
  return absl::StrCat("/proc/self/fd/", file.descriptor());
}

// Lexically resolves "." and ".." components and removes a trailing slash.
fs::path NormalizePath(const fs::path& path) {
  const fs::path normalized = path.lexically_normal();
  return normalized.has_filename() ? normalized : normalized.parent_path();
}

// Returns the S_IFMT bits of the file mode, or 0 if fstat() fails.
mode_t GetFileType(const File& file) {
  struct stat file_stat = {};
  if (fstat(file.descriptor(), &file_stat) != 0) return 0;
  return file_stat.st_mode & S_IFMT;
}

// Opens the entry `name` of `directory` with O_PATH, without following a
// symlink. Returns -1, with errno set, on failure.
int OpenPathComponent(const File& directory, const fs::path& name) {
  constexpr int kFlags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
  // Only an open with O_DIRECTORY triggers an automount.
  const int descriptor =
      openat(directory.descriptor(), name.c_str(), kFlags | O_DIRECTORY);
  if (descriptor >= 0 || errno != ENOTDIR) return descriptor;
  return openat(directory.descriptor(), name.c_str(), kFlags);
}

// Returns the target of `symlink`, which was opened with O_PATH.
absl::StatusOr<fs::path> ReadSymlinkTarget(const File& symlink) {
  std::array<char, PATH_MAX> target = {};
  if (readlinkat(symlink.descriptor(), "", target.data(), target.size() - 1) <
      0) {
    return MakeErrnoStatus(symlink.name());
  }
  return fs::path(target.data());
}

ConfinedDirectory::EntryType GetEntryType(DIR* stream, const dirent& entry) {
  unsigned char type = entry.d_type;
  if (type == DT_UNKNOWN) {
    // Some file systems report the type only through stat().
    struct stat file_stat = {};
    if (fstatat(dirfd(stream), entry.d_name, &file_stat, AT_SYMLINK_NOFOLLOW) ==
        0) {
      type = IFTODT(file_stat.st_mode);
    }
  }
  if (type == DT_DIR) return ConfinedDirectory::EntryType::kDirectory;
  if (type == DT_LNK) return ConfinedDirectory::EntryType::kSymlink;
  return ConfinedDirectory::EntryType::kFile;
}

}  // namespace

bool IsBeneath(const fs::path& directory, const fs::path& path) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

absl::StatusOr<ConfinedDirectory> ConfinedDirectory::OpenRoot(
    const std::string& path) {
  File directory(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), path);
  if (directory.descriptor() < 0) return MakeErrnoStatus(path);
  ConfinedDirectory root;
  std::error_code error;
  root.real_path_ = fs::read_symlink(GetProcFdPath(directory), error);
  if (error) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, ": cannot resolve symbolic links through /proc/self/fd: ",
        error.message(), "; mount /proc"));
  }
  root.directory_ = std::make_shared<File>(std::move(directory));
  root.confinement_ = std::make_shared<Confinement>(
      root.directory_, root.real_path_, root.real_path_,
      /*resolves_external_links=*/true);
  return root;
}

ConfinedDirectory ConfinedDirectory::ConfineTo(
    const fs::path& real_path) const {
  ConfinedDirectory confined = *this;
  confined.confinement_ = std::make_shared<Confinement>(
      confinement_->root_directory, confinement_->root,
      NormalizePath(real_path));
  confined.is_within_boundary_ = IsBeneath(confined.boundary(), real_path_);
  return confined;
}

fs::path ConfinedDirectory::MakeRelative(const std::string& path) const {
  fs::path normalized = NormalizePath(path);
  if (normalized.is_absolute()) {
    normalized = normalized.lexically_relative(real_path_);
  }
  return normalized.empty() ? "." : normalized;
}

absl::Status ConfinedDirectory::DenyAccess(const std::string& name) const {
  confinement_->has_denied_access = true;
  const absl::string_view boundary_name =
      is_confined_to_root() ? "the daemon's root" : "the granted directory";
  return absl::PermissionDeniedError(
      absl::StrCat(name, ": resolves outside ", boundary_name,
                   "; move the files into that directory"));
}

absl::StatusOr<ConfinedDirectory::ResolvedPath>
ConfinedDirectory::OpenComponents(const fs::path& target,
                                  const std::string& name) const {
  ResolvedPath resolved = {confinement_->root_directory, confinement_->root};
  if (IsBeneath(real_path_, target)) resolved = {directory_, real_path_};

  const auto first_unopened =
      std::ranges::mismatch(resolved.real_path, target).in2;
  for (auto component = first_unopened; component != target.end();
       ++component) {
    const int descriptor = OpenPathComponent(*resolved.file, *component);
    if (descriptor < 0) return MakeErrnoStatus(name);
    resolved.file = std::make_shared<File>(descriptor, name);
    if (GetFileType(*resolved.file) != S_IFLNK) {
      resolved.real_path /= *component;
      continue;
    }

    if (!IsBeneath(boundary(), resolved.real_path)) return DenyAccess(name);
    ASSIGN_OR_RETURN(const fs::path link_target,
                     ReadSymlinkTarget(*resolved.file));
    fs::path expanded_path = resolved.real_path / link_target;
    for (const fs::path& remaining_component :
         std::ranges::subrange(std::next(component), target.end())) {
      expanded_path /= remaining_component;
    }
    return ResolvedPath{nullptr, NormalizePath(expanded_path)};
  }
  return resolved;
}

absl::StatusOr<ConfinedDirectory::ResolvedPath> ConfinedDirectory::ResolvePath(
    const std::string& path) const {
  constexpr int kMaxSymlinks = 40;
  const std::string name = GetDisplayPath(path);
  ResolvedPath resolved = {nullptr, NormalizePath(real_path_ / path)};
  for (int link_count = 0; resolved.file == nullptr; ++link_count) {
    if (link_count > kMaxSymlinks) {
      return absl::FailedPreconditionError(
          absl::StrCat(name, ": more than ", kMaxSymlinks,
                       " levels of symbolic links; check them for a cycle"));
    }
    if (link_count > 0 && confinement_->resolves_external_links &&
        !IsBeneath(boundary(), resolved.real_path)) {
      // An error gives an empty path, which is denied below.
      std::error_code ignored_error;
      resolved.real_path = NormalizePath(
          fs::weakly_canonical(resolved.real_path, ignored_error));
    }
    if (!IsBeneath(boundary(), resolved.real_path)) return DenyAccess(name);
    ASSIGN_OR_RETURN(resolved, OpenComponents(resolved.real_path, name));
  }
  return resolved;
}

absl::StatusOr<ConfinedDirectory> ConfinedDirectory::OpenSubdirectory(
    const std::string& path) const {
  ASSIGN_OR_RETURN(ResolvedPath resolved, ResolvePath(path));
  if (GetFileType(*resolved.file) != S_IFDIR) {
    return absl::FailedPreconditionError(
        absl::StrCat(GetDisplayPath(path), ": not a directory"));
  }
  ConfinedDirectory subdirectory = *this;
  subdirectory.real_path_ = std::move(resolved.real_path);
  subdirectory.display_path_ = NormalizePath(display_path_ / path);
  if (subdirectory.display_path_ == ".") subdirectory.display_path_.clear();
  subdirectory.directory_ = std::move(resolved.file);
  subdirectory.is_within_boundary_ = true;
  return subdirectory;
}

absl::StatusOr<File> ConfinedDirectory::Open(const std::string& name) const {
  if (!is_within_boundary_ || absl::StrContains(name, '/')) {
    return DenyAccess(GetDisplayPath(name));
  }
  int descriptor =
      openat(directory_->descriptor(), name.c_str(), kReadFlags | O_NOFOLLOW);
  if (descriptor < 0 && errno == ELOOP) {
    ASSIGN_OR_RETURN(const ResolvedPath target, ResolvePath(name));
    descriptor = open(GetProcFdPath(*target.file).c_str(), kReadFlags);
  }
  if (descriptor < 0) return MakeErrnoStatus(GetDisplayPath(name));
  File file(descriptor, GetDisplayPath(name));
  if (GetFileType(file) != S_IFREG) {
    return absl::FailedPreconditionError(
        absl::StrCat(file.name(), ": not a regular file"));
  }
  return file;
}

absl::StatusOr<std::vector<ConfinedDirectory::Entry>>
ConfinedDirectory::ListUnsorted() const {
  if (!is_within_boundary_) return DenyAccess(GetDisplayPath("."));
  DIR* stream = opendir(GetProcFdPath(*directory_).c_str());
  if (stream == nullptr) return MakeErrnoStatus(GetDisplayPath("."));
  const absl::Cleanup close_stream = [stream] { closedir(stream); };
  std::vector<Entry> entries;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): `stream` is local to this call.
  while (const dirent* entry = readdir(stream)) {
    const absl::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    entries.push_back(
        {std::string(name), GetEntryType(stream, *entry), entry->d_ino});
  }
  return entries;
}

absl::StatusOr<std::vector<ConfinedDirectory::Entry>> ConfinedDirectory::List()
    const {
  ASSIGN_OR_RETURN(std::vector<Entry> entries, ListUnsorted());
  std::ranges::sort(entries, {}, &Entry::name);
  return entries;
}

absl::StatusOr<std::vector<ConfinedDirectory::Entry>>
ConfinedDirectory::ListByInode() const {
  ASSIGN_OR_RETURN(std::vector<Entry> entries, ListUnsorted());
  std::ranges::sort(entries, {}, &Entry::inode);
  return entries;
}

FileVersion ConfinedDirectory::GetFileVersion(const std::string& name) const {
  struct stat file_stat = {};
  if (fstatat(directory_->descriptor(), name.c_str(), &file_stat,
              AT_SYMLINK_NOFOLLOW) != 0) {
    return {};
  }
  if (!S_ISLNK(file_stat.st_mode)) return FileVersion::FromStat(file_stat);
  const absl::StatusOr<ResolvedPath> target = ResolvePath(name);
  if (!target.ok()) return {.modification_time = absl::FromUnixSeconds(-1)};
  return FileVersion::FromDescriptor(target->file->descriptor());
}

ConfinedDirectory ConfinedDirectory::CopyWithoutDisplayPath() const {
  ConfinedDirectory copy = *this;
  copy.display_path_.clear();
  return copy;
}

std::string ConfinedDirectory::GetDisplayPath(absl::string_view name) const {
  return display_path_ / std::string(name);
}

}  // namespace traceq
