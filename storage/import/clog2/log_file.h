// Decodes the preamble, blocks and records of a CLOG2 file.

#ifndef STORAGE_IMPORT_CLOG2_LOG_FILE_H_
#define STORAGE_IMPORT_CLOG2_LOG_FILE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "storage/base/buffer.h"
#include "storage/import/importer.h"

namespace traceq::clog2 {

inline constexpr size_t kPreambleBytes = 1024;
inline constexpr int32_t kMaxProcesses = 1 << 22;
inline constexpr int32_t kMaxThreads = 1 << 16;
// Times of this magnitude or more are treated as corruption. The limit keeps
// sums of nanoseconds within 63 bits.
inline constexpr double kMaxSeconds = 2e9;

struct Preamble {
  // Fails if `file` is not CLOG2, has an unsupported version or has a corrupt
  // preamble.
  static absl::StatusOr<Preamble> Read(const RandomAccessFile& file);

  bool has_short_headers = false;  // Before 02.30: no communicator or thread.
  bool big_endian = true;
  // If false, this is the spill file of one process, with uncorrected times and
  // process-local ids.
  bool is_finalized = true;
  uint64_t block_bytes = 0;
  // The communicator table's offset, or the file size.
  uint64_t blocks_end = 0;
  int32_t world_size = 0;
  int32_t first_user_state_id = 0;  // This and the next are event ids.
  int32_t first_user_solo_id = 0;
  Properties properties = {};
};

enum RecordType : int32_t {
  kEndOfLog,
  kEndOfBlock,
  kStateDefinition,
  kEventDefinition,
  kConstant,
  kBareEvent,
  kCargoEvent,
  kMessage,
  kCollective,
  kCommunicator,
  kSourceLocation,
  kTimeShift,
};

// Reads numbers and strings at byte offsets from `start`, without bounds
// checks.
class Fields {
 public:
  Fields(const uint8_t* start, bool big_endian)
      : start_(start), big_endian_(big_endian) {}

  int32_t ReadInt32(size_t offset) const {
    uint32_t word;
    std::memcpy(&word, start_ + offset, sizeof(word));
    return static_cast<int32_t>(big_endian_ ? std::byteswap(word) : word);
  }
  double ReadDouble(size_t offset) const {
    uint64_t word;
    std::memcpy(&word, start_ + offset, sizeof(word));
    return std::bit_cast<double>(big_endian_ ? std::byteswap(word) : word);
  }
  absl::string_view ReadBytes(size_t offset, size_t size) const {
    return {reinterpret_cast<const char*>(start_ + offset), size};
  }
  // Returns at most `size` bytes, up to the first NUL byte.
  absl::string_view ReadText(size_t offset, size_t size) const {
    const absl::string_view bytes = ReadBytes(offset, size);
    return bytes.substr(0, bytes.find('\0'));
  }

 private:
  const uint8_t* start_;
  bool big_endian_;
};

// A communicator id and a rank in it, both as stored in the file.
struct Address {
  bool operator==(const Address&) const = default;
  uint64_t ToKey() const {
    return uint64_t{static_cast<uint32_t>(comm)} << 32 |
           static_cast<uint32_t>(rank);
  }

  int32_t comm;
  int32_t rank;
};

struct Record {
  static size_t GetHeaderBytes(bool is_short_header) {
    return is_short_header ? 16 : 24;
  }
  // `type` must be a RecordType.
  static size_t GetRecordBytes(int32_t type, bool is_short_header) {
    static constexpr std::array<uint8_t, 12> kBodyBytes = {
        0, 0, 112, 104, 40, 8, 40, 24, 16, 48, 48, 8};
    const size_t body_bytes =
        is_short_header && type == kCommunicator ? 16 : kBodyBytes[type];
    return GetHeaderBytes(is_short_header) + body_bytes;
  }
  static Record Decode(const uint8_t* start, bool is_short_header,
                       bool big_endian) {
    const Fields header(start, big_endian);
    const Fields body(start + GetHeaderBytes(is_short_header), big_endian);
    if (is_short_header) {
      return {.type = header.ReadInt32(8),
              .seconds = header.ReadDouble(0),
              .logger = {0, header.ReadInt32(12)},
              .thread = 0,
              .body = body,
              .start = start};
    }
    return {.type = header.ReadInt32(20),
            .seconds = header.ReadDouble(0),
            .logger = {header.ReadInt32(8), header.ReadInt32(12)},
            .thread = header.ReadInt32(16),
            .body = body,
            .start = start};
  }

  // False for a terminator, and for a header with a field out of range.
  bool IsValidDataRecord() const {
    return type > kEndOfBlock && type <= kTimeShift &&
           std::abs(seconds) < kMaxSeconds && thread >= 0 &&
           thread < kMaxThreads;
  }

  int32_t type;
  double seconds;
  // The process that logged the record.
  Address logger;
  int32_t thread;
  Fields body;
  const uint8_t* start;
};

// Returns the seconds that a kTimeShift `record` adds to a spill file's times,
// or 0 if the value is corrupt.
inline double GetTimeShift(const Record& record) {
  const double shift = record.body.ReadDouble(0);
  return std::abs(shift) < kMaxSeconds ? shift : 0;
}

// Consecutive blocks of one file, which one thread decodes.
struct Slice {
  size_t file_index;  // Index among the archive's files.
  uint64_t offset;
  uint64_t bytes;
};

// The anomalies and end-of-log status found while reading a slice.
struct SliceReadResult {
  Anomalies anomalies;
  bool has_end_of_log = false;
};

// Reads one slice into memory and iterates over its records.
class SliceReader {
 public:
  // `name` and `preamble` must outlive the reader. If the file `name`
  // cannot be read, the slice is empty and its result has an anomaly.
  SliceReader(const ConfinedDirectory& directory, const std::string& name,
              const Preamble& preamble, const Slice& slice);

  size_t file_index() const { return slice_.file_index; }
  const Preamble& preamble() const { return preamble_; }

  // Calls `visit(const Record&)` for each record except kEndOfBlock and
  // kEndOfLog. After corruption, resumes at the next block.
  template <typename Visitor>
  SliceReadResult ForEachRecord(Visitor visit) {
    for (size_t block_offset = 0;
         block_offset < bytes_.size() && !result_.has_end_of_log;
         block_offset += preamble_.block_bytes) {
      const size_t end =
          std::min<size_t>(bytes_.size(), block_offset + preamble_.block_bytes);
      // MPE's merged files have this layout, so it gets a loop specialized with
      // constant arguments.
      const bool is_merged_layout =
          !preamble_.has_short_headers && preamble_.big_endian;
      size_t stop_offset = 0;
      if (is_merged_layout) {
        stop_offset = VisitBlock(block_offset, end, /*is_short_header=*/false,
                                 /*big_endian=*/true, visit);
      } else {
        stop_offset = VisitBlock(block_offset, end, preamble_.has_short_headers,
                                 preamble_.big_endian, visit);
      }
      EndBlock(stop_offset, end);
    }
    return std::move(result_);
  }

 private:
  // Visits the records in [offset, end). Returns the offset of the first
  // terminator or invalid record.
  template <typename Visitor>
  size_t VisitBlock(size_t offset, size_t end, bool is_short_header,
                    bool big_endian, Visitor& visit) const {
    const uint8_t* const bytes = bytes_.data();
    const size_t header_bytes = Record::GetHeaderBytes(is_short_header);
    while (offset + header_bytes <= end) {
      const Record record =
          Record::Decode(bytes + offset, is_short_header, big_endian);
      if (!record.IsValidDataRecord()) break;
      size_t next_offset =
          offset + Record::GetRecordBytes(kBareEvent, is_short_header);
      // A predicted branch lets the CPU load the next record without waiting
      // for this record's type.
      if (record.type != kBareEvent) [[unlikely]] {
        next_offset =
            offset + Record::GetRecordBytes(record.type, is_short_header);
      }
      if (next_offset > end) break;
      // A valid record is never followed by only zeros, so a zero-filled hole
      // may have started inside this one.
      if (next_offset + header_bytes <= end) {
        const Record next_record =
            Record::Decode(bytes + next_offset, is_short_header, big_endian);
        if (next_record.type == kEndOfLog) [[unlikely]] {
          if (next_record.seconds == 0 && bytes[next_offset - 1] == 0) break;
        }
      }
      visit(record);
      offset = next_offset;
    }
    return offset;
  }
  absl::Status ReadBytes(const ConfinedDirectory& directory);
  // Checks that the block that ends at `end` has a terminator at `stop_offset`,
  // and reports corruption otherwise.
  void EndBlock(size_t stop_offset, size_t end);

  const std::string& name_;
  const Preamble& preamble_;
  const Slice slice_;
  Buffer<uint8_t> bytes_;
  SliceReadResult result_;
};

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_LOG_FILE_H_
