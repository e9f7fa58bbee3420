#include "storage/base/file.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "storage/base/file_version.h"

namespace traceq {

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::GetSize() const {
  return FileVersion::FromDescriptor(descriptor_).size_bytes;
}

absl::StatusOr<size_t> File::ReadAt(uint64_t offset,
                                    std::span<uint8_t> bytes) const {
  size_t total_bytes_read = 0;
  while (total_bytes_read < bytes.size()) {
    const ssize_t bytes_read = TEMP_FAILURE_RETRY(
        pread(descriptor_, bytes.data() + total_bytes_read,
              bytes.size() - total_bytes_read,
              static_cast<off_t>(offset + total_bytes_read)));
    if (bytes_read < 0) {
      return MakeErrnoStatus(absl::StrCat("cannot read ", name_));
    }
    if (bytes_read == 0) break;
    total_bytes_read += bytes_read;
  }
  return total_bytes_read;
}

absl::Status File::WriteAt(uint64_t offset,
                           std::span<const uint8_t> bytes) const {
  while (!bytes.empty()) {
    const ssize_t bytes_written = TEMP_FAILURE_RETRY(pwrite(
        descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (bytes_written < 0) {
      return MakeErrnoStatus(absl::StrCat("cannot write ", name_));
    }
    bytes = bytes.subspan(bytes_written);
    offset += bytes_written;
  }
  return absl::OkStatus();
}

}  // namespace traceq
