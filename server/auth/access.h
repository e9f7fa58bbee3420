#ifndef SERVER_AUTH_ACCESS_H_
#define SERVER_AUTH_ACCESS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/auth/grants.h"
#include "server/auth/tokens.h"
#include "storage/base/clock.h"

namespace traceq::server {

// Authenticates TCP callers and looks up the directories they may read. A
// change to either file applies from the next call. Thread-safe.
class AccessControl {
 public:
  AccessControl(const std::string& tokens_path, const std::string& grants_path,
                const Clock& clock)
      : tokens_(tokens_path, clock), grants_(grants_path, clock) {}

  // Returns the first error in the token file or the access file. Called at
  // startup, where the error can be reported to the administrator.
  absl::Status ValidateFiles() const;

  // Returns the identity for `authorization`, the value of the "authorization"
  // header. If that is empty, uses `common_name`, which must come from a
  // verified certificate. Returns UNAUTHENTICATED on failure.
  absl::StatusOr<std::string> Authenticate(absl::string_view authorization,
                                           absl::string_view common_name) const;

  // Returns the directories granted to `identity`, relative to the root. "."
  // grants the whole root.
  std::vector<std::string> GetGrants(const std::string& identity) const {
    return grants_.ListDirectories(identity);
  }

 private:
  TokenTable tokens_;
  GrantTable grants_;
};

}  // namespace traceq::server

#endif  // SERVER_AUTH_ACCESS_H_
