#include "server/runtime/cgroup_limits.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"

namespace traceq::server {
namespace {

namespace fs = std::filesystem;

// Returns the leading positive integers in `path`; none for "max" or -1.
std::vector<int64_t> ReadPositiveIntegers(const fs::path& path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  int64_t number = 0;
  while (file >> number && number > 0) numbers.push_back(number);
  return numbers;
}

// Lowers `limits` to those set in `cgroup_directory`.
void ApplyGroupLimits(const fs::path& cgroup_directory, CgroupLimits& limits) {
  constexpr int64_t kUnlimited = int64_t{1} << 60;
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadPositiveIntegers(cgroup_directory / name)) {
      if (bytes >= kUnlimited) continue;
      limits.memory_bytes =
          std::min<uint64_t>(limits.memory_bytes.value_or(bytes), bytes);
    }
  }
  std::vector<int64_t> quota_and_period;
  for (const char* name :
       {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    quota_and_period.append_range(
        ReadPositiveIntegers(cgroup_directory / name));
  }
  if (quota_and_period.size() != 2) return;
  const auto core_count =
      static_cast<int>((quota_and_period[0] - 1) / quota_and_period[1] + 1);
  limits.core_count =
      std::min(limits.core_count.value_or(core_count), core_count);
}

}  // namespace

CgroupLimits CgroupLimits::ReadForCurrentProcess(
    const std::string& path_prefix) {
  CgroupLimits limits;
  std::ifstream cgroup_file(path_prefix + "/proc/self/cgroup");
  for (std::string line; std::getline(cgroup_file, line);) {
    // Each line is ID:CONTROLLERS:PATH. In a container, only the top directory
    // of PATH may exist.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    fs::path cgroup_directory = path_prefix + "/sys/fs/cgroup/" + fields[1];
    ApplyGroupLimits(cgroup_directory, limits);
    for (const fs::path& component : fs::path(fields[2]).relative_path()) {
      cgroup_directory /= component;
      ApplyGroupLimits(cgroup_directory, limits);
    }
  }
  return limits;
}

}  // namespace traceq::server
