#ifndef SERVER_RUNTIME_CGROUP_LIMITS_H_
#define SERVER_RUNTIME_CGROUP_LIMITS_H_

#include <cstdint>
#include <optional>
#include <string>

namespace traceq::server {

// The minimum limits over the process's cgroup and its ancestors. An unset
// field means unlimited.
struct CgroupLimits {
  // Supports cgroup v1 and v2. `path_prefix` is prepended to /proc and /sys.
  static CgroupLimits ReadForCurrentProcess(
      const std::string& path_prefix = "");

  std::optional<int> core_count = {};
  std::optional<uint64_t> memory_bytes = {};
};

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_CGROUP_LIMITS_H_
