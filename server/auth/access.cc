#include "server/auth/access.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/auth/identity.h"
#include "storage/base/status_macros.h"

namespace traceq::server {

absl::Status AccessControl::ValidateFiles() const {
  RETURN_IF_ERROR(tokens_.Validate());
  return grants_.Validate();
}

absl::StatusOr<std::string> AccessControl::Authenticate(
    absl::string_view authorization, absl::string_view common_name) const {
  constexpr absl::string_view kScheme = "bearer ";
  if (authorization.empty()) {
    if (ValidateIdentity(common_name).ok()) return std::string(common_name);
    return absl::UnauthenticatedError(
        "this daemon requires a token, or a client certificate whose common "
        "name is a valid identity; pass --token-file, or --cert and --key");
  }
  if (absl::StartsWithIgnoreCase(authorization, kScheme)) {
    std::optional<std::string> identity = tokens_.FindIdentity(
        absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
    if (identity.has_value()) return *std::move(identity);
  }
  return absl::UnauthenticatedError(
      "unknown or revoked token; ask the daemon's administrator for a new one");
}

}  // namespace traceq::server
