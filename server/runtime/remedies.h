#ifndef SERVER_RUNTIME_REMEDIES_H_
#define SERVER_RUNTIME_REMEDIES_H_

#include "absl/status/status.h"

namespace traceq::server {

// Appends the traceqd flag that resolves `status`, selected by the reason in
// its ErrorDetails. Returns any other status unchanged. Call it once, where a
// status leaves traceqd: in a response, in the log or on stderr.
absl::Status AddDaemonRemedy(const absl::Status& status);

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_REMEDIES_H_
