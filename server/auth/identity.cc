#include "server/auth/identity.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace traceq::server {
namespace {

constexpr size_t kMaxIdentityBytes = 128;

bool IsForbiddenInIdentity(char character) {
  return absl::ascii_iscntrl(character) || character == '/' || character == ':';
}

}  // namespace

absl::Status ValidateIdentity(absl::string_view name) {
  if (name.empty() || name.size() > kMaxIdentityBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("NAME must have 1 to ", kMaxIdentityBytes, " bytes, got ",
                     name.size()));
  }
  if (absl::StrContains(".#*", name.front())) {
    return absl::InvalidArgumentError(
        "NAME must not start with '.', '#' or '*'");
  }
  if (absl::StripAsciiWhitespace(name) != name) {
    return absl::InvalidArgumentError(
        "NAME must not start or end with whitespace");
  }
  if (std::ranges::any_of(name, IsForbiddenInIdentity)) {
    return absl::InvalidArgumentError(
        "NAME must not contain '/', ':' or a control character");
  }
  return absl::OkStatus();
}

}  // namespace traceq::server
