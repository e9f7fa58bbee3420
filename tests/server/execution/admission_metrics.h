#ifndef TESTS_SERVER_EXECUTION_ADMISSION_METRICS_H_
#define TESTS_SERVER_EXECUTION_ADMISSION_METRICS_H_

#include <cstdint>
#include <stdexcept>
#include <string>

#include "server/execution/admission.h"

namespace traceq::testing {

inline uint64_t GetAdmissionMetric(const server::AdmissionController& admission,
                                   const std::string& name) {
  for (const server::MetricSample& sample : admission.CollectMetrics()) {
    if (sample.name == name) return sample.value;
  }
  throw std::invalid_argument("no metric named " + name);
}

}  // namespace traceq::testing

#endif  // TESTS_SERVER_EXECUTION_ADMISSION_METRICS_H_
