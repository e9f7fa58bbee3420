// Tests the handler-based Reader, using one run written in all three formats.

#include "client/cpp/reader.h"

#include "gmock/gmock.h"
#include "tests/support/daemon.h"
#include "tests/support/three_formats.h"

namespace traceq::testing {
namespace {

using client::Reader;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::SizeIs;

class RingTrace : public ::testing::Test {
 protected:
  RingTrace() { WriteRingInThreeFormats(daemon_.root()); }

  Reader::Handler MakeTimeCollector() {
    return [this](const client::Record& record) {
      times_.push_back(record.time);
      return Reader::Flow::kContinue;
    };
  }

  Daemon daemon_;
  std::vector<uint64_t> times_;
};

TEST_F(RingTrace, ReturnsIdenticalFramesAndMessagesForAllFormats) {
  EXPECT_THAT(daemon_.QueryCsvRows({"ls"}, {"format"}),
              ElementsAre("clog2", "otf", "otf2"));
  for (const std::string rank : {"rank:0", "rank:1", "rank:2"}) {
    const auto query_events = [&](const std::string& trace) {
      return daemon_.QueryCsvRows(
          {"events", trace, "--locations", rank, "--from", "1500ns",
           "--open-frames"},
          {"time", "kind", "region", "receiver", "sender", "peer_world_rank",
           "tag", "bytes"});
    };
    EXPECT_GT(query_events("otf2").size(), 50);
    for (const std::string trace : {"otf", "otf/ring", "otf/ring.otf", "clog2"})
      EXPECT_EQ(query_events(trace), query_events("otf2")) << trace;
  }
}

TEST_F(RingTrace, CommandLineReadsSnapshotsStatisticsAndStreams) {
  EXPECT_THAT(daemon_.QueryCsvRows(
                  {"snapshots", "otf", "--to", "300ns"},
                  {"time", "location", "kind", "region", "original_time"}),
              ElementsAre("105,1,enter,main,0", "205,2,enter,main,0"));
  EXPECT_THAT(daemon_.QueryCsvRows({"statistics", "otf", "--locations",
                                    "stream:1,!1", "--limit", "1"},
                                   {"location", "region", "visits",
                                    "exclusive_ticks", "inclusive_ticks"}),
              ElementsAre("3,main,1,2,3"));
  EXPECT_THAT(daemon_.QueryCsvRows({"statistics", "clog2"}, {"time"}),
              SizeIs(0));
}

TEST_F(RingTrace, ReaderResumesAfterRecordLimitOrHandlerStop) {
  for (const std::string trace : {"otf", "otf2", "clog2"}) {
    Reader reader(daemon_.client(), trace);
    times_.clear();
    reader.On("send", MakeTimeCollector());
    reader.On("recv", [](const client::Record& record) {
      return record["bytes"] == 203 ? Reader::Flow::kStop
                                    : Reader::Flow::kContinue;
    });
    reader.SetBatchSize(7);
    reader.SetRecordLimit(5);
    EXPECT_EQ(ValueOrThrow(reader.Read()), 5);
    EXPECT_THAT(times_, ElementsAre(105, 205, 305));
    reader.SetRecordLimit(0);
    EXPECT_EQ(ValueOrThrow(reader.Read()), 17);
    EXPECT_FALSE(reader.at_end());
    EXPECT_EQ(ValueOrThrow(reader.Read()), 38);
    EXPECT_TRUE(reader.at_end());
    EXPECT_THAT(times_, SizeIs(30));
    EXPECT_EQ(ValueOrThrow(reader.Read()), 0);
    reader.Reset();
    EXPECT_EQ(ValueOrThrow(reader.Read()), 22);
  }
}

TEST_F(RingTrace, ReaderSelectsLocationsAndStreams) {
  Reader reader(daemon_.client(), "otf");
  reader.On("send", MakeTimeCollector());
  reader.SetTimeInterval(105, 1205);
  const auto read_times = [&] {
    times_.clear();
    ValueOrThrow(reader.Read());
    return times_;
  };
  EXPECT_THAT(read_times(), ElementsAre(105, 205, 305, 1105));
  reader.SetLocationEnabled(2, false);
  reader.SetSorted(false);
  EXPECT_THAT(read_times(), ElementsAre(105, 1105, 305));
  reader.SetAllLocationsEnabled(false);
  EXPECT_THAT(read_times(), ElementsAre());
  reader.SetLocationEnabled(3, true);
  EXPECT_TRUE(reader.IsLocationEnabled(3) && !reader.IsLocationEnabled(1));
  EXPECT_THAT(read_times(), ElementsAre(305));
  EXPECT_THAT(ValueOrThrow(reader.Streams()),
              ElementsAre(Pair(1, ElementsAre(1, 3)), Pair(2, ElementsAre(2))));
  ValueOrThrow(reader.SelectStream(2));
  EXPECT_THAT(read_times(), ElementsAre(205));
  EXPECT_TRUE(absl::IsNotFound(reader.SelectStream(9)));
}

TEST_F(RingTrace, ProgressIsAvailableBeforeFirstRecordAndBoundedByWindow) {
  for (const Reader::Source source :
       {Reader::Source::kEvents, Reader::Source::kSnapshots,
        Reader::Source::kStatistics}) {
    Reader reader(daemon_.client(), "otf", source);
    reader.On("*", MakeTimeCollector());
    reader.SetTimeInterval(2000, 8000);
    const v1::Progress initial_progress = ValueOrThrow(reader.Progress());
    EXPECT_EQ(std::tuple(initial_progress.time().minimum(),
                         initial_progress.time().current(),
                         initial_progress.time().maximum()),
              std::tuple(2000, 2000, 8000));
    EXPECT_EQ(initial_progress.bytes().current(), 0);
    reader.SetRecordLimit(20);
    ValueOrThrow(reader.Read());
    const v1::Progress partial_progress = ValueOrThrow(reader.Progress());
    EXPECT_EQ(partial_progress.time().current(), times_.back());
    EXPECT_TRUE(partial_progress.bytes().current() > 0 &&
                partial_progress.bytes().current() <
                    initial_progress.bytes().maximum());
    while (!reader.at_end()) ValueOrThrow(reader.Read());
    EXPECT_EQ(ValueOrThrow(reader.Progress()).bytes().current(),
              initial_progress.bytes().maximum());
    EXPECT_EQ(ValueOrThrow(reader.Progress()).time().current(), 8000);
  }
}

TEST_F(RingTrace, ExampleProgramSucceeds) {
  const ProcessResult result =
      RunProgram({"env", "TRACEQ_SERVER=" + daemon_.address(),
                  GetProgramPath("traceq_example"), "otf"});
  EXPECT_EQ(result.exit_code, 0) << result.stderr_text;
  EXPECT_THAT(result.stdout_text, HasSubstr("rank 2 received 1045 bytes"));
}

}  // namespace
}  // namespace traceq::testing
