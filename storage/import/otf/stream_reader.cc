#include "storage/import/otf/stream_reader.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/import/otf/hexadecimal.h"

namespace traceq::otf {
namespace {

constexpr Kind kSendSnapshot = GetKindByName(Stream::kSnapshots, "send");
constexpr Kind kMetricSnapshot = GetKindByName(Stream::kSnapshots, "metric");

// A leave with function token 0 closes the innermost frame, even if a function
// with token 0 is defined.
RegionId GetLeaveRegion(uint64_t token) {
  return token == 0 ? kUndefined : token;
}

// Parses `keyword` and a number.
bool ReadKeyedHex(char keyword, const char*& cursor, uint64_t& value) {
  if (*cursor != keyword) return false;
  ++cursor;
  return ReadHex(cursor, value);
}

// Parses an enter or a leave after its keyword. A leave may omit its token,
// which is then 0. On success, `cursor` is at the newline.
bool ReadShortFrameEvent(bool is_enter, const char*& cursor, uint64_t& token) {
  const char* const start = cursor;
  const bool has_token = ReadHex(cursor, token);
  const bool omits_token = !is_enter && cursor == start;
  return (has_token || omits_token) && *cursor == '\n';
}

struct ShortMessage {
  uint64_t peer_process;
  uint64_t group;
  uint64_t tag;
  uint64_t bytes;
};

// Parses a send or a receive after its keyword. On success, `cursor` is at the
// newline.
bool ReadShortMessage(const char*& cursor, ShortMessage& message) {
  return ReadHex(cursor, message.peer_process) &&
         ReadKeyedHex('L', cursor, message.bytes) &&
         ReadKeyedHex('T', cursor, message.tag) &&
         ReadKeyedHex('C', cursor, message.group) && *cursor == '\n';
}

}  // namespace

void StreamReader::Read(const RandomAccessFile& file, FileType type) {
  TextFile text(file, sink_.anomalies(),
                [this](uint64_t bytes) { return sink_.ReportProgress(bytes); });
  time_ = 0;
  is_time_unknown_ = false;
  attributes_.clear();
  SetProcess(default_process_);
  while (true) {
    const absl::string_view block = text.NextBlock();
    if (block.empty()) return;
    const char* next = block.begin();
    while (next != block.end()) {
      if (type == FileType::kEvents && !is_time_unknown_ &&
          attributes_.empty()) {
        next = ReadFastPath(next, block.end());
      }
      if (next != block.end()) ReadLine(next, type, text);
    }
  }
}

void StreamReader::Finish() {
  for (auto& [id, process] : processes_) {
    for (std::unique_ptr<TrackSink>& track : process.tracks) FinishTrack(track);
  }
}

[[gnu::flatten]] const char* StreamReader::ReadFastPath(const char* next,
                                                        const char* end) {
  TrackSink* track = GetTrack(Stream::kEvents);
  while (next != end && track != nullptr) {
    const char first_char = *next;
    const char* cursor = next + 1;
    uint64_t number = 0;
    if (first_char == 'E' || first_char == 'L') {
      const bool is_enter = first_char == 'E';
      if (!ReadShortFrameEvent(is_enter, cursor, number)) break;
      const Kind kind = is_enter ? kinds::kEnter : kinds::kLeave;
      const RegionId region = is_enter ? number : GetLeaveRegion(number);
      track->batch().AppendSingle(kind, time_, region);
      track->Commit();
    } else if (first_char == 'S' || first_char == 'R') {
      ShortMessage message;
      if (!ReadShortMessage(cursor, message)) break;
      const Peer& peer = FindPeer(message.group, message.peer_process);
      if (!peer.is_member) break;
      const std::array<uint64_t, 5> row = {peer.rank, message.group,
                                           message.tag, message.bytes,
                                           peer.world_rank};
      if (first_char == 'S') {
        track->batch().Append<kinds::kSend>(time_, row);
      } else {
        track->batch().Append<kinds::kRecv>(time_, row);
      }
      track->Commit();
    } else {
      // A time line, which is nearly always followed by a process line.
      cursor = next;
      if (!ReadLongHex(cursor, number) || *cursor != '\n') break;
      time_ = number;
      next = cursor + 1;
      cursor = next;
      if (next == end) break;
      if (!ReadKeyedHex('*', cursor, number) || *cursor != '\n') continue;
      if (number != process_id_) {
        SetProcess(number);
        track = GetTrack(Stream::kEvents);
      }
    }
    next = cursor + 1;
  }
  return next;
}

void StreamReader::ReadLine(const char*& next, FileType type, TextFile& text) {
  const char* const start = next;
  ParseResult parse_result = ParseResult::kMalformed;
  const bool is_time_line =
      absl::ascii_isxdigit(*next) && !absl::ascii_isupper(*next);
  if (is_time_line || *next == '*') {
    if (ReadTimeOrProcessLine(next)) return;
  } else {
    parse_result = ParseLine(type, next, line_, attributes_);
  }
  const absl::string_view line(start, next - start);
  switch (parse_result) {
    case ParseResult::kBlank:
      return;
    case ParseResult::kKeyValue:
      if (attributes_.size() <= kMaxListValues) return;
      text.ReportOversizedRecord(start);
      break;
    case ParseResult::kMalformed:
      HandleMalformedLine(line, text);
      break;
    case ParseResult::kUnknown:
      text.ReportUnknownKeyword(start);
      break;
    case ParseResult::kRecord:
      HandleRecord(line, text);
      break;
  }
  attributes_.clear();
}

bool StreamReader::ReadTimeOrProcessLine(const char*& next) {
  const bool is_process_line = *next == '*';
  if (is_process_line) ++next;
  uint64_t number = 0;
  const bool has_number = ReadHex(next, number);
  const bool is_line_consumed = SkipToNextLine(next);
  if (!has_number || !is_line_consumed) return false;
  if (is_process_line) {
    SetProcess(number);
  } else {
    time_ = number;
    is_time_unknown_ = false;
  }
  return true;
}

void StreamReader::HandleMalformedLine(absl::string_view line, TextFile& text) {
  if (!is_time_unknown_) text.ReportMalformedLine(line.data());
  const bool is_single_record = absl::ascii_isupper(line.front()) &&
                                !absl::StrContains(line, '\0') &&
                                !absl::EndsWith(line, TextFile::kCorruptLine);
  if (is_single_record) return;
  // A time line or a process line may also have been lost.
  is_time_unknown_ = true;
  SetProcess(default_process_);
}

void StreamReader::HandleRecord(absl::string_view line, TextFile& text) {
  if (3 * attributes_.size() + line.size() > kMaxListValues) {
    text.ReportOversizedRecord(line.data());
    return;
  }
  TrackSink* const track = GetTrack(kKinds[line_.syntax->kind].stream);
  if (track != nullptr) {
    if (!is_time_unknown_) AppendRecord(*track);
  } else if (process_id_ == kUndefined) {
    text.ReportAnomaly(Anomaly::kMisplacedRecord, line.data(),
                       "no process line precedes the record");
  } else {
    text.ReportAnomaly(
        Anomaly::kMisplacedRecord, line.data(),
        absl::StrCat("process ", process_id_, " belongs to another stream"));
  }
}

[[gnu::noinline]] void StreamReader::SetProcess(LocationId id) {
  process_id_ = id;
  const auto [process, is_new] = processes_.try_emplace(id);
  if (is_new) process->second.is_owned = id != kUndefined && claim_process_(id);
  process_ = &process->second;
}

TrackSink* StreamReader::GetTrack(Stream stream) {
  std::unique_ptr<TrackSink>& track =
      process_->tracks[std::to_underlying(stream)];
  if (track == nullptr && process_->is_owned) {
    track = sink_.OpenTrack(stream, process_id_);
  }
  return track.get();
}

void StreamReader::AppendRecord(TrackSink& track) {
  const Syntax& syntax = *line_.syntax;
  ToRow(line_, row_);
  if (syntax.kind == kinds::kLeave) row_[0] = GetLeaveRegion(row_[0]);
  if (syntax.kind == kinds::kSend || syntax.kind == kinds::kRecv) {
    TranslatePeer(0);
  }
  if (syntax.kind == kSendSnapshot) TranslatePeer(1);
  if (syntax.kind == kinds::kMetric || syntax.kind == kMetricSnapshot) {
    TranslateCounterValue();
  }
  if (syntax.has_source) {
    const uint64_t source = line_.numbers[syntax.parts.size() - 1];
    if (source != 0) {
      attributes_.push_back(
          {lookup_.source_attribute, Type::kSourceLocation, source});
    }
  }
  track.batch().Append(syntax.kind, time_, row_);
  for (const Attribute& attribute : attributes_) {
    track.batch().AddAttribute(attribute);
  }
  track.Commit();
}

void StreamReader::TranslateCounterValue() {
  const uint64_t counter = row_[row_.size() - 2];
  const uint64_t raw_value = row_.back();
  const auto found = lookup_.counter_properties.find(counter);
  const uint64_t properties =
      found == lookup_.counter_properties.end() ? 0 : found->second;
  row_.back() = 1;  // The length of the list.
  row_.push_back(ToTypeTag(GetCounterType(properties)));
  row_.push_back(DecodeCounterValue(properties, raw_value));
}

// OTF identifies a peer by its process token, and the model by its rank in the
// communicator.
const StreamReader::Peer& StreamReader::FindPeer(uint64_t group,
                                                 LocationId process) {
  return peers_.Get(process, group, [this, group, process] {
    const auto world_entry = lookup_.world_rank.find(process);
    const uint64_t world_rank = world_entry == lookup_.world_rank.end()
                                    ? kUndefined
                                    : world_entry->second;
    const auto group_entry = lookup_.rank_in_group.find({group, process});
    if (group_entry != lookup_.rank_in_group.end()) {
      return Peer{group_entry->second, world_rank, /*is_member=*/true};
    }
    return Peer{static_cast<uint32_t>(world_rank), world_rank,
                /*is_member=*/false};
  });
}

void StreamReader::TranslatePeer(size_t field_index) {
  const Peer& peer = FindPeer(row_[field_index + 1], row_[field_index]);
  if (!peer.is_member) {
    attributes_.push_back(
        {lookup_.peer_attribute, Type::kUint32, row_[field_index]});
  }
  row_[field_index] = peer.rank;
  row_.back() = peer.world_rank;
}

}  // namespace traceq::otf
