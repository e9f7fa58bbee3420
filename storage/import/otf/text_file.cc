#include "storage/import/otf/text_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/base/text.h"
#include "storage/import/file_anomalies.h"
#include "storage/model/record_batch.h"

namespace traceq::otf {
namespace {

constexpr size_t kReadBytes = 128 << 10;

}  // namespace

absl::StatusOr<File> OpenPlainOrCompressed(const ConfinedDirectory& directory,
                                           const std::string& name) {
  absl::StatusOr<File> plain = directory.Open(name);
  if (!absl::IsNotFound(plain.status())) return plain;
  absl::StatusOr<File> compressed = directory.Open(name + ".z");
  if (absl::IsNotFound(compressed.status())) return plain;
  return compressed;
}

TextFile::TextFile(const RandomAccessFile& file, Anomalies& anomalies,
                   std::move_only_function<bool(uint64_t)> on_progress)
    : file_(file), anomalies_(anomalies), on_progress_(std::move(on_progress)) {
  if (absl::EndsWith(file.name(), ".z")) {
    inflater_.emplace(
        [this](std::span<uint8_t> bytes) { return ReadFile(bytes); });
  }
}

absl::string_view TextFile::NextBlock() {
  DiscardBlock();
  while (block_size_ == 0 && !at_end_) ReadMoreText();
  const absl::string_view block(reinterpret_cast<const char*>(text_.data()),
                                block_size_);
  return text_offset_ == 0 ? StripByteOrderMark(block) : block;
}

void TextFile::DiscardBlock() {
  std::ranges::copy(text_.data() + block_size_, text_.data() + text_size_,
                    text_.data());
  text_size_ -= block_size_;
  text_offset_ += block_size_;
  block_size_ = 0;
}

void TextFile::ReadMoreText() {
  if (text_size_ > kMaxLineBytes) {
    // Replaces the buffered prefix of an overlong line with '?', so that its
    // remainder does not parse as a record.
    text_offset_ += text_size_ - 1;
    text_size_ = 1;
    text_[0] = kCorruptLine[0];
  }
  text_.resize(text_size_ + kReadBytes + kPaddingBytes);
  const std::span output(text_.data() + text_size_, kReadBytes);
  size_t byte_count = 0;
  if (inflater_) {
    byte_count = Inflate(*inflater_, output);
  } else {
    byte_count = ReadFile(output);
  }
  text_size_ += byte_count;
  if (const void* newline = memrchr(output.data(), '\n', byte_count)) {
    block_size_ = static_cast<const uint8_t*>(newline) + 1 - text_.data();
  }
  if (byte_count == 0 && !at_end_) HandleEndOfFile();
}

size_t TextFile::ReadFile(std::span<uint8_t> bytes) {
  const absl::StatusOr<size_t> byte_count = file_.ReadAt(file_offset_, bytes);
  if (!byte_count.ok()) {
    ReportFileError(anomalies_, Anomaly::kFileDamaged, byte_count.status());
    return 0;
  }
  file_offset_ += *byte_count;
  if (on_progress_ && !on_progress_(*byte_count)) return 0;
  return *byte_count;
}

size_t TextFile::Inflate(Inflater& inflater, std::span<uint8_t> bytes) {
  // Traces have a compression ratio of about 5 to 10, while zlib can reach
  // 1,000.
  constexpr uint64_t kMaxRatio = 200;
  constexpr uint64_t kRatioExemptBytes = 8 << 20;
  const auto format_position = [&] {
    return FormatFileOffset(file_.name(),
                            file_offset_ - inflater.unconsumed_bytes());
  };
  if (text_offset_ + text_size_ >
      kRatioExemptBytes + kMaxRatio * file_offset_) {
    anomalies_.Add(
        Anomaly::kFileDamaged,
        absl::StrCat(format_position(), ": expands by more than the limit of ",
                     kMaxRatio,
                     " times; if it is a valid trace, decompress it with "
                     "otfdecompress"));
    at_end_ = true;
    return 0;
  }
  const Inflater::Result result =
      inflater.Next(bytes.first(bytes.size() - kCorruptLine.size()));
  if (!result.ends_in_corruption) return result.size;
  ReportFileAnomaly(anomalies_, Anomaly::kFileDamaged, format_position(),
                    "the compressed data is corrupt");
  std::ranges::copy(kCorruptLine, bytes.data() + result.size);
  return result.size + kCorruptLine.size();
}

void TextFile::HandleEndOfFile() {
  at_end_ = true;
  // A trailing number may be truncated; a line that ends in any other character
  // is treated as complete.
  const bool ends_in_number = text_size_ > 0 &&
                              absl::ascii_isxdigit(text_[text_size_ - 1]) &&
                              !absl::ascii_isupper(text_[text_size_ - 1]);
  const auto report_truncation = [&](absl::string_view cause) {
    ReportFileAnomaly(anomalies_, Anomaly::kFileCut,
                      FormatFileOffset(file_.name(), file_offset_), cause);
  };
  if (inflater_ && !inflater_->is_complete()) {
    report_truncation("the file ends with no flush marker");
  } else if (!inflater_ && ends_in_number) {
    report_truncation("the file ends inside a line");
  } else if (text_size_ > 0) {
    text_[text_size_] = '\n';
    ++text_size_;
    block_size_ = text_size_;
  }
}

void TextFile::ReportMalformedLine(const char* line) {
  ReportAnomaly(Anomaly::kFileDamaged, line, "the line is not a valid record");
}

void TextFile::ReportUnknownKeyword(const char* line) {
  ReportAnomaly(Anomaly::kUnknownRecord, line, "the keyword is unknown");
}

void TextFile::ReportOversizedRecord(const char* line) {
  ReportAnomaly(Anomaly::kRecordTooLarge, line,
                absl::StrCat("the record exceeds the limit of ", kMaxListValues,
                             " values"));
}

void TextFile::ReportAnomaly(Anomaly anomaly, const char* position,
                             absl::string_view detail) {
  const uint64_t offset =
      text_offset_ + (position - reinterpret_cast<const char*>(text_.data()));
  std::string file_position = FormatFileOffset(file_.name(), offset);
  if (inflater_) file_position += " of its decompressed text";
  ReportFileAnomaly(anomalies_, anomaly, file_position, detail);
}

}  // namespace traceq::otf
