#include "server/runtime/resource_defaults.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace traceq::server {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;

TEST(ResourceDefaults, DaemonUsesThirdOfCgroupMemoryWithinBounds) {
  EXPECT_EQ(GetDefaultDaemonMemoryBytes({}), kGibibyte);
  EXPECT_EQ(GetDefaultDaemonMemoryBytes({.memory_bytes = 6 * kGibibyte}),
            2 * kGibibyte);
  EXPECT_EQ(GetDefaultDaemonMemoryBytes({.memory_bytes = 60 * kGibibyte}),
            4 * kGibibyte);
  EXPECT_EQ(GetDefaultDaemonMemoryBytes({.memory_bytes = 1000}),
            kMinMemoryBytes);
}

TEST(ResourceDefaults, IndexerUsesThreeQuartersOfCgroupMemory) {
  EXPECT_EQ(GetDefaultIndexerMemoryBytes({}), kGibibyte);
  EXPECT_EQ(GetDefaultIndexerMemoryBytes({.memory_bytes = 60 * kGibibyte}),
            45 * kGibibyte);
}

TEST(ResourceDefaults, ImportersFitInCgroupBesideDaemon) {
  EXPECT_EQ(GetMaxImporterCount({}, kGibibyte), 4);
  EXPECT_EQ(GetMaxImporterCount({.memory_bytes = 3 * kGibibyte}, kGibibyte), 2);
  EXPECT_EQ(GetMaxImporterCount({.memory_bytes = 9 * kGibibyte}, kGibibyte), 4);
  EXPECT_EQ(GetMaxImporterCount({.memory_bytes = 1000}, kGibibyte), 1);
}

TEST(ResourceDefaults, ThreadCountFollowsCgroupAndMemory) {
  EXPECT_EQ(GetDefaultThreadCount({.core_count = 1}), 1);
  EXPECT_EQ(LimitThreadCount(64, kGibibyte), 32);
  EXPECT_EQ(LimitThreadCount(3, kGibibyte), 3);
}

}  // namespace
}  // namespace traceq::server
