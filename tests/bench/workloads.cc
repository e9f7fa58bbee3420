#include "tests/bench/workloads.h"

#include <format>
#include <fstream>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tests/support/test_trace.h"

namespace traceq::bench {
namespace {

using testing::Otf2FileWriter;
using testing::Random;
using testing::TestTrace;

constexpr RegionId kFunctionCount = 60;
constexpr RegionId kSendRegion = kFunctionCount;
constexpr RegionId kRecvRegion = kFunctionCount + 1;

// Returns the events of one iteration. Every iteration repeats the same calls,
// as in a real solver.
std::vector<std::pair<Kind, RegionId>> MakeIteration() {
  constexpr size_t kMaxDepth = 24;
  constexpr size_t kStepCount = 200;
  Random random(1);
  std::vector<std::pair<Kind, RegionId>> steps;
  std::vector<RegionId> stack;
  while (steps.size() < kStepCount || !stack.empty()) {
    if (steps.size() < kStepCount && stack.size() < kMaxDepth &&
        (stack.empty() || !random.OneIn(3))) {
      stack.push_back(random.NextBelow(kFunctionCount));
      steps.emplace_back(kinds::kEnter, stack.back());
      continue;
    }
    if (random.OneIn(4)) {
      steps.insert(steps.end(), {{kinds::kEnter, kSendRegion},
                                 {kinds::kSend, 0},
                                 {kinds::kLeave, kSendRegion},
                                 {kinds::kEnter, kRecvRegion},
                                 {kinds::kRecv, 0},
                                 {kinds::kLeave, kRecvRegion}});
    }
    steps.emplace_back(kinds::kLeave, stack.back());
    stack.pop_back();
  }
  return steps;
}

TestTrace DefineRanks(size_t rank_count) {
  std::vector<LocationId> ranks(rank_count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return TestTrace(ranks, 1'000'000'000);
}

}  // namespace

void WriteCallTrace(const std::filesystem::path& directory,
                    size_t location_count, size_t event_count,
                    WorkloadVariant variant) {
  constexpr Ticks kMeanStepTicks = 3000;  // Matches the md workload.
  TestTrace trace = DefineRanks(location_count);
  for (RegionId id = 0; id < kFunctionCount; ++id)
    trace.DefineRegion(id, absl::StrCat("solver_function_", id));
  trace.DefineRegion(kSendRegion, "MPI_Send", enums::kParadigmMpi);
  trace.DefineRegion(kRecvRegion, "MPI_Recv", enums::kParadigmMpi);
  constexpr RegionId kKernelRegionCount = 50'000;
  for (RegionId id = kRecvRegion + 1;
       variant == WorkloadVariant::kManyRegions &&
       id < kKernelRegionCount + kRecvRegion + 1;
       ++id)
    trace.DefineRegion(id, absl::StrCat("kernel_", id));
  for (uint64_t id = 0; variant == WorkloadVariant::kAttributes && id < 2; ++id)
    trace.Define(GetDefinitionKind("attribute"),
                 {id, trace.Intern(absl::StrCat("attribute", id)),
                  ToTypeTag(Type::kUint64), 0});
  trace.WriteOtf2(directory);

  const auto iteration = MakeIteration();
  for (uint64_t rank = 0; rank < location_count; ++rank) {
    Otf2FileWriter file(directory / absl::StrCat("traces/", rank, ".evt"),
                        true);
    Random random(rank);
    const size_t rank_event_count =
        variant != WorkloadVariant::kSkewed ? event_count / location_count
        : rank == 0                         ? event_count / 100 * 99
                    : event_count / 100 / (location_count - 1);
    std::vector<Attribute> attributes;
    for (size_t i = 0; i < rank_event_count; ++i) {
      auto [kind, region] = iteration[i % iteration.size()];
      if (variant == WorkloadVariant::kManyRegions && region < kFunctionCount)
        region = kRecvRegion + 1 +
                 (region + i / iteration.size() * kFunctionCount) %
                     kKernelRegionCount;
      if (variant == WorkloadVariant::kAttributes)
        attributes = {{0, Type::kUint64, i / 100},
                      {1, Type::kUint64, random.NextBelow(1000)}};
      const Ticks time = i * kMeanStepTicks + random.NextBelow(kMeanStepTicks);
      if (kind == kinds::kEnter || kind == kinds::kLeave) {
        file.Write(kind, time, {region}, attributes);
      } else {
        const uint64_t peer =
            (rank + (kind == kinds::kSend ? 1 : location_count - 1)) %
            location_count;
        file.Write(kind, time, {peer, TestTrace::kWorld, 0, 4096, peer},
                   attributes);
      }
    }
    file.Finish();
  }
}

void WriteSensorTrace(const std::filesystem::path& directory,
                      size_t sample_count) {
  TestTrace trace = DefineRanks(kSensorCount);
  for (uint64_t id = 0; id < kSensorCount; ++id)
    trace.DefineMetric(id, absl::StrCat("power", id), Type::kInt64);
  trace.WriteOtf2(directory);
  for (uint64_t id = 0; id < kSensorCount; ++id) {
    Otf2FileWriter file(directory / absl::StrCat("traces/", id, ".evt"), true);
    Random random(id);
    uint64_t microwatts = 300'000'000;
    for (size_t i = 0; i < sample_count / kSensorCount; ++i) {
      microwatts += random.NextBelow(20'001) - 10'000;
      file.Write(kinds::kMetric, i * 1'000'000 + random.NextBelow(50'000),
                 {id, 1, ToTypeTag(Type::kInt64), microwatts});
    }
    file.Finish();
  }
}

void WriteSensorLog(const std::filesystem::path& directory, size_t row_count) {
  std::filesystem::create_directories(directory);
  std::ofstream file(directory / "log.csv");
  file << "time";
  for (size_t id = 0; id < kSensorCount; ++id) file << ",power" << id << " [W]";
  Random random(1);
  std::vector<double> watts(kSensorCount, 300);
  for (size_t i = 0; i < row_count; ++i) {
    file << std::format("\n{}.{:03}", 1'800'000'000 + i / 1000, i % 1000);
    for (double& value : watts) {
      value += (static_cast<double>(random.NextBelow(21)) - 10) / 100;
      file << std::format(",{:.2f}", value);
    }
  }
  file << '\n';
}

}  // namespace traceq::bench
