#ifndef STORAGE_IMPORT_OTF_TEXT_FILE_H_
#define STORAGE_IMPORT_OTF_TEXT_FILE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "storage/base/buffer.h"
#include "storage/base/confined_directory.h"
#include "storage/import/otf/inflater.h"
#include "storage/model/anomalies.h"

namespace traceq::otf {

// Opens `name`, or `name` + ".z" if `name` does not exist.
absl::StatusOr<File> OpenPlainOrCompressed(const ConfinedDirectory& directory,
                                           const std::string& name);

// Reads a plain or compressed text file in blocks of complete lines.
class TextFile {
 public:
  static constexpr size_t kMaxLineBytes = 32 << 20;
  // A placeholder for text that could not be read. It is not a valid record, so
  // parsers report it as corruption.
  static constexpr absl::string_view kCorruptLine = "?\n";
  // The number of bytes past the end of a block that are safe to read.
  static constexpr size_t kPaddingBytes = 32;

  // `on_progress`, if set, is called with the byte count of each file read;
  // returning false stops reading.
  TextFile(const RandomAccessFile& file, Anomalies& anomalies,
           std::move_only_function<bool(uint64_t)> on_progress = nullptr);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  // Returns the next block, which ends in a newline and is valid until the next
  // call. Returns an empty block at the end of the file.
  absl::string_view NextBlock();

  // Adds `anomaly` with the text offset of `position`, which must point into
  // the current block.
  void ReportAnomaly(Anomaly anomaly, const char* position,
                     absl::string_view detail);
  void ReportMalformedLine(const char* line);
  void ReportUnknownKeyword(const char* line);
  void ReportOversizedRecord(const char* line);

 private:
  // Removes the current block from the start of text_.
  void DiscardBlock();
  // Appends one read to text_, and sets block_size_ if it has a newline.
  void ReadMoreText();
  // Both fill `bytes` and return the number of bytes written, or 0 at the end.
  size_t ReadFile(std::span<uint8_t> bytes);
  size_t Inflate(Inflater& inflater, std::span<uint8_t> bytes);
  // Reports a truncated file, or else terminates a last line that has no
  // newline.
  void HandleEndOfFile();

  const RandomAccessFile& file_;
  Anomalies& anomalies_;
  std::move_only_function<bool(uint64_t)> on_progress_;
  uint64_t file_offset_ = 0;
  bool at_end_ = false;

  Buffer<uint8_t> text_;
  size_t text_size_ = 0;   // Bytes of text in text_.
  size_t block_size_ = 0;  // Bytes of complete lines at the start of text_.
  uint64_t text_offset_ = 0;

  std::optional<Inflater> inflater_;  // Unset for a plain file.
};

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_TEXT_FILE_H_
