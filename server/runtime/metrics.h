#ifndef SERVER_RUNTIME_METRICS_H_
#define SERVER_RUNTIME_METRICS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace traceq::server {

// Record a completed call or import. No metric or label identifies a trace or a
// user.
void RecordCallMetrics(const std::string& method, absl::StatusCode code,
                       absl::Duration duration);
void RecordImportMetrics(absl::StatusCode code, absl::Duration duration);

// A value collected at scrape time. It is a counter if `name` ends in "_total",
// and otherwise a gauge.
struct MetricSample {
  const char* name;
  const char* help;
  uint64_t value;
};

using SampleCallback =
    std::move_only_function<std::vector<MetricSample>() const>;

// Serves Prometheus metrics at /metrics on `address` until the returned handle
// is destroyed. Sets `port` to the bound port.
absl::StatusOr<std::shared_ptr<void>> ServeMetrics(
    const std::string& address, SampleCallback collect_samples, int& port);

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_METRICS_H_
