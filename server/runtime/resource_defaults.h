#ifndef SERVER_RUNTIME_RESOURCE_DEFAULTS_H_
#define SERVER_RUNTIME_RESOURCE_DEFAULTS_H_

#include <cstdint>

#include "server/runtime/cgroup_limits.h"

namespace traceq::server {

inline constexpr uint64_t kMinMemoryBytes = 64 << 20;

// The defaults of --memory. A daemon leaves cgroup memory for at least two
// importers.
uint64_t GetDefaultDaemonMemoryBytes(const CgroupLimits& limits);
uint64_t GetDefaultIndexerMemoryBytes(const CgroupLimits& limits);

// The default of --threads.
int GetDefaultThreadCount(const CgroupLimits& limits);

// Returns `thread_count`, reduced to what `memory_bytes` supports.
int LimitThreadCount(int thread_count, uint64_t memory_bytes);

// Returns how many importers fit in the cgroup beside the daemon if each of
// these processes uses `memory_bytes`. It is at least 1.
int GetMaxImporterCount(const CgroupLimits& limits, uint64_t memory_bytes);

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_RESOURCE_DEFAULTS_H_
