#include "client/cli/output/output.h"

#include <unistd.h>

#include <cerrno>

#include "storage/base/error.h"
#include "storage/base/posix.h"

namespace traceq::cli {

namespace {

constexpr char kBrokenPipeReason[] = "BROKEN_PIPE";

}  // namespace

bool IsBrokenPipe(const absl::Status& status) {
  return GetErrorDetails(status).reason == kBrokenPipeReason;
}

void WriteToStderr(absl::string_view text) { WriteAll(STDERR_FILENO, text); }

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

void Output::Flush() {
  if (status_.ok() && !WriteAll(descriptor_, GetTextFrom(0))) {
    if (errno == EPIPE) {
      status_ = AttachDetails(absl::CancelledError(name_ + " was closed"),
                              {.reason = kBrokenPipeReason});
    } else {
      status_ = MakeErrnoStatus("cannot write " + name_);
    }
  }
  size_ = 0;
}

}  // namespace traceq::cli
