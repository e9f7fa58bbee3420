#ifndef TESTS_SUPPORT_FAKE_FILE_H_
#define TESTS_SUPPORT_FAKE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "storage/base/mutex.h"
#include "storage/base/random_access_file.h"

namespace traceq::testing {

// Selects the reads that overlap the bytes [begin_offset, end_offset), except
// the first `skip_count`, up to `max_count` of them. The default selects all.
struct ReadSelector {
  uint64_t begin_offset = 0;
  uint64_t end_offset = UINT64_MAX;
  uint64_t skip_count = 0;
  uint64_t max_count = UINT64_MAX;
};

// A file that counts its reads and injects faults into them. Thread-safe.
class FakeFile final : public RandomAccessFile {
 public:
  explicit FakeFile(std::string contents, std::string name = "fake_file");
  // Has the name and contents of `file`, which it never modifies.
  explicit FakeFile(std::shared_ptr<const RandomAccessFile> file);

  // Makes the selected reads return `error`.
  void FailReads(
      ReadSelector selector = {},
      absl::Status error = absl::UnavailableError("injected read error"));
  // Makes reads return the byte at `offset` with all of its bits inverted.
  void CorruptByte(uint64_t offset);
  // Makes the file appear to end after `size_bytes` bytes.
  void Truncate(uint64_t size_bytes);
  void ClearFaults();

  // The number of ReadAt() calls, including those that failed.
  uint64_t GetReadCount() const;
  // The total number of bytes that ReadAt() has returned.
  uint64_t GetReadBytes() const;

  const std::string& name() const override { return file_->name(); }
  uint64_t GetSize() const override;
  absl::StatusOr<size_t> ReadAt(uint64_t offset,
                                std::span<uint8_t> bytes) const override;

 private:
  struct ReadFailure {
    ReadSelector selector;  // Its counts decrease as reads match it.
    absl::Status error;
  };

  absl::Status ConsumeFailure(uint64_t offset, size_t size) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<const RandomAccessFile> file_;
  mutable Mutex mutex_;
  mutable std::vector<ReadFailure> failures_ ABSL_GUARDED_BY(mutex_);
  std::set<uint64_t> corrupt_offsets_ ABSL_GUARDED_BY(mutex_);
  uint64_t max_size_bytes_ ABSL_GUARDED_BY(mutex_) = UINT64_MAX;
  mutable uint64_t read_count_ ABSL_GUARDED_BY(mutex_) = 0;
  mutable uint64_t read_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_FAKE_FILE_H_
