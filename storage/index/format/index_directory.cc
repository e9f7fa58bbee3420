#include "storage/index/format/index_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <format>
#include <map>
#include <ranges>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "storage/base/file.h"

namespace traceq {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHashDigits = 32;
constexpr absl::Duration kMaxTemporaryFileAge = absl::Hours(24);
constexpr std::string_view kExtension = ".tqi";
constexpr std::string_view kTemporaryInfix = ".tmp.";

struct IndexFileName {
  std::string GetPath() const { return index_path + suffix; }
  bool is_temporary() const { return suffix.starts_with(kTemporaryInfix); }
  bool is_shard() const { return !suffix.empty() && !is_temporary(); }

  std::string index_path;  // The path of the index that the file belongs to.
  std::string suffix;      // The part of the file's path after `index_path`.
};

std::vector<IndexFileName> ListIndexFiles(const fs::path& directory) {
  std::vector<IndexFileName> files;
  std::error_code ignored_error;
  for (fs::directory_iterator it(directory, ignored_error);
       it != fs::directory_iterator(); it.increment(ignored_error)) {
    const std::string name = it->path().filename();
    if (name.find_first_not_of("0123456789abcdef") != kHashDigits ||
        !name.substr(kHashDigits).starts_with(kExtension)) {
      continue;
    }
    const size_t end = kHashDigits + kExtension.size();
    files.push_back({absl::StrCat(directory.string(), "/", name.substr(0, end)),
                     name.substr(end)});
  }
  return files;
}

// Unlike a test with kill(pid, 0), this also returns true for a zombie process.
bool HasProcessExited(pid_t pid) {
  return access(absl::StrCat("/proc/", pid, "/exe").c_str(), F_OK) != 0 &&
         errno == ENOENT;
}

// Returns ".tmp.HOST.". A temporary file's name ends in this and the writer's
// pid.
std::string GetTemporarySuffixPrefix() {
  utsname system_info = {};
  uname(&system_info);
  return std::format("{}{}.", kTemporaryInfix, &system_info.nodename[0]);
}

// Returns whether a process on this host wrote the temporary `file` and exited.
bool HasWriterExited(const IndexFileName& file) {
  const std::string prefix = GetTemporarySuffixPrefix();
  pid_t writer_pid = 0;
  return file.suffix.starts_with(prefix) &&
         absl::SimpleAtoi(file.suffix.substr(prefix.size()), &writer_pid) &&
         HasProcessExited(writer_pid);
}

}  // namespace

std::string GetIndexPath(const std::string& directory, const std::string& key) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return std::format("{}/{:016x}{:016x}{}", directory, hash.high64, hash.low64,
                     kExtension);
}

std::string GetShardPath(const std::string& path, uint64_t fingerprint,
                         Shard shard) {
  if (shard.count == 0) return path;
  return std::format("{}.{:016x}.{}-of-{}", path, fingerprint, shard.index,
                     shard.count);
}

std::string GetTemporaryPath(const std::string& path) {
  return absl::StrCat(path, GetTemporarySuffixPrefix(), getpid());
}

void RemoveOtherShards(const std::string& path, uint64_t fingerprint,
                       uint64_t shard_count) {
  const std::string index_name = fs::path(path).filename();
  const std::string kept_prefix = std::format(".{:016x}.", fingerprint);
  const std::string kept_suffix = std::format("-of-{}", shard_count);
  for (const IndexFileName& file :
       ListIndexFiles(fs::path(path).parent_path())) {
    if (!file.is_shard() || !file.index_path.ends_with(index_name)) continue;
    const bool should_keep = file.suffix.starts_with(kept_prefix) &&
                             file.suffix.ends_with(kept_suffix);
    if (!should_keep) unlink(file.GetPath().c_str());
  }
}

void RemoveStaleTemporaryFiles(const std::string& directory,
                               const Clock& clock) {
  for (const IndexFileName& file : ListIndexFiles(directory)) {
    if (!file.is_temporary()) continue;
    const std::string path = file.GetPath();
    struct stat file_stat = {};
    if (lstat(path.c_str(), &file_stat) != 0) continue;
    const absl::Duration age =
        clock.GetWallTime() - absl::TimeFromTimespec(file_stat.st_mtim);
    if (age > kMaxTemporaryFileAge || HasWriterExited(file)) {
      unlink(path.c_str());
    }
  }
}

std::vector<StoredIndex> ListIndexes(const std::string& directory) {
  std::map<std::string, StoredIndex> indexes_by_path;
  for (const IndexFileName& file : ListIndexFiles(directory)) {
    if (file.is_temporary()) continue;
    struct stat file_stat = {};
    if (lstat(file.GetPath().c_str(), &file_stat) != 0) continue;
    StoredIndex& index = indexes_by_path[file.index_path];
    index.path = file.index_path;
    index.size_bytes += file_stat.st_size;
    index.last_use_time = std::max(index.last_use_time,
                                   absl::TimeFromTimespec(file_stat.st_mtim));
  }
  auto indexes =
      std::ranges::to<std::vector>(std::views::values(indexes_by_path));
  std::ranges::stable_sort(indexes, std::less(), &StoredIndex::last_use_time);
  return indexes;
}

void SetLastUseTime(const std::string& path, absl::Time time) {
  const std::array times = {absl::ToTimespec(time), absl::ToTimespec(time)};
  utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool RemoveIndexUnlessOpen(const std::string& path) {
  const File file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK), path);
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    return false;
  }
  if (unlink(path.c_str()) != 0 && errno != ENOENT) return false;
  RemoveOtherShards(path);
  return true;
}

}  // namespace traceq
