#ifndef STORAGE_BASE_RANDOM_ACCESS_FILE_H_
#define STORAGE_BASE_RANDOM_ACCESS_FILE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace traceq {

// A readable file. Tests substitute a FakeFile to inject faults. Thread-safe.
class RandomAccessFile {
 public:
  virtual ~RandomAccessFile() = default;

  // The file's name in error messages.
  virtual const std::string& name() const = 0;

  virtual uint64_t GetSize() const = 0;

  // Returns the number of bytes read, which is less than `bytes.size()` only at
  // the end of the file.
  virtual absl::StatusOr<size_t> ReadAt(uint64_t offset,
                                        std::span<uint8_t> bytes) const = 0;

  // Reads up to `max_bytes` bytes from offset 0.
  absl::StatusOr<std::string> ReadPrefix(size_t max_bytes) const;
};

}  // namespace traceq

#endif  // STORAGE_BASE_RANDOM_ACCESS_FILE_H_
