// How a client detects a disconnection and when it retries. The Python package
// has the same rules; tests/client/connection_cases.json tests both.

#ifndef CLIENT_CPP_RETRY_POLICY_H_
#define CLIENT_CPP_RETRY_POLICY_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "storage/base/clock.h"

namespace traceq::client {

// Whether a call that the client did not cancel, and that ended with `code`,
// lost its connection. A daemon cancels its calls when it shuts down.
inline bool IsDisconnection(absl::StatusCode code) {
  return code == absl::StatusCode::kUnavailable ||
         code == absl::StatusCode::kCancelled;
}

// Returns the interval of the pings that detect a disconnection and keep an
// idle connection open: $TRACEQ_KEEPALIVE_SECONDS, by default 20 seconds.
absl::StatusOr<absl::Duration> GetKeepaliveInterval();

// The exponential backoff after one disconnection.
class RetryPolicy {
 public:
  // No retry starts later than `deadline`.
  explicit RetryPolicy(MonotonicTime deadline) : deadline_(deadline) {}

  // Returns the delay before the next retry, or nullopt if there is none.
  std::optional<absl::Duration> GetNextDelay(MonotonicTime now);

 private:
  MonotonicTime deadline_;
  absl::Duration next_delay_ = absl::Milliseconds(50);
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_RETRY_POLICY_H_
