#include "server/runtime/resource_defaults.h"

#include <algorithm>

#include "storage/base/parallel.h"

namespace traceq::server {
namespace {

constexpr uint64_t kMemoryBytesWithoutCgroup = uint64_t{1} << 30;
constexpr uint64_t kMaxDefaultDaemonMemoryBytes = uint64_t{4} << 30;
constexpr uint64_t kMemoryBytesPerThread = 32 << 20;
constexpr int kMaxImporterCount = 4;

}  // namespace

uint64_t GetDefaultDaemonMemoryBytes(const CgroupLimits& limits) {
  if (!limits.memory_bytes.has_value()) return kMemoryBytesWithoutCgroup;
  return std::clamp(*limits.memory_bytes / 3, kMinMemoryBytes,
                    kMaxDefaultDaemonMemoryBytes);
}

uint64_t GetDefaultIndexerMemoryBytes(const CgroupLimits& limits) {
  if (!limits.memory_bytes.has_value()) return kMemoryBytesWithoutCgroup;
  return std::max(kMinMemoryBytes, *limits.memory_bytes / 4 * 3);
}

int GetDefaultThreadCount(const CgroupLimits& limits) {
  const int allowed_core_count = GetAllowedCoreCount();
  return std::min(allowed_core_count,
                  limits.core_count.value_or(allowed_core_count));
}

int LimitThreadCount(int thread_count, uint64_t memory_bytes) {
  return static_cast<int>(
      std::min<uint64_t>(thread_count, memory_bytes / kMemoryBytesPerThread));
}

int GetMaxImporterCount(const CgroupLimits& limits, uint64_t memory_bytes) {
  if (!limits.memory_bytes.has_value()) return kMaxImporterCount;
  const auto process_count =
      static_cast<int64_t>(*limits.memory_bytes / memory_bytes);
  return static_cast<int>(
      std::clamp<int64_t>(process_count - 1, 1, kMaxImporterCount));
}

}  // namespace traceq::server
