#include "storage/import/otf/archive_files.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/status_macros.h"
#include "storage/base/text.h"
#include "storage/import/otf/hexadecimal.h"

namespace traceq::otf {
namespace {

constexpr size_t kMaxMasterBytes = 256 << 20;
// Indexed by FileType.
constexpr std::array<absl::string_view, kFileTypeCount> kFileExtensions = {
    "def", "events", "snaps", "stats", "marker"};

// Adds the `line` "STREAM:PROCESS,PROCESS", which may end in a comma, to
// `streams`. Returns false if it is malformed.
bool ParseMasterLine(const std::string& line, StreamMap& streams) {
  const char* next = line.c_str();
  const char* const end = next + line.size();
  uint64_t stream = 0;
  if (!ReadHex(next, stream) || *next != ':') return false;
  ++next;
  while (next != end) {
    uint64_t process = 0;
    if (!ReadHex(next, process)) return false;
    streams[stream].push_back(process);
    if (next == end) break;
    if (*next != ',') return false;
    ++next;
  }
  return true;
}

}  // namespace

absl::StatusOr<StreamMap> ReadMasterFile(const RandomAccessFile& file) {
  ASSIGN_OR_RETURN(const std::string text, file.ReadPrefix(kMaxMasterBytes));
  StreamMap streams;
  size_t line_number = 0;
  for (const absl::string_view raw_line :
       absl::StrSplit(StripByteOrderMark(text), '\n')) {
    ++line_number;
    std::string line(raw_line);
    std::erase_if(line, absl::ascii_isspace);
    if (line.empty()) continue;
    if (line[0] == 'i') {
      return absl::FailedPreconditionError(
          "the IOFSL layout is not supported; rewrite the trace as ordinary "
          "files with otfmerge");
    }
    if (!ParseMasterLine(line, streams)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "line ", line_number,
          " is not STREAM:PROCESS,... in hexadecimal, so the file is corrupt "
          "or is not an OTF master file; restore it from a copy"));
    }
  }
  return streams;
}

std::optional<StreamFileName> StreamFileName::Parse(absl::string_view name) {
  absl::ConsumeSuffix(&name, ".z");
  const size_t extension_dot = name.rfind('.');
  const size_t stream_dot = name.substr(0, extension_dot).rfind('.');
  if (stream_dot == absl::string_view::npos) return std::nullopt;
  const auto* extension =
      std::ranges::find(kFileExtensions, name.substr(extension_dot + 1));
  if (extension == kFileExtensions.end()) return std::nullopt;
  const char* next = &name[stream_dot + 1];
  uint64_t stream = 0;
  if (!ReadHex(next, stream) || next != &name[extension_dot]) {
    return std::nullopt;
  }
  return StreamFileName{
      .stem = name.substr(0, stream_dot),
      .stream = stream,
      .type = static_cast<FileType>(extension - kFileExtensions.begin())};
}

std::string StreamFileName::ToString() const {
  return absl::StrCat(stem, ".", absl::Hex(stream), ".",
                      kFileExtensions[std::to_underlying(type)]);
}

}  // namespace traceq::otf
