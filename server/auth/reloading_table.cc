#include "server/auth/reloading_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/runtime/config_text.h"
#include "server/runtime/log.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

// The coarsest timestamp resolution of a supported file system.
constexpr absl::Duration kTimestampGranularity = absl::Seconds(2);

absl::StatusOr<std::string> ReadTableText(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return MakeErrnoStatus("cannot read " + path);
  const File file(descriptor, path);
  struct stat file_stat = {};
  if (fstat(descriptor, &file_stat) != 0) {
    return MakeErrnoStatus("cannot read " + path);
  }
  if ((file_stat.st_mode & S_IWOTH) != 0) {
    return absl::FailedPreconditionError(
        path + ": the file is world-writable; run chmod o-w on it");
  }
  if (std::cmp_greater(file_stat.st_size, ReloadingTable::kMaxFileBytes)) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": the file must have at most ",
                     ReloadingTable::kMaxFileBytes >> 20, " MiB, got ",
                     file_stat.st_size, " bytes"));
  }
  ASSIGN_OR_RETURN(const std::string raw_text,
                   file.ReadPrefix(ReloadingTable::kMaxFileBytes));
  absl::StatusOr<std::string> text = NormalizeConfigText(raw_text);
  if (!text.ok()) return AddErrorContext(path, text.status());
  return text;
}

absl::StatusOr<ReloadingTable::Entry> ParseTableLine(
    absl::string_view line, ReloadingTable::EntryParser parse_entry) {
  const size_t colon = line.find(':');
  if (colon == absl::string_view::npos) {
    return absl::InvalidArgumentError(
        "expected a name and a colon, as in \"alice: ...\"");
  }
  return parse_entry(
      {std::string(absl::StripAsciiWhitespace(line.substr(0, colon))),
       std::string(absl::StripAsciiWhitespace(line.substr(colon + 1)))});
}

ReloadingTable::Snapshot LoadTable(const std::string& path,
                                   ReloadingTable::EntryParser parse_entry) {
  const absl::StatusOr<std::string> text = ReadTableText(path);
  if (!text.ok()) return {.entries = {}, .first_error = text.status()};

  ReloadingTable::Snapshot snapshot;
  size_t line_number = 0;
  for (absl::string_view line : absl::StrSplit(*text, '\n')) {
    ++line_number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find(" #")));
    if (line.empty() || line.front() == '#') continue;
    absl::StatusOr<ReloadingTable::Entry> entry =
        ParseTableLine(line, parse_entry);
    if (entry.ok()) {
      snapshot.entries.push_back(*std::move(entry));
    } else {
      snapshot.first_error.Update(absl::FailedPreconditionError(absl::StrCat(
          path, ": line ", line_number, ": ", entry.status().message())));
    }
  }
  return snapshot;
}

void LogReload(const std::string& path, const absl::Status& status) {
  if (status.ok()) {
    LogInfo("reloaded", {{"file", path}});
  } else {
    LogWarning("reloaded", status);
  }
}

}  // namespace

std::shared_ptr<const ReloadingTable::Snapshot> ReloadingTable::Read() const {
  const FileVersion version = FileVersion::FromPath(path_);
  // A second change within the timestamp granularity could leave `version`
  // unchanged, so a recently changed file is read again.
  const bool is_recently_changed =
      absl::AbsDuration(clock_.GetWallTime() - version.change_time) <
      kTimestampGranularity;

  const MutexLock lock(mutex_);
  const bool has_changed = version != loaded_version_;
  if (path_.empty() || (!has_changed && !needs_reload_)) return snapshot_;

  snapshot_ = std::make_shared<Snapshot>(LoadTable(path_, parse_entry_));
  if (has_changed && loaded_version_.has_value()) {
    LogReload(path_, snapshot_->first_error);
  }
  loaded_version_ = version;
  // RESOURCE_EXHAUSTED is transient: the process had no free file descriptor.
  needs_reload_ =
      is_recently_changed || absl::IsResourceExhausted(snapshot_->first_error);
  return snapshot_;
}

}  // namespace traceq::server
