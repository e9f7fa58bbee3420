#include "server/auth/grants.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_replace.h"
#include "server/auth/identity.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

constexpr char kAnyIdentity[] = "*";

absl::StatusOr<ReloadingTable::Entry> ParseGrantEntry(
    ReloadingTable::Entry entry) {
  if (entry.name != kAnyIdentity) {
    RETURN_IF_ERROR(ValidateIdentity(entry.name));
  }
  std::filesystem::path directory =
      std::filesystem::path(entry.value).lexically_normal();
  if (directory.empty() || directory.is_absolute() ||
      *directory.begin() == "..") {
    return absl::InvalidArgumentError(
        "the value is not a directory under the root; use a path relative to "
        "the root, or . for the whole root");
  }
  const bool has_trailing_slash = !directory.has_filename();
  if (has_trailing_slash) directory = directory.parent_path();
  entry.value = directory;
  return entry;
}

}  // namespace

GrantTable::GrantTable(std::string path, const Clock& clock)
    : table_(std::move(path), ParseGrantEntry, clock) {}

std::vector<std::string> GrantTable::ListDirectories(
    const std::string& identity) const {
  std::vector<std::string> directories;
  const auto snapshot = table_.Read();
  for (const auto& [name, directory] : snapshot->entries) {
    if (name == identity || name == kAnyIdentity) {
      directories.push_back(absl::StrReplaceAll(directory, {{"%u", identity}}));
    }
  }
  return directories;
}

}  // namespace traceq::server
