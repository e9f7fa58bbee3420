#include "storage/import/otf2/record_scanner.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/import/file_anomalies.h"
#include "storage/import/otf2/anchor.h"

namespace traceq::otf2 {
namespace {

constexpr size_t kChunkHeaderBytes = 18;

// Passes the chunk buffer from one scanner to the next on the same thread. A
// chunk may be 16 MiB, and the page faults of a new buffer cost as much as
// reading it.
struct ScannerScratch {
  Buffer<uint8_t> chunk_bytes;
};

ScannerScratch& GetScannerScratch() {
  thread_local ScannerScratch scratch;
  return scratch;
}

}  // namespace

RecordScanner::RecordScanner(const RandomAccessFile& file, Options options,
                             Anomalies& anomalies)
    : file_(file),
      file_bytes_(file.GetSize()),
      options_(std::move(options)),
      anomalies_(anomalies),
      bytes_(std::move(GetScannerScratch().chunk_bytes)) {}

RecordScanner::~RecordScanner() {
  GetScannerScratch().chunk_bytes = std::move(bytes_);
}

bool RecordScanner::ReadChunk() {
  const size_t size =
      std::min(options_.chunk_bytes, file_bytes_ - next_offset_);
  bytes_.resize(size + kPaddingBytes);
  const absl::StatusOr<size_t> result =
      file_.ReadAt(next_offset_, std::span(bytes_).first(size));
  const size_t bytes_read = result.value_or(0);
  std::ranges::fill(std::span(bytes_).subspan(bytes_read), 0);
  end_ = bytes_.data() + bytes_read;
  next_offset_ += bytes_read;
  if (options_.on_progress && !options_.on_progress(size)) return false;
  if (!result.ok()) {
    ReportAnomaly(Anomaly::kFileDamaged, bytes_.data(),
                  result.status().message());
    return false;
  }
  if (bytes_read <= kChunkHeaderBytes) {
    ReportAnomaly(Anomaly::kFileCut, bytes_.data(),
                  "the file ends with no end marker");
    return false;
  }
  return true;
}

void RecordScanner::ReadEventNumbers() {
  FieldReader header(bytes_.data() + 2, end_, big_endian_);
  const uint64_t first_event = header.ReadFixed(8);
  const uint64_t last_event = header.ReadFixed(8);
  if (next_event_number_ && first_event != *next_event_number_) {
    ReportAnomaly(Anomaly::kFileDamaged, bytes_.data(),
                  absl::StrCat("the chunk starts at event ", first_event,
                               ", expected ", *next_event_number_));
  }
  next_event_number_ = last_event + 1;
  expected_record_count_ = last_event + 1 - first_event;
}

const uint8_t* RecordScanner::NextChunk() {
  while (!finished_) {
    if (!ReadChunk()) break;
    const uint8_t* const begin = bytes_.data();
    record_count_ = 0;
    expected_record_count_.reset();
    const bool has_header =
        begin[0] == kHeaderByte &&
        (begin[1] == kLittleEndian || begin[1] == kBigEndian);
    if (has_header) {
      big_endian_ = begin[1] == kBigEndian;
      if (framing_ == Framing::kEvents) ReadEventNumbers();
      return begin + kChunkHeaderBytes;
    }
    ReportAnomaly(Anomaly::kFileDamaged, begin,
                  "the chunk has no valid header");
    big_endian_ = options_.big_endian;
    next_event_number_.reset();
    const uint8_t* const resume_position = FindTimestamp(begin);
    if (resume_position != nullptr) return resume_position;
    finished_ = next_offset_ >= file_bytes_;
  }
  return nullptr;
}

bool RecordScanner::IsChunkEnd(const uint8_t* position,
                               uint64_t record_count) const {
  const bool has_count = expected_record_count_.has_value();
  if (has_count && record_count != *expected_record_count_) return false;
  if (position < end_ && *position == kEndOfFile) {
    return has_count || end_ - position <= 2;
  }
  // Every chunk but the last is padded with zeros to the full size.
  if (std::cmp_not_equal(end_ - bytes_.data(), options_.chunk_bytes)) {
    return false;
  }
  return has_count || std::ranges::all_of(position, end_, [](uint8_t byte) {
           return byte == 0;
         });
}

const uint8_t* RecordScanner::ResumeScan(const uint8_t* stop_position) {
  if (IsChunkEnd(stop_position, record_count_)) {
    finished_ = stop_position < end_ && *stop_position == kEndOfFile;
    return nullptr;
  }
  const uint8_t* resume_position = FindTimestamp(stop_position + 1);
  finished_ = resume_position == nullptr && next_offset_ >= file_bytes_;
  const bool has_end_marker = end_[-2] == kEndOfFile && end_[-1] == 1;
  if (finished_ && !has_end_marker) {
    ReportAnomaly(Anomaly::kFileCut, stop_position,
                  "the file ends with no end marker");
  } else if (resume_position != nullptr) {
    ReportAnomaly(Anomaly::kFileDamaged, stop_position,
                  absl::StrCat(resume_position - stop_position,
                               " bytes cannot be decoded"));
  } else {
    ReportAnomaly(Anomaly::kFileDamaged, stop_position,
                  "the rest of the chunk cannot be decoded");
  }
  expected_record_count_.reset();
  return resume_position;
}

const uint8_t* RecordScanner::FindTimestamp(const uint8_t* from) const {
  if (framing_ == Framing::kPlain) return nullptr;
  for (; from < end_; ++from) {
    if (*from == kTimestamp && IsResyncPoint(from)) return from;
  }
  return nullptr;
}

// Checks that `timestamp` starts a run of well-framed records whose times never
// decrease from time_. Bytes that merely resemble a timestamp almost never give
// a time between that of the last valid record and those of the following
// records.
bool RecordScanner::IsResyncPoint(const uint8_t* timestamp) const {
  constexpr int kRequiredTimestampCount = 4;
  constexpr int kRequiredRecordCount = 256;
  Ticks time = time_;
  int timestamp_count = 0;
  const uint8_t* next = timestamp;
  for (int record_count = 0; record_count < kRequiredRecordCount;
       ++record_count) {
    if (*next == kTimestamp) {
      const Ticks next_time =
          FieldReader(next + 1, end_, big_endian_).ReadFixed(8);
      if (next_time < time) return false;
      ++timestamp_count;
      if (timestamp_count == kRequiredTimestampCount) return true;
      time = next_time;
      next += 9;
    }
    if (*next < kAttributeList) return false;
    next = GetExtent(next, framing_).end;
    if (next >= end_) return false;
    if (*next == kEndOfFile) return end_ - next <= 2;
    if (*next == 0) return timestamp_count > 1;
  }
  return true;
}

void RecordScanner::ReportAnomaly(Anomaly anomaly, const uint8_t* position,
                                  absl::string_view detail) {
  const uint64_t offset = next_offset_ - (end_ - std::min(position, end_));
  ReportFileAnomaly(anomalies_, anomaly, FormatFileOffset(file_.name(), offset),
                    detail);
}

}  // namespace traceq::otf2
