// The token file, which has a line "NAME: sha256-HEX" for each token.

#ifndef SERVER_AUTH_TOKENS_H_
#define SERVER_AUTH_TOKENS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/auth/reloading_table.h"
#include "storage/base/clock.h"

namespace traceq::server {

// Generates a random token for `identity`, appends its hash to the token file
// at `path`, and returns the token.
absl::StatusOr<std::string> AddToken(const std::string& path,
                                     const std::string& identity);

// Thread-safe.
class TokenTable {
 public:
  TokenTable(std::string path, const Clock& clock);

  // Returns the first error in the file.
  absl::Status Validate() const { return table_.Read()->first_error; }

  std::optional<std::string> FindIdentity(absl::string_view token) const;

 private:
  ReloadingTable table_;
};

}  // namespace traceq::server

#endif  // SERVER_AUTH_TOKENS_H_
