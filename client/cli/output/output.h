#ifndef CLIENT_CLI_OUTPUT_OUTPUT_H_
#define CLIENT_CLI_OUTPUT_OUTPUT_H_

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace traceq::cli {

// A buffered writer for a file descriptor, cheap enough to call for every cell.
class Output {
 public:
  static constexpr size_t kSlackBytes = 32;

  // `name` identifies the destination in error messages.
  explicit Output(int descriptor, std::string name = "the output")
      : descriptor_(descriptor), name_(std::move(name)) {}

  bool is_terminal() const;

  void Append(absl::string_view text) {
    std::memcpy(Reserve(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  // Returns a pointer to `byte_count` + kSlackBytes writable bytes at the end
  // of the buffer. Pass the end of the written data to Commit().
  char* Reserve(size_t byte_count) {
    if (size_ + byte_count + kSlackBytes > buffer_.size()) [[unlikely]] {
      buffer_.resize(2 * (size_ + byte_count) + kSlackBytes);
    }
    return buffer_.data() + size_;
  }
  void Commit(const char* end) { size_ = end - buffer_.data(); }

  // The number of buffered bytes that have not been flushed.
  size_t size() const { return size_; }
  absl::string_view GetTextFrom(size_t offset) const {
    return {buffer_.data() + offset, size_ - offset};
  }
  void Truncate(size_t size) { size_ = size; }

  // Flushes if at least kFlushBytes are buffered.
  void FlushIfFull() {
    if (size_ >= kFlushBytes) Flush();
  }
  void Flush();
  // The first write error.
  const absl::Status& status() const { return status_; }

 private:
  static constexpr size_t kFlushBytes = 64 << 10;

  int descriptor_;
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(1024);
  size_t size_ = 0;
  absl::Status status_;
};

// Whether `status` is that of an Output whose reader closed the pipe.
bool IsBrokenPipe(const absl::Status& status);

// Ignores a write error, for which std::print() would throw.
void WriteToStderr(absl::string_view text);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_OUTPUT_H_
