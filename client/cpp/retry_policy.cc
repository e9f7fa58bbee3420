#include "client/cpp/retry_policy.h"

#include <algorithm>
#include <format>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "client/cpp/environment.h"

namespace traceq::client {

absl::StatusOr<absl::Duration> GetKeepaliveInterval() {
  constexpr int kDefaultSeconds = 20;
  constexpr int kMaxSeconds = 3600;
  const std::string text = GetEnv("TRACEQ_KEEPALIVE_SECONDS");
  if (text.empty()) return absl::Seconds(kDefaultSeconds);
  int seconds = 0;
  if (!std::ranges::all_of(text, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(text, &seconds) || seconds < 1 ||
      seconds > kMaxSeconds) {
    return absl::InvalidArgumentError(std::format(
        "TRACEQ_KEEPALIVE_SECONDS must be an integer in [1, {}], got {}",
        kMaxSeconds, text));
  }
  return absl::Seconds(seconds);
}

std::optional<absl::Duration> RetryPolicy::GetNextDelay(MonotonicTime now) {
  constexpr absl::Duration kMaxDelay = absl::Seconds(2);
  const absl::Duration delay = next_delay_;
  if (now + delay > deadline_) return std::nullopt;
  next_delay_ = std::min(2 * delay, kMaxDelay);
  return delay;
}

}  // namespace traceq::client
