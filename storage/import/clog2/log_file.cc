#include "storage/import/clog2/log_file.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/import/file_anomalies.h"

namespace traceq::clog2 {
namespace {

constexpr std::array<absl::string_view, 8> kVersions = {
    "02.10", "02.20", "02.30", "02.40", "02.41", "02.42", "02.43", "02.44"};
constexpr int64_t kMinBlockBytes = 24;
constexpr int64_t kMaxBlockBytes = 1 << 30;

// The numeric values of each preamble key. Booleans are 1 or 0.
class PreambleValues {
 public:
  // A token is either "KEY=" or one value of the preceding key.
  explicit PreambleValues(std::span<const absl::string_view> tokens) {
    std::string key;
    for (absl::string_view token : tokens) {
      int64_t number = 0;
      bool flag = false;
      if (absl::ConsumeSuffix(&token, "=")) {
        key = std::string(token);
        // Version 02.40 writes this key twice; the second value is the first
        // solo event id.
        if (key == "user_eventID_start" && values_.contains(key)) {
          key = "user_solo_eventID_start";
        }
      } else if (absl::SimpleAtoi(token, &number)) {
        values_[key].push_back(number);
      } else if (absl::SimpleAtob(absl::StripAsciiWhitespace(token), &flag)) {
        values_[key].push_back(flag ? 1 : 0);
      }
    }
  }

  int64_t Get(const std::string& key, int64_t default_value,
              size_t index = 0) const {
    const auto found = values_.find(key);
    if (found == values_.end() || index >= found->second.size()) {
      return default_value;
    }
    return found->second[index];
  }

  // The offset of the communicator table is stored as a block count, a block
  // size and a remainder.
  uint64_t GetTableOffset() const {
    const auto get_term = [this](size_t index) {
      return static_cast<uint64_t>(Get("commtable_fptr", 0, index));
    };
    return get_term(0) * get_term(1) + get_term(2);
  }

 private:
  std::map<std::string, std::vector<int64_t>> values_;
};

Properties ListPreambleProperties(absl::string_view version,
                                  const Preamble& preamble,
                                  const PreambleValues& values) {
  Properties properties = {
      {"version", std::string(version)},
      {"byte_order", preamble.big_endian ? "big" : "little"},
      {"finalized", preamble.is_finalized ? "true" : "false"}};
  const std::vector<std::pair<std::string, int64_t>> numeric_properties = {
      {"block_size", preamble.block_bytes},
      {"buffered_blocks", values.Get("num_buffered_blocks", 0)},
      {"world_size", preamble.world_size},
      {"thread_count", values.Get("max_thread_count", 1)},
      {"known_event_id_start", values.Get("known_eventID_start", 0)},
      {"user_event_id_start", preamble.first_user_state_id},
      {"known_solo_event_id_start",
       values.Get("known_solo_eventID_start", -10)},
      {"user_solo_event_id_start", preamble.first_user_solo_id},
      {"known_state_id_count", values.Get("known_stateID_count", 300)},
      {"user_state_id_count", values.Get("user_stateID_count", 0)},
      {"known_solo_event_id_count", values.Get("known_solo_eventID_count", 0)},
      {"user_solo_event_id_count", values.Get("user_solo_eventID_count", 0)},
      {"table_offset", values.GetTableOffset()}};
  for (const auto& [name, number] : numeric_properties) {
    properties.emplace_back(name, absl::StrCat(number));
  }
  return properties;
}

}  // namespace

absl::StatusOr<Preamble> Preamble::Read(const RandomAccessFile& file) {
  ASSIGN_OR_RETURN(const std::string text, file.ReadPrefix(kPreambleBytes));
  const std::vector<absl::string_view> tokens =
      absl::StrSplit(text, absl::ByChar('\0'));
  const auto make_error = [&](const auto&... message) {
    return absl::FailedPreconditionError(absl::StrCat(file.name(), message...));
  };
  absl::string_view version = tokens.front();
  if (!absl::ConsumePrefix(&version, "CLOG-")) {
    return make_error(
        " is not a CLOG2 file: it does not start with \"CLOG-\"; specify the "
        "file that MPE wrote");
  }
  if (!std::ranges::contains(kVersions, version)) {
    return make_error(" has the unsupported version CLOG-",
                      absl::CHexEscape(version.substr(0, 16)),
                      " (supported: ", kVersions.front(), " to ",
                      kVersions.back(),
                      "); convert it with the MPE release that wrote it");
  }
  if (text.size() < kPreambleBytes) {
    return make_error(" has a truncated preamble of ", text.size(),
                      " bytes, expected ", kPreambleBytes,
                      "; restore the file from a copy");
  }
  const PreambleValues values{std::span(tokens).subspan(1)};
  const int64_t block_bytes = values.Get("block_size", 0);
  const int64_t world_size =
      values.Get("max_comm_world_size", values.Get("comm_world_size", 0));
  if (block_bytes < kMinBlockBytes || block_bytes > kMaxBlockBytes ||
      world_size < 0 || world_size > kMaxProcesses) {
    return make_error(" has a corrupt preamble with block_size=", block_bytes,
                      " and world_size=", world_size,
                      "; restore the file from a copy");
  }

  Preamble preamble;
  preamble.has_short_headers = version < "02.30";
  preamble.big_endian = values.Get("is_big_endian", 1) != 0;
  // The format misspells this key.
  preamble.is_finalized =
      values.Get("is_finalzed", preamble.big_endian ? 1 : 0) != 0;
  preamble.block_bytes = block_bytes;
  preamble.blocks_end = file.GetSize();
  const uint64_t table_offset = values.GetTableOffset();
  if (table_offset >= kPreambleBytes) {
    preamble.blocks_end = std::min(preamble.blocks_end, table_offset);
  }
  preamble.world_size = static_cast<int32_t>(world_size);
  preamble.first_user_state_id =
      static_cast<int32_t>(values.Get("user_eventID_start", 600));
  preamble.first_user_solo_id =
      static_cast<int32_t>(values.Get("user_solo_eventID_start", 5000));
  preamble.properties = ListPreambleProperties(version, preamble, values);
  return preamble;
}

SliceReader::SliceReader(const ConfinedDirectory& directory,
                         const std::string& name, const Preamble& preamble,
                         const Slice& slice)
    : name_(name), preamble_(preamble), slice_(slice) {
  const absl::Status status = ReadBytes(directory);
  if (status.ok()) return;
  bytes_.clear();
  ReportFileError(result_.anomalies, Anomaly::kFileDamaged, status);
}

absl::Status SliceReader::ReadBytes(const ConfinedDirectory& directory) {
  ASSIGN_OR_RETURN(const File file, directory.Open(name_));
  bytes_.resize(slice_.bytes);
  ASSIGN_OR_RETURN(const size_t size, file.ReadAt(slice_.offset, bytes_));
  bytes_.resize(size);
  return absl::OkStatus();
}

void SliceReader::EndBlock(size_t stop_offset, size_t end) {
  const bool is_short_header = preamble_.has_short_headers;
  if (stop_offset + Record::GetHeaderBytes(is_short_header) <= end) {
    const Record record = Record::Decode(bytes_.data() + stop_offset,
                                         is_short_header, preamble_.big_endian);
    // A zero-filled hole also decodes as kEndOfLog. The real record has a
    // nonzero time and is in the last block.
    const bool is_last_block = slice_.offset + end >= preamble_.blocks_end;
    result_.has_end_of_log =
        record.type == kEndOfLog && is_last_block && record.seconds != 0;
    if (record.type == kEndOfBlock || result_.has_end_of_log) return;
  }
  // A partial block is reported as a truncation later, after the whole file has
  // been scanned.
  if (end % preamble_.block_bytes != 0) return;
  ReportFileAnomaly(result_.anomalies, Anomaly::kFileDamaged,
                    FormatFileOffset(name_, slice_.offset + stop_offset),
                    "the rest of the block cannot be decoded");
}

}  // namespace traceq::clog2
