#include "server/runtime/remedies.h"

#include "storage/base/error.h"

namespace traceq::server {

absl::Status AddDaemonRemedy(const absl::Status& status) {
  const ErrorDetails details = GetErrorDetails(status);
  if (details.reason == error_reasons::kIndexUnwritable) {
    return AddRemedy(status, "choose another directory with --index-dir");
  }
  if (details.reason == error_reasons::kShardsMissing) {
    return AddRemedy(status, "index each with --shard I/" + details.value);
  }
  if (details.reason == error_reasons::kMemoryLimit) {
    return AddRemedy(status, "raise traceqd's --memory");
  }
  return status;
}

}  // namespace traceq::server
