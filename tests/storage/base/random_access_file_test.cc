#include "storage/base/random_access_file.h"

#include <array>

#include "gmock/gmock.h"
#include "tests/support/fake_file.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

TEST(RandomAccessFile, ReadPrefixStopsAtLimitOrEndOfFile) {
  const FakeFile file("abcdef");
  EXPECT_EQ(ValueOrThrow(file.ReadPrefix(4)), "abcd");
  EXPECT_EQ(ValueOrThrow(file.ReadPrefix(SIZE_MAX)), "abcdef");
  EXPECT_EQ(file.GetReadCount(), 2);
  EXPECT_EQ(file.GetReadBytes(), 10);
}

TEST(FakeFile, FailsOnlySelectedReads) {
  FakeFile file("abcdef");
  file.FailReads(
      {.begin_offset = 2, .end_offset = 4, .skip_count = 1, .max_count = 1});
  std::array<uint8_t, 2> bytes = {};
  EXPECT_TRUE(file.ReadAt(2, bytes).ok());  // Skipped.
  EXPECT_TRUE(file.ReadAt(0, bytes).ok());  // Before the range.
  EXPECT_TRUE(file.ReadAt(4, bytes).ok());  // After the range.
  EXPECT_TRUE(absl::IsUnavailable(file.ReadAt(1, bytes).status()));
  EXPECT_TRUE(file.ReadAt(1, bytes).ok());
}

TEST(FakeFile, CorruptsAndTruncatesUntilFaultsAreCleared) {
  FakeFile file("abcdef");
  file.CorruptByte(1);
  file.Truncate(3);
  EXPECT_EQ(ValueOrThrow(file.ReadPrefix(10)),
            std::string({'a', static_cast<char>(~'b'), 'c'}));
  file.ClearFaults();
  EXPECT_EQ(ValueOrThrow(file.ReadPrefix(10)), "abcdef");
}

}  // namespace
}  // namespace traceq::testing
