#ifndef SERVER_AUTH_IDENTITY_H_
#define SERVER_AUTH_IDENTITY_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace traceq::server {

// Returns INVALID_ARGUMENT unless `name` is safe as a path component, because
// an identity is substituted for %u in grants. The message does not quote
// `name`, which could be a token pasted by mistake.
absl::Status ValidateIdentity(absl::string_view name);

}  // namespace traceq::server

#endif  // SERVER_AUTH_IDENTITY_H_
