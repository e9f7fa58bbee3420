#ifndef STORAGE_BASE_FILE_VERSION_H_
#define STORAGE_BASE_FILE_VERSION_H_

#include <sys/stat.h>

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace traceq {

// The stat() fields that change when a file is written, replaced or removed, or
// when a directory gains or loses an entry. Two writes within the granularity
// of the file system's timestamps may have the same version. The default value
// is the version of a file that does not exist.
struct FileVersion {
  static FileVersion FromStat(const struct stat& file_stat);
  // Follows symlinks. Returns the default value if stat() fails.
  static FileVersion FromPath(const std::string& path);
  // Returns the default value if fstat() fails.
  static FileVersion FromDescriptor(int descriptor);

  bool operator==(const FileVersion&) const = default;

  uint64_t inode = 0;
  uint64_t size_bytes = 0;
  absl::Time modification_time = absl::UnixEpoch();
  // Also detects a rewrite that restores `size_bytes` and `modification_time`.
  absl::Time change_time = absl::UnixEpoch();
};

}  // namespace traceq

#endif  // STORAGE_BASE_FILE_VERSION_H_
