#include "storage/index/format/series_page.h"

#include <array>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "storage/index/format/block_writer.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

TEST(SampleRunIterator, VisitsEverySampleOnceWhetherSkippingOrDescending) {
  // The first page has three levels, and its last leaf has no sibling.
  constexpr size_t kFirstPageSamples = 16 * SampleRun::kMaxLeafSamples + 1;
  std::vector<Sample> samples(kFirstPageSamples + 300);
  for (size_t i = 0; i < samples.size(); ++i) {
    samples[i] = {.time = i, .bits = 2 * i};
  }
  const TempDirectory directory;
  const auto writer = ValueOrThrow(BlockWriter::Create(directory / "index", 1));
  const std::array pages = {
      WriteSeriesPage(*writer, Type::kUint64,
                      std::span(samples).first(kFirstPageSamples)),
      WriteSeriesPage(*writer, Type::kUint64,
                      std::span(samples).subspan(kFirstPageSamples))};
  const BlockReader reader = writer->CreateReader();

  for (const Ticks target_time : {0, 1500, 2048, 2300}) {
    SampleRunIterator runs(reader, pages);
    Ticks next_time = 0;
    std::vector<Sample> leaf_samples;
    while (runs.Valid()) {
      const SampleStats stats = runs.stats();
      ASSERT_EQ(stats.first.time, next_time);
      const bool contains_target =
          next_time <= target_time && target_time <= stats.last.time;
      if (contains_target && !runs.is_leaf()) {
        ValueOrThrow(runs.Expand());
        continue;
      }
      if (contains_target) ValueOrThrow(runs.ReadSamples(leaf_samples));
      next_time += stats.sample_count;
      runs.Next();
    }
    EXPECT_EQ(next_time, samples.size());
    EXPECT_EQ(leaf_samples.at(target_time - leaf_samples.at(0).time).bits,
              2 * target_time);
  }
}

}  // namespace
}  // namespace traceq::testing
