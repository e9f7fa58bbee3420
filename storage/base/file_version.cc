#include "storage/base/file_version.h"

namespace traceq {

FileVersion FileVersion::FromStat(const struct stat& file_stat) {
  return {.inode = file_stat.st_ino,
          .size_bytes = static_cast<uint64_t>(file_stat.st_size),
          .modification_time = absl::TimeFromTimespec(file_stat.st_mtim),
          .change_time = absl::TimeFromTimespec(file_stat.st_ctim)};
}

FileVersion FileVersion::FromPath(const std::string& path) {
  struct stat file_stat = {};
  if (stat(path.c_str(), &file_stat) != 0) return {};
  return FromStat(file_stat);
}

FileVersion FileVersion::FromDescriptor(int descriptor) {
  struct stat file_stat = {};
  if (fstat(descriptor, &file_stat) != 0) return {};
  return FromStat(file_stat);
}

}  // namespace traceq
