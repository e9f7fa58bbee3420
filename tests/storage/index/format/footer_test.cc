#include "storage/index/format/footer.h"

#include "gtest/gtest.h"

namespace traceq {
namespace {

// A new hash makes every user rebuild every index. If you changed a stored
// kind, an anomaly or kFormatVersion on purpose, update the value.
TEST(Footer, FormatHashIsPinned) {
  EXPECT_EQ(GetFormatHash(), 0xA4AD'56EF'CB9C'582DU);
}

TEST(Footer, DistinguishesOutOfDateFromCorrupt) {
  constexpr uint64_t kArchiveFingerprint = 5;
  const Footer valid = Footer::Create({.fingerprint = kArchiveFingerprint});
  const auto verify_with_changed = [&](uint64_t Footer::* member) {
    Footer footer = valid;
    ++(footer.*member);
    return footer.Verify(kArchiveFingerprint);
  };
  EXPECT_EQ(valid.Verify(kArchiveFingerprint), Footer::State::kValid);
  EXPECT_EQ(valid.Verify(kArchiveFingerprint + 1), Footer::State::kOutOfDate);
  EXPECT_EQ(verify_with_changed(&Footer::version), Footer::State::kOutOfDate);
  EXPECT_EQ(verify_with_changed(&Footer::format_hash),
            Footer::State::kOutOfDate);
  EXPECT_EQ(verify_with_changed(&Footer::magic), Footer::State::kCorrupt);
  EXPECT_EQ(verify_with_changed(&Footer::metadata_checksum),
            Footer::State::kCorrupt);
}

}  // namespace
}  // namespace traceq
