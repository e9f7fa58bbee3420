// Tests the behavior that all importers share.

#include "storage/import/importer.h"

#include <atomic>
#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "storage/import/archive.h"
#include "storage/import/csv/sensor_log.h"
#include "storage/import/otf/text_file.h"
#include "storage/import/otf2/location_files.h"
#include "tests/support/fake_file.h"
#include "tests/support/test_trace.h"
#include "tests/support/three_formats.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// Counts records, and checks that each track is finished once.
class CountingSink final : public PartSink {
 public:
  explicit CountingSink(bool stops_early = false) : stops_early_(stops_early) {}

  std::unique_ptr<TrackSink> OpenTrack(Stream /*stream*/,
                                       LocationId /*location*/) override {
    return std::make_unique<Track>(record_count);
  }
  bool ReportProgress(uint64_t /*bytes*/) override { return !stops_early_; }
  Anomalies& anomalies() override { return anomalies_; }

  std::atomic<size_t> record_count = 0;

 private:
  class Track final : public TrackSink {
   public:
    explicit Track(std::atomic<size_t>& record_count)
        : TrackSink(/*capacity=*/16), record_count_(record_count) {}
    ~Track() override {
      EXPECT_EQ(finish_count_, 1);
      EXPECT_TRUE(batch().empty());
    }

    void Finish() override {
      Drain();
      ++finish_count_;
    }

   private:
    void Drain() override {
      record_count_ += batch().size();
      batch().Truncate(0);
    }

    std::atomic<size_t>& record_count_;
    int finish_count_ = 0;
  };

  const bool stops_early_;
  Anomalies anomalies_;
};

void ReadAllParts(const Importer& importer, PartSink& sink) {
  for (size_t part = 0; part < importer.header().part_bytes.size(); ++part) {
    importer.ReadPart(part, sink);
  }
}

TEST(Importer, FinishesEveryTrackEvenIfReadingStopsEarly) {
  const TempDirectory directory;
  WriteRingInThreeFormats(directory.path());
  WriteFile(directory / "sensor.csv", "time,host,power\n1,a,5\n2,b,6\n");
  const std::string sampler_log =
      "record,time_ns,name,value,taken,type,mode\nversion,,,1\nvariable,,a,,,"
      "uint64,absolute_next\nsample,1,a,10,1\nalive,3,,,3\n";
  WriteFile(directory / "killed.csv", sampler_log);
  WriteFile(directory / "ended.csv", sampler_log + "end,4,,,4\n");
  const ConfinedDirectory root =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory.path()));
  for (const char* path :
       {"otf2", "otf", "clog2", "sensor.csv", "killed.csv", "ended.csv"}) {
    SCOPED_TRACE(path);
    const auto importer =
        ValueOrThrow(ValueOrThrow(Archive::Find(root, path)).Open());
    CountingSink sink;
    ReadAllParts(*importer, sink);
    EXPECT_GT(sink.record_count, 0);
    CountingSink stopping_sink(/*stops_early=*/true);
    ReadAllParts(*importer, stopping_sink);
  }
}

void ExpectReadErrorAnomaly(const Anomalies& anomalies) {
  EXPECT_THAT(
      anomalies[Anomaly::kFileDamaged].examples,
      ::testing::ElementsAre(::testing::HasSubstr("injected read error")));
}

TEST(ImportReadError, Otf2KeepsChunksBeforeError) {
  const TempDirectory directory;
  TestTrace trace;
  for (Ticks time = 0; time < 30'000; ++time) trace.AddEnter(0, time, 0);
  trace.WriteOtf2(directory.path());
  const otf2::Anchor anchor = ValueOrThrow(
      otf2::Anchor::Read(FakeFile(ReadFile(directory / "traces.otf2"))));
  FakeFile file(ReadFile(directory / "traces/0.evt"));
  file.FailReads({.begin_offset = kOtf2EventChunkBytes});
  CountingSink sink;
  otf2::ReadEvents(file, anchor, /*location=*/0, {}, sink);
  // Each event has a timestamp of 9 bytes and a record of 2 bytes.
  EXPECT_NEAR(sink.record_count, kOtf2EventChunkBytes / 11.0, 5);
  ExpectReadErrorAnomaly(sink.anomalies());
}

TEST(ImportReadError, OtfKeepsLinesBeforeError) {
  FakeFile file("a\nE5\n");
  file.FailReads({.skip_count = 1});
  Anomalies anomalies;
  otf::TextFile text(file, anomalies);
  EXPECT_EQ(text.NextBlock(), "a\nE5\n");
  EXPECT_EQ(text.NextBlock(), "");
  ExpectReadErrorAnomaly(anomalies);
}

TEST(ImportReadError, SensorLogKeepsRowsBeforeError) {
  auto owned_file = std::make_unique<FakeFile>("time,power\n1,5\n2,6\n");
  FakeFile& file = *owned_file;
  const csv::Layout layout = csv::Layout::Detect(file).value();
  const auto importer =
      ValueOrThrow(csv::OpenSensorLog(std::move(owned_file), layout));
  file.FailReads({.skip_count = 1});
  CountingSink sink;
  ReadAllParts(*importer, sink);
  EXPECT_EQ(sink.record_count, 2);
  ExpectReadErrorAnomaly(sink.anomalies());
}

TEST(Archive, UnknownTraceErrorHasDetails) {
  const TempDirectory directory;
  const absl::Status status =
      Archive::Find(ValueOrThrow(ConfinedDirectory::OpenRoot(directory.path())),
                    "absent")
          .status();
  EXPECT_TRUE(absl::IsNotFound(status)) << status;
  const ErrorDetails details = GetErrorDetails(status);
  EXPECT_EQ(details.reason, error_reasons::kUnknownName);
  EXPECT_EQ(details.field, "trace");
  EXPECT_EQ(details.value, "absent");
}

}  // namespace
}  // namespace traceq::testing
