#include "server/runtime/cgroup_limits.h"

#include "gtest/gtest.h"
#include "tests/support/files.h"

namespace traceq::testing {
namespace {

server::CgroupLimits ReadLimitsFromFiles(
    const std::map<std::string, std::string>& files) {
  const TempDirectory root;
  for (const auto& [name, text] : files) WriteFile(root / name, text);
  return server::CgroupLimits::ReadForCurrentProcess(root.path());
}

TEST(CgroupLimits, UsesMinimumOverAncestorGroups) {
  const auto limits = ReadLimitsFromFiles(
      {{"proc/self/cgroup", "0::/slurm/job/step\n"},
       {"sys/fs/cgroup/slurm/memory.max", "9000\n"},
       {"sys/fs/cgroup/slurm/job/memory.max", "5000\n"},
       {"sys/fs/cgroup/slurm/job/step/memory.max", "max\n"},
       {"sys/fs/cgroup/slurm/cpu.max", "250000 100000\n"},
       {"sys/fs/cgroup/slurm/job/cpu.max", "max 100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 5000);
  EXPECT_EQ(limits.core_count, 3);
}

TEST(CgroupLimits, ReadsVersion1InContainer) {
  const auto limits = ReadLimitsFromFiles(
      {{"proc/self/cgroup", "4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"},
       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 7000);
  EXPECT_EQ(limits.core_count, 1);
}

TEST(CgroupLimits, LeavesUnlimitedValuesUnset) {
  const auto limits = ReadLimitsFromFiles(
      {{"proc/self/cgroup", "4:memory:/\n3:cpu:/\n"},
       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.memory_bytes, std::nullopt);
  EXPECT_EQ(limits.core_count, std::nullopt);
}

}  // namespace
}  // namespace traceq::testing
