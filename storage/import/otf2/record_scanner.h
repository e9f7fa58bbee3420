// Splits an OTF2 file into records. The format has no checksums, so corruption
// is detectable only in the framing and in each event chunk's record count.
// After corruption, the scan resumes at the next timestamp that starts validly
// framed records.

#ifndef STORAGE_IMPORT_OTF2_RECORD_SCANNER_H_
#define STORAGE_IMPORT_OTF2_RECORD_SCANNER_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "storage/base/buffer.h"
#include "storage/base/random_access_file.h"
#include "storage/import/otf2/field_reader.h"
#include "storage/model/anomalies.h"

namespace traceq::otf2 {

enum class Framing {
  kPlain,   // Definitions and markers.
  kTimed,   // Snapshots: adds timestamps and attribute lists.
  kEvents,  // Events: also adds records without a length, and chunk counts.
};

struct RawRecord {
  uint8_t type;
  Ticks time;  // Before clock correction.
  FieldReader fields;
  FieldReader attributes;  // at_end() if the record has no attributes.
};

class RecordScanner {
 public:
  struct Options {
    uint64_t chunk_bytes;
    bool big_endian;  // Used for a chunk whose header is corrupt.
    // Optional. Called with the size of each chunk in bytes; returning false
    // ends the scan.
    std::move_only_function<bool(uint64_t)> on_progress = nullptr;
  };

  RecordScanner(const RandomAccessFile& file, Options options,
                Anomalies& anomalies);
  ~RecordScanner();

  // Calls `handler(RawRecord&)` for each record. `handler` returns false if the
  // record is malformed.
  template <Framing kFraming, typename Handler>
  void Scan(Handler handler) {
    framing_ = kFraming;
    while (const uint8_t* next = NextChunk()) {
      while (next != nullptr) {
        if (big_endian_) {
          next = ScanFrom<kFraming, /*kBigEndian=*/true>(next, handler);
        } else {
          next = ScanFrom<kFraming, /*kBigEndian=*/false>(next, handler);
        }
        next = ResumeScan(next);
      }
    }
  }

 private:
  static constexpr uint8_t kEndOfFile = 2;
  static constexpr uint8_t kTimestamp = 5;
  static constexpr uint8_t kAttributeList = 6;
  // Bit i is set if an event of type i is a single compressed integer, with no
  // length prefix.
  static constexpr uint32_t kNoLengthTypeMask =
      1U << 12 | 1U << 13 | 1U << 16 | 1U << 17 | 1U << 20 | 1U << 21 |
      1U << 24 | 1U << 28 | 1U << 29 | 1U << 30;

  struct Extent {
    const uint8_t* body;
    const uint8_t* end;  // Greater than end_ if the record overruns the chunk.
  };

  Extent GetExtent(const uint8_t* record, Framing framing) const {
    const uint8_t type = record[0];
    const uint8_t length = record[1];
    if (framing == Framing::kEvents && type < 32 &&
        (kNoLengthTypeMask >> type & 1) != 0) {
      // A predicted branch keeps this comparison out of the chain of dependent
      // loads.
      if (__builtin_expect_with_probability(static_cast<int>(length == 0xFF), 0,
                                            0.999) != 0) {
        return {record + 1, record + 2};
      }
      return {record + 1, record + 2 + length};
    }
    if (length != 0xFF) [[likely]] {
      return {record + 2, record + 2 + length};
    }
    const uint64_t long_length =
        FieldReader(record + 2, end_, big_endian_).ReadFixed(8);
    const bool fits = long_length < static_cast<uint64_t>(end_ - record);
    return {record + 10, fits ? record + 10 + long_length : end_ + 1};
  }

  // Scans from `next`. Returns the first position that does not start a
  // complete, well-formed record.
  template <Framing kFraming, bool kBigEndian, typename Handler>
  [[gnu::flatten, gnu::noinline]] const uint8_t* ScanFrom(const uint8_t* next,
                                                          Handler& handler) {
    constexpr bool kTimed = kFraming != Framing::kPlain;
    const uint8_t* const end = end_;
    Ticks time = time_;
    Extent attributes = {end, end};
    while (next < end) {
      const uint8_t* const start = next;
      if (kTimed && *next == kTimestamp) {
        time = FieldReader(next + 1, end, kBigEndian).ReadFixed(8);
        next += 9;
      }
      const uint8_t type = *next;
      const Extent record = GetExtent(next, kFraming);
      if (type < (kTimed ? kAttributeList : kTimestamp) || record.end > end)
          [[unlikely]] {
        return start;
      }
      // A zero-filled hole may have started inside this record.
      if (record.end[0] == 0 && record.end[-1] == 0 && record.end < end &&
          !IsChunkEnd(record.end, record_count_ + 1)) [[unlikely]] {
        return start;
      }
      next = record.end;
      if (kTimed && type == kAttributeList) {
        attributes = record;
        continue;
      }
      RawRecord raw = {type,
                       time,
                       {record.body, record.end, kBigEndian},
                       {attributes.body, attributes.end, kBigEndian}};
      if (!handler(raw)) [[unlikely]] {
        return start;
      }
      attributes = {end, end};
      time_ = time;
      ++record_count_;
    }
    return next;
  }

  // Loads the next chunk into bytes_. Returns false if the scan must end.
  bool ReadChunk();
  // Checks the event numbers in the header of the current chunk.
  void ReadEventNumbers();

  // Each returns the next position to scan from, or null at the end of the file
  // (NextChunk) or of the chunk (the other two).
  const uint8_t* NextChunk();
  const uint8_t* ResumeScan(const uint8_t* stop_position);
  const uint8_t* FindTimestamp(const uint8_t* from) const;

  // Whether the chunk can validly end at `position`, after `record_count`
  // records.
  bool IsChunkEnd(const uint8_t* position, uint64_t record_count) const;
  bool IsResyncPoint(const uint8_t* timestamp) const;
  void ReportAnomaly(Anomaly anomaly, const uint8_t* position,
                     absl::string_view detail);

  const RandomAccessFile& file_;
  const uint64_t file_bytes_;
  Options options_;
  Anomalies& anomalies_;
  Framing framing_ = Framing::kPlain;
  bool finished_ = false;
  uint64_t next_offset_ = 0;
  std::optional<uint64_t> next_event_number_ = 1;  // As in the chunk headers.
  Ticks time_ = 0;  // The time of the last valid record.

  // The state of the current chunk.
  Buffer<uint8_t> bytes_;
  const uint8_t* end_ = nullptr;
  bool big_endian_ = false;
  std::optional<uint64_t> expected_record_count_;  // Unset if unknown.
  uint64_t record_count_ = 0;
};

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_RECORD_SCANNER_H_
