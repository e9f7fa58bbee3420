#include "server/auth/access_scope.h"

#include <algorithm>
#include <utility>

#include "absl/status/status.h"

namespace traceq::server {
namespace {

namespace fs = std::filesystem;

}  // namespace

AccessScope::AccessScope(ConfinedDirectory root,
                         const std::vector<std::string>& grants)
    : root_(std::move(root)) {
  std::vector<fs::path> sorted_grants;
  sorted_grants.reserve(grants.size());
  for (const std::string& grant : grants) {
    sorted_grants.push_back(ToAbsolutePath(grant));
  }
  std::ranges::sort(sorted_grants);
  for (fs::path& grant : sorted_grants) {
    if (!IsBeneath(root_.real_path(), grant)) continue;
    const bool is_nested = !grants_.empty() && IsBeneath(grants_.back(), grant);
    if (!is_nested) grants_.push_back(std::move(grant));
  }
}

fs::path AccessScope::ToAbsolutePath(const std::string& path) const {
  const fs::path relative = root_.MakeRelative(path);
  if (relative == ".") return root_.real_path();
  return (root_.real_path() / relative).lexically_normal();
}

absl::StatusOr<ConfinedDirectory> AccessScope::GetConfinedRoot(
    const std::string& path) const {
  if (!grants_.empty() && grants_.front() == root_.real_path()) return root_;
  const fs::path absolute = ToAbsolutePath(path);
  for (const fs::path& grant : grants_) {
    if (IsBeneath(grant, absolute)) return root_.ConfineTo(grant);
  }
  return absl::PermissionDeniedError(
      path +
      ": not in a directory that is granted to you; `traceq ls` lists the "
      "traces that you may read");
}

std::vector<fs::path> AccessScope::ListGrantsUnder(
    const std::string& directory) const {
  const fs::path absolute = ToAbsolutePath(directory);
  std::vector<fs::path> relative_grants;
  for (const fs::path& grant : grants_) {
    if (IsBeneath(root_.real_path(), absolute) && IsBeneath(absolute, grant)) {
      relative_grants.push_back(grant.lexically_relative(absolute));
    }
  }
  return relative_grants;
}

}  // namespace traceq::server
