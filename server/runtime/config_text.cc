#include "server/runtime/config_text.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "storage/base/text.h"

namespace traceq::server {

absl::StatusOr<std::string> NormalizeConfigText(absl::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return absl::FailedPreconditionError(
        "the file contains a NUL byte; save it as UTF-8");
  }
  return absl::StrReplaceAll(StripByteOrderMark(text),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace traceq::server
