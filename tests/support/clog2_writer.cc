#include "tests/support/clog2_writer.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/otf2_writer.h"

namespace traceq::testing {
namespace {

constexpr size_t kRecordHeaderBytes = 24;
constexpr int kEndOfLogType = 0;
constexpr int kEndOfBlockType = 1;
constexpr int kStateDefinitionType = 2;
constexpr int kBareEventType = 5;
constexpr int kCargoEventType = 6;
constexpr int kMessageType = 7;

}  // namespace

Clog2Writer::Clog2Writer(const fs::path& path, int rank_count, bool big_endian,
                         size_t block_bytes)
    : path_(path),
      file_(path, std::ios::binary),
      big_endian_(big_endian),
      block_bytes_(block_bytes) {
  std::string preamble =
      absl::StrCat("CLOG-02.44|is_big_endian=|", big_endian ? "TRUE " : "FALSE",
                   "|is_finalzed=|TRUE |block_size=|", block_bytes,
                   "|max_comm_world_size=|", rank_count, "|");
  absl::StrReplaceAll({{"|", absl::string_view("\0", 1)}}, &preamble);
  preamble.resize(1024);
  file_ << preamble;
}

void Clog2Writer::Finish() {
  EndBlock(kEndOfLogType);
  CloseOrThrow(file_, path_);
}

void Clog2Writer::DefineState(int opening_id, int closing_id,
                              const std::string& name,
                              const std::string& format) {
  BeginRecord(1, 0, kStateDefinitionType, 112);
  for (const int value : {0, opening_id, closing_id, 0}) WriteInteger(value);
  WriteString("red", 24);
  WriteString(name, 32);
  WriteString(format, 40);
}

void Clog2Writer::WriteEvent(double seconds, int rank, int id,
                             const std::string& payload, int thread) {
  if (payload.empty()) {
    BeginRecord(seconds, rank, kBareEventType, 8, thread);
  } else {
    BeginRecord(seconds, rank, kCargoEventType, 40, thread);
  }
  WriteInteger(id);
  WriteInteger(0);
  if (!payload.empty()) WriteString(payload, 32);
}

void Clog2Writer::WriteMessage(double seconds, int rank, bool is_send, int peer,
                               int tag, uint32_t bytes) {
  BeginRecord(seconds, rank, kMessageType, 24);
  for (const int value :
       {is_send ? -101 : -102, 0, peer, tag, static_cast<int>(bytes), 0}) {
    WriteInteger(value);
  }
}

void Clog2Writer::BeginRecord(double seconds, int rank, int type,
                              size_t body_bytes, int thread) {
  if (block_.size() + 2 * kRecordHeaderBytes + body_bytes > block_bytes_) {
    EndBlock(kEndOfBlockType);
  }
  WriteHeader(seconds, rank, type, thread);
}

void Clog2Writer::WriteHeader(double seconds, int rank, int type, int thread) {
  WriteInteger(std::bit_cast<uint64_t>(seconds), 8);
  for (const int value : {0, rank, thread, type}) WriteInteger(value);
}

void Clog2Writer::WriteInteger(uint64_t value, size_t bytes) {
  AppendFixed(value, bytes, big_endian_, block_);
}

void Clog2Writer::WriteString(const std::string& text, size_t bytes) {
  block_ += text;
  block_.append(bytes - text.size(), '\0');
}

void Clog2Writer::EndBlock(int terminator) {
  WriteHeader(1e8, 0, terminator, 0);
  // As in real files, the padding resembles valid records.
  while (block_.size() < block_bytes_) block_ += block_;
  block_.resize(block_bytes_);
  file_ << block_;
  block_.clear();
}

}  // namespace traceq::testing
