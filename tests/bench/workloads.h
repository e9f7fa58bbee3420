// Generators of synthetic benchmark workloads.

#ifndef TESTS_BENCH_WORKLOADS_H_
#define TESTS_BENCH_WORKLOADS_H_

#include <cstddef>
#include <filesystem>

namespace traceq::bench {

// The variants of the trace that WriteCallTrace generates.
enum class WorkloadVariant {
  kNone,
  kSkewed,       // The first location has 99% of the events.
  kManyRegions,  // 50,000 regions; each iteration calls a different subset.
  kAttributes,   // Two attributes on every event.
};

// Writes an OTF2 trace in which each rank traverses a call tree of depth up to
// 24, with jittered timestamps, and exchanges messages with its ring
// neighbours.
void WriteCallTrace(const std::filesystem::path& directory,
                    size_t location_count, size_t event_count,
                    WorkloadVariant variant = WorkloadVariant::kNone);

inline constexpr size_t kSensorCount = 4;

// Writes an OTF2 trace in which each sensor is a random walk, sampled about
// once per millisecond.
void WriteSensorTrace(const std::filesystem::path& directory,
                      size_t sample_count);

// Writes `directory`/log.csv, with a random walk in each of kSensorCount
// columns.
void WriteSensorLog(const std::filesystem::path& directory, size_t row_count);

}  // namespace traceq::bench

#endif  // TESTS_BENCH_WORKLOADS_H_
