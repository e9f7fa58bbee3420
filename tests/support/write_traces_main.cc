// traceq_write_traces DIRECTORY: writes the archives that the Python tests
// query and that seed the fuzzers.

#include <bit>
#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/conformance/otf2_oracle.h"
#include "tests/conformance/otf_oracle.h"
#include "tests/support/test_trace.h"
#include "tests/support/three_formats.h"

namespace traceq::testing {
namespace {

// Each name breaks some output format or consumer unless it is escaped.
void WriteSpecialCharacterNames(const fs::path& directory) {
  const std::vector<std::string> names = {
      "<script>a&b</script>",         "say \"hi\" it's",
      "\033[31mred\033]0;x\007",      "=1+1",
      "$(touch ran)`touch ran`",      "漢字\xff\uFFFF\u202E",
      std::string(300, 'x') + "\nend"};
  TestTrace trace({0, 1});
  for (size_t i = 0; i < names.size(); ++i) {
    trace.DefineRegion(i, names[i]);
    trace.DefineMetric(i, names[i], Type::kUint64);
    const LocationId thread = 10 + i;
    trace.Define(kinds::kLocation,
                 {thread, trace.Intern(names[i]), 1, 0, 1, 0, 0, 0});
    for (const LocationId location : {LocationId{0}, thread}) {
      trace.AddEnter(location, 100 * i, i);
      trace.AddSample(location, 100 * i + 1, i, Type::kUint64,
                      ~uint64_t{0} - 1 - i);
      trace.Add(location, 100 * i + 2, kinds::kSend, {1, 0, 3, 4096, 0});
      trace.AddLeave(location, 100 * i + 100, i);
    }
  }
  trace.WriteOtf2(directory);
}

// Rank r is in region `low` if r < 500, else in `high`, and sends r bytes to
// the next rank.
void WriteManyRanks(const fs::path& directory) {
  constexpr uint64_t kRankCount = 1000;
  std::vector<LocationId> ranks(kRankCount);
  for (uint64_t rank = 0; rank < kRankCount; ++rank) ranks[rank] = 5000 - rank;
  TestTrace trace(ranks);
  trace.DefineRegion(0, "low");
  trace.DefineRegion(1, "high");
  trace.DefineMetric(0, "load", Type::kDouble);
  for (uint64_t rank = 0; rank < kRankCount; ++rank) {
    trace.AddEnter(ranks[rank], 0, 2 * rank / kRankCount);
    trace.Add(ranks[rank], 5, kinds::kSend,
              {(rank + 1) % kRankCount, 0, 3, rank, 0});
    for (const Ticks time : {10, 500, 501}) {
      trace.AddSample(
          ranks[rank], time, 0, Type::kDouble,
          std::bit_cast<uint64_t>(rank == 7 && time == 500 ? 100.0 : 1.0));
    }
    trace.AddLeave(ranks[rank], 999, 2 * rank / kRankCount);
  }
  trace.WriteOtf2(directory);
}

// Writes a trace larger than any buffer between the daemon and a client.
void WriteLongTrace(const fs::path& directory) {
  constexpr Ticks kCallCount = 500'000;
  TestTrace trace({0, 1, 2, 3}, 1'000'000'000);
  Random random(1);
  for (RegionId region = 0; region < 5; ++region) {
    trace.DefineRegion(region, absl::StrCat("f", region));
  }
  for (LocationId location = 0; location < 4; ++location) {
    for (Ticks call = 0; call < kCallCount; ++call) {
      trace.AddCall(location, 400'000 * call,
                    400'000 * call + random.NextBelow(400'000),
                    random.NextBelow(5));
    }
  }
  trace.WriteOtf2(directory);
}

// Writes traces that each exceed one of the importer's limits.
void WriteOverLimitTraces(const fs::path& directory) {
  TestTrace deep_stack;
  for (Ticks time = 0; time < 2'100'000; ++time) {
    deep_stack.AddEnter(0, time, 0);
  }
  deep_stack.WriteOtf2(directory / "deep");

  TestTrace misnested;
  constexpr Ticks kFrameCount = 100'000;
  for (Ticks time = 0; time < kFrameCount; ++time) {
    misnested.AddEnter(0, time, time);
  }
  for (Ticks time = 0; time < kFrameCount; ++time) {
    misnested.AddLeave(0, kFrameCount + time, time);
  }
  misnested.WriteOtf2(directory / "misnested");
}

}  // namespace
}  // namespace traceq::testing

int main(int argc, char** argv) try {
  namespace testing = traceq::testing;
  if (argc != 2) {
    throw std::invalid_argument("usage: traceq_write_traces DIRECTORY");
  }
  const testing::fs::path directory = argv[1];
  testing::fs::remove_all(directory / "seeds");
  testing::WriteEveryKindWithLibotf2(directory / "seeds/otf2", 1);
  for (const bool long_form : {false, true}) {
    const testing::fs::path seed_directory =
        directory / (long_form ? "seeds/otf-long" : "seeds/otf-short");
    testing::fs::create_directories(seed_directory);
    testing::WriteEveryRecordWithLibotf(seed_directory, long_form,
                                        /*compressed=*/false);
  }
  testing::WriteSpecialCharacterNames(directory / "special_characters");
  testing::WriteManyRanks(directory / "many");
  testing::WriteLongTrace(directory / "long");
  testing::WriteOverLimitTraces(directory / "over_limit");
  testing::WriteRingInThreeFormats(directory / "ring");
  for (uint64_t seed = 0; seed < 4; ++seed) {
    testing::GenerateRandomTrace(seed, {.non_monotonic_time = seed == 3})
        .WriteOtf2(directory / absl::StrCat("random", seed));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "traceq_write_traces: " << error.what() << '\n';
  return 1;
}
