#ifndef CLIENT_CLI_OUTPUT_OUTPUT_FILE_H_
#define CLIENT_CLI_OUTPUT_OUTPUT_FILE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/cli/output/output.h"

namespace traceq::cli {

// Calls `write` on a temporary file and renames it to `path` on success, so
// that no partial file appears, even if a signal terminates the process. A
// replaced file keeps its permissions. "-"
// means standard output; a device or pipe is written directly. Not reentrant or
// thread-safe.
absl::Status WriteFileAtomically(
    const std::string& path, absl::FunctionRef<absl::Status(Output&)> write);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_OUTPUT_FILE_H_
