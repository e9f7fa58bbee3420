#include "tests/support/fake_file.h"

#include <algorithm>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq::testing {
namespace {

class InMemoryFile final : public RandomAccessFile {
 public:
  InMemoryFile(std::string contents, std::string name)
      : contents_(std::move(contents)), name_(std::move(name)) {}

  const std::string& name() const override { return name_; }
  uint64_t GetSize() const override { return contents_.size(); }
  absl::StatusOr<size_t> ReadAt(uint64_t offset,
                                std::span<uint8_t> bytes) const override {
    if (offset >= contents_.size()) return 0;
    return contents_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(),
                          offset);
  }

 private:
  const std::string contents_;
  const std::string name_;
};

}  // namespace

FakeFile::FakeFile(std::string contents, std::string name)
    : FakeFile(std::make_shared<InMemoryFile>(std::move(contents),
                                              std::move(name))) {}

FakeFile::FakeFile(std::shared_ptr<const RandomAccessFile> file)
    : file_(std::move(file)) {}

void FakeFile::FailReads(ReadSelector selector, absl::Status error) {
  const MutexLock lock(mutex_);
  failures_.push_back({selector, std::move(error)});
}

void FakeFile::CorruptByte(uint64_t offset) {
  const MutexLock lock(mutex_);
  corrupt_offsets_.insert(offset);
}

void FakeFile::Truncate(uint64_t size_bytes) {
  const MutexLock lock(mutex_);
  max_size_bytes_ = size_bytes;
}

void FakeFile::ClearFaults() {
  const MutexLock lock(mutex_);
  failures_.clear();
  corrupt_offsets_.clear();
  max_size_bytes_ = UINT64_MAX;
}

uint64_t FakeFile::GetReadCount() const {
  const MutexLock lock(mutex_);
  return read_count_;
}

uint64_t FakeFile::GetReadBytes() const {
  const MutexLock lock(mutex_);
  return read_bytes_;
}

uint64_t FakeFile::GetSize() const {
  const MutexLock lock(mutex_);
  return std::min(file_->GetSize(), max_size_bytes_);
}

absl::StatusOr<size_t> FakeFile::ReadAt(uint64_t offset,
                                        std::span<uint8_t> bytes) const {
  const MutexLock lock(mutex_);
  ++read_count_;
  RETURN_IF_ERROR(ConsumeFailure(offset, bytes.size()));
  if (offset >= max_size_bytes_) return 0;
  bytes = bytes.first(std::min(bytes.size(), max_size_bytes_ - offset));
  ASSIGN_OR_RETURN(const size_t size, file_->ReadAt(offset, bytes));
  for (const uint64_t corrupt_offset : corrupt_offsets_) {
    if (corrupt_offset >= offset && corrupt_offset - offset < size) {
      bytes[corrupt_offset - offset] ^= 0xFF;
    }
  }
  read_bytes_ += size;
  return size;
}

absl::Status FakeFile::ConsumeFailure(uint64_t offset, size_t size) const {
  for (auto& [selector, error] : failures_) {
    const bool overlaps =
        offset < selector.end_offset && offset + size > selector.begin_offset;
    if (!overlaps) continue;
    if (selector.skip_count > 0) {
      --selector.skip_count;
    } else if (selector.max_count > 0) {
      --selector.max_count;
      return error;
    }
  }
  return absl::OkStatus();
}

}  // namespace traceq::testing
