#ifndef SERVER_AUTH_ACCESS_SCOPE_H_
#define SERVER_AUTH_ACCESS_SCOPE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/base/confined_directory.h"

namespace traceq::server {

// The parts of the root directory that one identity may access.
class AccessScope {
 public:
  // `grants` are directories relative to `root`. "." grants the whole root.
  AccessScope(ConfinedDirectory root, const std::vector<std::string>& grants);

  // Returns the root, confined to the grant that contains `path`, or
  // PERMISSION_DENIED. The check is lexical, so it does not reveal whether
  // `path` exists.
  absl::StatusOr<ConfinedDirectory> GetConfinedRoot(
      const std::string& path) const;

  // Returns the grants under `directory`, relative to it, in listing order.
  std::vector<std::filesystem::path> ListGrantsUnder(
      const std::string& directory) const;

  std::filesystem::path ToRelativePath(const std::string& path) const {
    return root_.MakeRelative(path);
  }

 private:
  std::filesystem::path ToAbsolutePath(const std::string& path) const;

  ConfinedDirectory root_;
  // Absolute and sorted. No grant contains another.
  std::vector<std::filesystem::path> grants_;
};

}  // namespace traceq::server

#endif  // SERVER_AUTH_ACCESS_SCOPE_H_
