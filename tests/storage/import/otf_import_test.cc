// Tests the import of unusual and corrupt OTF 1.x archives.

#include <zlib.h>

#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Strings = std::vector<std::string>;

// Compresses like libotf: a full flush after each segment, and no end-of-stream
// marker.
std::string CompressSegments(const Strings& segments) {
  z_stream zlib = {};
  deflateInit(&zlib, 4);
  std::string bytes(1 << 20, '\0');
  zlib.next_out = reinterpret_cast<Bytef*>(bytes.data());
  zlib.avail_out = bytes.size();
  for (std::string segment : segments) {
    zlib.next_in = reinterpret_cast<Bytef*>(segment.data());
    zlib.avail_in = segment.size();
    deflate(&zlib, Z_FULL_FLUSH);
  }
  bytes.resize(zlib.total_out);
  deflateEnd(&zlib);
  return bytes;
}

class OtfImport : public ::testing::Test {
 protected:
  OtfImport() {
    WriteTraceFile("otf", "1:1\n");
    WriteTraceFile("0.def", "DP1NM\"one\"\nDF0G1NM\"zero\"\nDF5G1NM\"five\"\n");
  }

  void WriteTraceFile(const std::string& extension, const std::string& text) {
    WriteFile(directory_ / ("t." + extension), text);
  }
  const IndexedTrace& BuildTraceIndex() {
    return index_.emplace(directory_ / "t");
  }
  // Imports the trace, and formats each event as "TIME LOCATION KIND
  // LAST-FIELD".
  Strings ImportEvents() {
    Strings events;
    for (const TestEvent& event : BuildTraceIndex().ReadRecords()) {
      events.push_back(absl::StrCat(event.time, " ", event.location, " ",
                                    kKinds[event.kind].name, " ",
                                    static_cast<int64_t>(event.row.back())));
    }
    return events;
  }
  std::set<std::string> GetAnomalyExamples(Anomaly anomaly) const {
    return (*index_)->anomalies()[anomaly].examples;
  }
  bool IsComplete() const { return !(*index_)->anomalies().has_data_loss(); }

  TempDirectory directory_;
  std::optional<IndexedTrace> index_;
};

TEST_F(OtfImport, LeaveOfIdZeroClosesInnermostFrameEvenIfIdIsDefined) {
  WriteTraceFile("1.events", "a\n*1\nE0\nE5\n\nb\nL\nL0\nL\n");
  EXPECT_THAT(ImportEvents(),
              ElementsAre("10 1 enter 0", "10 1 enter 5", "11 1 leave 5",
                          "11 1 leave 0", "11 1 leave -1"));
  EXPECT_EQ((*index_)->ticks_per_second(), 1'000'000);
  EXPECT_TRUE(IsComplete());
}

TEST_F(OtfImport, AcceptsLineEndingBomAndKeywordVariants) {
  const std::string canonical = "a\n*1\nE5\nb\nS1L8T0C0\nL\n";
  WriteTraceFile("1.events", canonical);
  const Strings expected = ImportEvents();
  for (const std::string& text :
       {absl::StrReplaceAll(canonical, {{"\n", "\r\n"}}),
        "\xEF\xBB\xBF" + canonical, canonical.substr(0, canonical.size() - 1),
        absl::StrReplaceAll(canonical, {{"\n", " \n\n"}}),
        std::string("a\nENTER 5\nb\nSEND 1 LEN 8 TAG 0 COMM 0\nLEAVE\n")}) {
    WriteTraceFile("otf",
                   "\xEF\xBB\xBF"
                   "1:1\r\n");
    WriteTraceFile("1.events", text);
    EXPECT_EQ(ImportEvents(), expected) << text;
    EXPECT_TRUE(IsComplete()) << text;
  }
}

TEST_F(OtfImport, ImportsCountersOfEachTypeAsSeries) {
  WriteTraceFile("0.def",
                 R"(DP1NM"one"
DPG9M1,NM"node"
DCNT1G0NM"u"P0U""
DCNT2G0NM"i32"P61U""
DCNT3G0NM"i16"Pa5U""
DCNT4G0NM"f"P10dU""
DCNT5G0NM"d"P129U""
)");
  WriteTraceFile("otf", "1:1,9\n");
  WriteTraceFile("1.events",
                 "1\n*9\n"
                 "CNT1Vffffffffffffffff\n"
                 "CNT2Vfffffffe\n"
                 "CNT3Vfffffffffffffffd\n"
                 "CNT4V3fc00000\n"
                 "CNT5V3ff8000000000000\n");
  std::vector<std::pair<Type, uint64_t>> values;
  for (const TestEvent& event : BuildTraceIndex().ReadRecords()) {
    values.emplace_back(static_cast<Type>(event.row[2]), event.row[3]);
  }
  const std::pair expected_double(Type::kDouble, std::bit_cast<uint64_t>(1.5));
  EXPECT_THAT(values, ElementsAre(std::pair(Type::kUint64, ~0UL),
                                  std::pair(Type::kInt64, -2UL),
                                  std::pair(Type::kInt64, -3UL),
                                  expected_double, expected_double));
  const Definitions& definitions = (*index_)->definitions();
  EXPECT_EQ(definitions.GetName(Type::kLocation, 9), "node");
  EXPECT_EQ((*index_)->ranks().GetWorldRank(9), kUndefined);
  EXPECT_EQ(
      enums::GetValueName(
          enums::kMetricMode,
          (*definitions.Find(Type::kMetricMember,
                             4))[GetFieldIndex(kinds::kMetricMember, "mode")]),
      "absolute_next");
  EXPECT_EQ((*index_)->GetAllSeries().size(), 5);
}

TEST_F(OtfImport, ResolvesPeersAndThreadsToWorldRanks) {
  WriteTraceFile("0.def",
                 "DP7NM\"a\"\nDP9NM\"b\"\nDP20NM\"b's "
                 "thread\"PT9\nDPG3M9,7,NM\"reversed\"\n");
  WriteTraceFile("otf", "1:7\n");
  WriteTraceFile("1.events", "1\n*7\nS9L1T0C3\nS20L1T0C0\nS55L1T0C0\n");
  EXPECT_THAT(ImportEvents(),
              ElementsAre("1 7 send 1", "1 7 send 1", "1 7 send -1"));
  EXPECT_EQ(index_->ReadRecords()[0].row[0], 0);
  EXPECT_EQ(index_->GetAnomalyCount(Anomaly::kRankOutsideCommunicator), 1);
}

TEST_F(OtfImport, SkipsCorruptTextAndReportsOffsets) {
  WriteTraceFile("1.events", "1\n*1\nE5\nS1L8\nQUUX 1\nE0\n2" +
                                 std::string(20, '\0') +
                                 "5\nE5\n4\nL\n11112222333344445\nL\n6\nL\nE1");
  EXPECT_THAT(ImportEvents(), ElementsAre("1 1 enter 5", "1 1 enter 0",
                                          "4 1 leave 0", "6 1 leave 5"));
  EXPECT_THAT(GetAnomalyExamples(Anomaly::kFileDamaged),
              ElementsAre(HasSubstr("t.1.events at byte 23"),
                          HasSubstr("byte 53"), HasSubstr("byte 8:")));
  EXPECT_THAT(GetAnomalyExamples(Anomaly::kFileCut),
              ElementsAre(HasSubstr("t.1.events at byte 79")));
  EXPECT_EQ(index_->GetAnomalyCount(Anomaly::kUnknownRecord), 1);
}

TEST_F(OtfImport, ReadsUnterminatedZlibStreamAndResumesAfterCorruption) {
  const std::string first_segment = CompressSegments({"1\n*1\nE5\n"});
  const std::string compressed =
      CompressSegments({"1\n*1\nE5\n", "2\n*1\nE0\n3\n*1\nL\n", "4\n*1\nL\n"});
  WriteTraceFile("1.events.z", compressed);
  EXPECT_EQ(ImportEvents().size(), 4);
  EXPECT_TRUE(IsComplete());
  WriteTraceFile("1.events.z", compressed.substr(0, first_segment.size() + 2));
  EXPECT_THAT(ImportEvents(), ElementsAre("1 1 enter 5"));
  EXPECT_THAT(GetAnomalyExamples(Anomaly::kFileCut),
              ElementsAre(HasSubstr("t.1.events.z")));
  WriteTraceFile("1.events.z", compressed);
  OverwriteBytes(directory_ / "t.1.events.z", first_segment.size(), "\xFF");
  EXPECT_THAT(ImportEvents(), ElementsAre("1 1 enter 5", "4 1 leave 5"));
  EXPECT_FALSE(IsComplete());
  WriteTraceFile("1.events", "9\nE0\n");
  EXPECT_THAT(ImportEvents(), ElementsAre("9 1 enter 0"));
}

// The file spans several read buffers, and each segment several inflate
// buffers.
TEST_F(OtfImport, LosesOnlyCorruptSegmentOfLargeCompressedFile) {
  constexpr int kTimestampsPerSegment = 12'000;
  Random random(1);
  Strings segments(5);
  std::vector<size_t> segment_offsets;
  Ticks time = 0;
  for (std::string& segment : segments) {
    segment_offsets.push_back(CompressSegments(segments).size());
    for (int i = 0; i < kTimestampsPerSegment; ++i) {
      time += 1 + random.NextBelow(1ULL << 36);
      absl::StrAppend(&segment, absl::Hex(time), "\n*1\nE5\nL\n");
    }
  }
  const std::string compressed = CompressSegments(segments);
  WriteTraceFile("1.events.z", compressed);
  const std::vector<TestEvent> all_events = BuildTraceIndex().ReadRecords();
  ASSERT_EQ(all_events.size(), 2 * kTimestampsPerSegment * segments.size());
  for (size_t segment_index = 1; segment_index < segments.size();
       ++segment_index) {
    const auto begin =
        all_events.begin() + 2 * kTimestampsPerSegment * segment_index;
    std::vector<TestEvent> expected(all_events.begin(), begin);
    WriteTraceFile("1.events.z",
                   compressed.substr(0, segment_offsets[segment_index] + 1 +
                                            random.NextBelow(9)));
    EXPECT_TRUE(BuildTraceIndex().ReadRecords() == expected) << segment_index;
    EXPECT_FALSE(IsComplete());
    expected.insert(expected.end(), begin + 2 * kTimestampsPerSegment,
                    all_events.end());
    WriteTraceFile("1.events.z", compressed);
    OverwriteBytes(directory_ / "t.1.events.z", segment_offsets[segment_index],
                   "\xFF");
    EXPECT_TRUE(BuildTraceIndex().ReadRecords() == expected) << segment_index;
    EXPECT_FALSE(IsComplete());
  }
}

TEST_F(OtfImport, ReportsMissingStreamAndTruncatedMasterFile) {
  WriteTraceFile("0.def", "DP1NM\"a\"\nDP2NM\"b\"\n");
  WriteTraceFile("otf", "1:1\n2:2\n");
  WriteTraceFile("2.events", "1\n*2\nE5\n*1\nE5\n");
  EXPECT_THAT(ImportEvents(), ElementsAre("1 2 enter 5"));
  EXPECT_THAT(GetAnomalyExamples(Anomaly::kFileMissing),
              ElementsAre(HasSubstr("t.1.events")));
  EXPECT_EQ(index_->GetAnomalyCount(Anomaly::kMisplacedRecord), 1);
  WriteTraceFile("otf", "1:1\n");
  EXPECT_THAT(ImportEvents(), ElementsAre("1 2 enter 5"));
  EXPECT_THAT(GetAnomalyExamples(Anomaly::kFileCut),
              ElementsAre(HasSubstr("t.otf: does not list stream 2")));
}

TEST_F(OtfImport, RejectsInvalidMasterFile) {
  for (const auto& [master, expected_message] :
       std::vector<std::pair<std::string, std::string>>{
           {"plain text", "line 1"},
           {"i1:1:0\n", "IOFSL"},
           {"OTTO", "not a trace"}}) {
    WriteTraceFile("otf", master);
    EXPECT_THAT([&] { IndexedTrace(directory_ / "t.otf"); },
                ::testing::ThrowsMessage<std::runtime_error>(
                    HasSubstr(expected_message)));
  }
}

}  // namespace
}  // namespace traceq::testing
