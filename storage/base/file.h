#ifndef STORAGE_BASE_FILE_H_
#define STORAGE_BASE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/base/error.h"
#include "storage/base/random_access_file.h"

namespace traceq {

// Owns a file descriptor, and stores the name used in error messages. Reads and
// writes take an explicit offset, so threads can share one File.
class File final : public RandomAccessFile {
 public:
  File() = default;
  File(int descriptor, std::string name)
      : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~File() override;

  int descriptor() const { return descriptor_; }
  const std::string& name() const override { return name_; }
  // Returns the size in bytes, or 0 if fstat() fails.
  uint64_t GetSize() const override;

  absl::StatusOr<size_t> ReadAt(uint64_t offset,
                                std::span<uint8_t> bytes) const override;
  absl::Status WriteAt(uint64_t offset, std::span<const uint8_t> bytes) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace traceq

#endif  // STORAGE_BASE_FILE_H_
