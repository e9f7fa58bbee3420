#include "server/auth/reloading_table.h"

#include <sys/stat.h>

#include <filesystem>
#include <format>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"

namespace traceq::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::traceq::testing::WriteFile;

class ReloadingTableTest : public ::testing::Test {
 protected:
  static absl::StatusOr<ReloadingTable::Entry> ParseEntry(
      ReloadingTable::Entry entry) {
    if (entry.value == "invalid") return absl::InvalidArgumentError("rejected");
    return entry;
  }

  // Returns each entry as "NAME=VALUE".
  std::vector<std::string> ReadEntries() const {
    std::vector<std::string> entries;
    const auto snapshot = table_.Read();
    for (const auto& [name, value] : snapshot->entries) {
      entries.push_back(std::format("{}={}", name, value));
    }
    return entries;
  }
  std::string ReadErrorMessage() const {
    return std::string(table_.Read()->first_error.message());
  }

  const traceq::testing::TempDirectory directory_;
  const std::filesystem::path path_ = directory_ / "table";
  traceq::testing::FakeClock clock_;
  const ReloadingTable table_{path_, ParseEntry, clock_};
};

TEST_F(ReloadingTableTest, AcceptsCommentsByteOrderMarkAndAnyLineEnding) {
  WriteFile(path_,
            "\xEF\xBB\xBF"
            "a: 1\r\n# b: 2\r\n\n  c :  3:4 # note\rd:e#f");
  EXPECT_THAT(ReadEntries(), ElementsAre("a=1", "c=3:4", "d=e#f"));
  EXPECT_EQ(ReadErrorMessage(), "");
}

TEST_F(ReloadingTableTest, SkipsInvalidLinesAndReportsFirst) {
  WriteFile(path_, "a: 1\r\nb: invalid\r\nno colon\r\nc: 3\r\n");
  EXPECT_THAT(ReadEntries(), ElementsAre("a=1", "c=3"));
  EXPECT_EQ(ReadErrorMessage(), path_.string() + ": line 2: rejected");
}

TEST_F(ReloadingTableTest, KeepsSnapshotUntilFileChanges) {
  WriteFile(path_, "a: 1");
  clock_.Advance(absl::Hours(1));
  const auto snapshot = table_.Read();
  EXPECT_EQ(table_.Read(), snapshot);

  WriteFile(path_, "a: 22");
  EXPECT_THAT(ReadEntries(), ElementsAre("a=22"));
  WriteFile(directory_ / "replacement", "a: 33");
  std::filesystem::rename(directory_ / "replacement", path_);
  EXPECT_THAT(ReadEntries(), ElementsAre("a=33"));
  EXPECT_EQ(snapshot->entries.at(0).value, "1");
}

// A second write within the timestamp granularity would not change the version.
TEST_F(ReloadingTableTest, RereadsRecentlyChangedFile) {
  WriteFile(path_, "a: 1");
  clock_.Advance(FileVersion::FromPath(path_).change_time -
                 clock_.GetWallTime() + absl::Seconds(1));
  const auto first_snapshot = table_.Read();
  EXPECT_NE(table_.Read(), first_snapshot);

  const auto last_recent_snapshot = table_.Read();
  clock_.Advance(absl::Seconds(1));
  const auto final_snapshot = table_.Read();
  EXPECT_NE(final_snapshot, last_recent_snapshot);
  EXPECT_EQ(table_.Read(), final_snapshot);
}

TEST_F(ReloadingTableTest, IsEmptyWhileFileIsAbsent) {
  EXPECT_THAT(ReadErrorMessage(), HasSubstr("cannot read " + path_.string()));
  WriteFile(path_, "a: 1");
  EXPECT_THAT(ReadEntries(), ElementsAre("a=1"));
  std::filesystem::remove(path_);
  EXPECT_THAT(ReadEntries(), IsEmpty());
}

TEST_F(ReloadingTableTest, RejectsWorldWritableFile) {
  WriteFile(path_, "a: 1");
  ASSERT_EQ(chmod(path_.c_str(), 0666), 0);
  EXPECT_THAT(ReadEntries(), IsEmpty());
  EXPECT_THAT(ReadErrorMessage(), HasSubstr("chmod o-w"));
}

TEST_F(ReloadingTableTest, RejectsFileWithNulByte) {
  WriteFile(path_, std::string("a: 1\n") + '\0');
  EXPECT_THAT(ReadEntries(), IsEmpty());
  EXPECT_THAT(ReadErrorMessage(), HasSubstr("UTF-8"));
}

TEST_F(ReloadingTableTest, RejectsOversizedFile) {
  WriteFile(path_, "a: 1\n");
  std::filesystem::resize_file(path_, ReloadingTable::kMaxFileBytes + 1);
  EXPECT_THAT(ReadEntries(), IsEmpty());
  EXPECT_THAT(ReadErrorMessage(), HasSubstr("at most 16 MiB"));
}

TEST_F(ReloadingTableTest, DoesNotBlockOnFifo) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  EXPECT_THAT(ReadEntries(), IsEmpty());
}

TEST_F(ReloadingTableTest, EmptyPathIsNotAnError) {
  const ReloadingTable table("", ParseEntry, clock_);
  EXPECT_THAT(table.Read()->entries, IsEmpty());
  EXPECT_TRUE(table.Read()->first_error.ok());
}

}  // namespace
}  // namespace traceq::server
