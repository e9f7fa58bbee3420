// Tests the import of truncated, corrupt and incomplete OTF2 archives, such as
// those of a killed job.

#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "storage/import/archive.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Otf2Corruption : public ::testing::Test {
 protected:
  Otf2Corruption() {
    Random random(1);
    for (uint64_t i = 0; i < 50'000; ++i) {
      trace_.Add(0, 1000 + 7 * i, kinds::kSend,
                 {0, 0, random.NextBelow(2), random.NextLogUniform(30), 0});
      if (i % 3 == 0) trace_.AddEnter(0, 1000 + 7 * i, random.NextBelow(2));
    }
    trace_.AddCall(1, 5, 6, 1);
    trace_.WriteOtf2(directory_.path());
  }

  // Checks that `index` has all written events except for one contiguous run,
  // and returns the length of that run.
  size_t CountLostEvents(const IndexedTrace& index) const {
    const std::vector<TestEvent> expected = trace_.GetAllEvents(false);
    const std::vector<TestEvent> actual = index.ReadRecords();
    const auto first_mismatch = std::ranges::mismatch(actual, expected).in1;
    const std::span suffix(first_mismatch, actual.end());
    EXPECT_TRUE(
        actual.size() <= expected.size() &&
        std::ranges::equal(suffix, std::span(expected).last(suffix.size())));
    return expected.size() - actual.size();
  }

  std::string GetOpenError() const {
    const auto archive = Archive::Find(
        ValueOrThrow(ConfinedDirectory::OpenRoot("/")), directory_.path());
    const absl::Status status =
        archive.ok() ? archive->Open().status() : archive.status();
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
    return std::string(status.message());
  }

  static const std::set<std::string>& GetAnomalyExamples(
      const IndexedTrace& index, Anomaly anomaly) {
    EXPECT_TRUE(index->anomalies().has_data_loss());
    return index->anomalies()[anomaly].examples;
  }

  TestTrace trace_{{0, 1}};
  TempDirectory directory_;
  fs::path event_file_ = directory_ / "traces/0.evt";
};

TEST_F(Otf2Corruption, RecoversPrefixOfTruncatedFile) {
  const size_t size = fs::file_size(event_file_);
  ASSERT_GT(size, 3 * kOtf2EventChunkBytes);
  for (const size_t truncated_size :
       {size - 2, size - 9, 2 * kOtf2EventChunkBytes + 11,
        2 * kOtf2EventChunkBytes, size_t{300'001}, size_t{25}, size_t{0}}) {
    fs::resize_file(event_file_, truncated_size);
    const IndexedTrace index(directory_.path());
    EXPECT_NEAR(CountLostEvents(index),
                66'667.0 * (size - truncated_size) / size, 150)
        << truncated_size;
    EXPECT_THAT(GetAnomalyExamples(index, Anomaly::kFileCut),
                ElementsAre(StartsWith("traces/0.evt at byte ")))
        << truncated_size;
  }
}

TEST_F(Otf2Corruption, LosesOnlyEventsInZeroedRange) {
  const std::string original = ReadFile(event_file_);
  Random random(2);
  for (int i = 0; i < 40; ++i) {
    // Every fourth zeroed range covers a chunk header.
    const size_t offset = i % 4 == 0
                              ? kOtf2EventChunkBytes - random.NextBelow(4000)
                              : random.NextBelow(original.size() - 4096);
    WriteFile(event_file_, original);
    OverwriteBytes(event_file_, offset, std::string(4096, '\0'));
    const IndexedTrace index(directory_.path());
    EXPECT_NEAR(CountLostEvents(index), 66'667.0 * 4096 / original.size(), 15)
        << offset;
    EXPECT_THAT(GetAnomalyExamples(index, Anomaly::kFileDamaged),
                ::testing::Contains(StartsWith("traces/0.evt at byte ")))
        << offset;
  }
}

TEST_F(Otf2Corruption, MissingEventFileAffectsOnlyItsLocation) {
  fs::remove(event_file_);
  const IndexedTrace index(directory_.path());
  EXPECT_EQ(index->CountEvents(), 2);
  EXPECT_THAT(GetAnomalyExamples(index, Anomaly::kFileMissing),
              ElementsAre(StartsWith("traces/0.evt")));
}

TEST_F(Otf2Corruption, DoesNotBlockOnFifoEventFile) {
  fs::remove(event_file_);
  ASSERT_EQ(mkfifo(event_file_.c_str(), S_IRWXU), 0);
  EXPECT_THAT(GetAnomalyExamples(IndexedTrace(directory_.path()),
                                 Anomaly::kFileMissing),
              ElementsAre(StartsWith("traces/0.evt: not a regular file")));
}

TEST_F(Otf2Corruption, MissingLocalDefinitionsAreDataLossUnlessAllAreMissing) {
  fs::remove(directory_ / "traces/1.def");
  const IndexedTrace one_missing(directory_.path());
  EXPECT_EQ(CountLostEvents(one_missing), 0);
  EXPECT_THAT(GetAnomalyExamples(one_missing, Anomaly::kFileMissing),
              ElementsAre(StartsWith("traces/1.def")));
  fs::remove(directory_ / "traces/0.def");
  const IndexedTrace all_missing(directory_.path());
  EXPECT_FALSE(all_missing->anomalies().has_data_loss());
  EXPECT_EQ(all_missing.GetAnomalyCount(Anomaly::kNoLocalDefinitions), 1);
}

TEST_F(Otf2Corruption, ImportsEventsWithoutGlobalDefinitions) {
  fs::resize_file(directory_ / "traces.def", 40);
  const IndexedTrace truncated(directory_.path());
  EXPECT_EQ(truncated->CountEvents(), trace_.GetAllEvents(false).size());
  EXPECT_THAT(GetAnomalyExamples(truncated, Anomaly::kFileCut),
              ElementsAre(StartsWith("traces.def at byte")));
  fs::remove(directory_ / "traces.def");
  EXPECT_EQ(IndexedTrace(directory_.path())->CountEvents(),
            truncated->CountEvents());
}

TEST_F(Otf2Corruption, RejectsUnreadableArchiveWithCause) {
  const fs::path anchor = directory_ / "traces.otf2";
  const std::string original = ReadFile(anchor);
  const std::vector<std::tuple<size_t, std::string, std::string>> cases = {
      {28, "\x02", "SION"},
      {29, "\x02", "compressed"},
      {8, "\x03", "trace format 3"},
      {2, "PNG", "not an OTF2 anchor"},
      {19, "\x7F", "chunk size must be in"}};
  for (const auto& [offset, bytes, expected_message] : cases) {
    WriteFile(anchor, original);
    OverwriteBytes(anchor, offset, bytes);
    EXPECT_THAT(GetOpenError(), ::testing::AllOf(HasSubstr("traces.otf2"),
                                                 HasSubstr(expected_message)));
  }
  WriteFile(anchor, original.substr(0, 30));
  EXPECT_THAT(GetOpenError(), HasSubstr("truncated"));
  WriteFile(anchor, original);
  fs::copy(anchor, directory_ / "other.otf2");
  EXPECT_THAT(GetOpenError(), ::testing::AllOf(HasSubstr("traces.otf2"),
                                               HasSubstr("other.otf2")));
  fs::remove(directory_ / "traces.otf2");
  EXPECT_THAT(GetOpenError(), HasSubstr("other.def and the event files"));
  fs::remove(directory_ / "other.otf2");
  EXPECT_THAT(GetOpenError(), HasSubstr("the anchor (NAME.otf2"));
}

TEST(Otf2RandomCorruption, ReportsEveryEventLoss) {
  const TestTrace trace =
      GenerateRandomTrace(3, {.location_count = 1, .events_per_location = 300});
  const TempDirectory directory;
  Random random(3);
  int detected_count = 0;
  for (int i = 0; i < 300; ++i) {
    trace.WriteOtf2(directory.path());
    const fs::path file =
        directory /
        absl::StrCat("traces/", trace.events.begin()->first, ".evt");
    const fs::path second_file =
        random.OneIn(3) ? directory / "traces.def" : file;
    for (const fs::path& target : {file, second_file}) {
      OverwriteBytes(target, random.NextBelow(fs::file_size(target)),
                     std::string(1, static_cast<char>(random.NextBits())));
    }
    const IndexedTrace index(directory.path());
    const bool has_data_loss = index->anomalies().has_data_loss();
    if (has_data_loss) ++detected_count;
    EXPECT_TRUE(has_data_loss ||
                index.GetAnomalyCount(Anomaly::kStrayFile) > 0 ||
                index.ReadRecords().size() +
                        index.GetAnomalyCount(Anomaly::kUnknownRecord) >=
                    300)
        << i;
  }
  EXPECT_GT(detected_count, 50);
}

}  // namespace
}  // namespace traceq::testing
