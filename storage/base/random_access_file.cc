#include "storage/base/random_access_file.h"

#include <algorithm>

#include "storage/base/status_macros.h"

namespace traceq {

absl::StatusOr<std::string> RandomAccessFile::ReadPrefix(
    size_t max_bytes) const {
  std::string text(std::min<uint64_t>(max_bytes, GetSize()), '\0');
  const std::span bytes(reinterpret_cast<uint8_t*>(text.data()), text.size());
  ASSIGN_OR_RETURN(const size_t bytes_read, ReadAt(0, bytes));
  text.resize(bytes_read);
  return text;
}

}  // namespace traceq
