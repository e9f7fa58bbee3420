// Tests metric queries by region, by node and from a sensor log.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Ticks kMetricsStart = 5'000'000;

// Ranks 0 and 1 share a node and both record its power; rank 2 is on a second
// node. One tick is 1 ms.
class Metrics : public ::testing::Test {
 protected:
  Metrics() {
    trace_.DefineRegion(1, "main");
    trace_.DefineRegion(2, "solve");
    trace_.DefineMetric(1, "power", Type::kInt64);
    trace_.DefineMetric(2, "cycles", Type::kUint64, enums::kAccumulated);
    for (const LocationId rank : {0, 1, 2}) {
      trace_.Define(kinds::kMetricInstance,
                    {10 + rank, 1, rank, 2, 1 + rank / 2});
      const auto add_event = [&](Ticks time, uint64_t watts, uint64_t cycles,
                                 Kind kind, RegionId region) {
        trace_.AddSample(rank, kMetricsStart + time, 10 + rank, Type::kInt64,
                         watts);
        trace_.AddSample(rank, kMetricsStart + time, 2, Type::kUint64,
                         cycles % 256);
        trace_.Add(rank, kMetricsStart + time, kind, {region});
      };
      add_event(0, 100, 200, kinds::kEnter, 1);
      add_event(1000, 300, 210, kinds::kEnter, 2);
      add_event(3000, 100, 300, kinds::kLeave, 2);
      add_event(4000, 100, 305, kinds::kLeave, 1);
    }
    trace_.WriteOtf2(daemon_.root() / "t");
  }

  TestTrace trace_{{0, 1, 2}};
  Daemon daemon_;
};

TEST_F(Metrics, CountsSharedNodeSensorOnce) {
  const StringList columns = {"region", "series",  "integral",
                              "mean",   "minimum", "maximum"};
  EXPECT_THAT(daemon_.QueryCsvRows({"integrate", "t", "power"}, columns),
              ElementsAre(",2,1600,200,100,300"));
  EXPECT_THAT(
      daemon_.QueryCsvRows({"integrate", "t", "power", "--by-region"}, columns),
      ElementsAre("main,2,1600,200,100,300", "solve,2,1200,300,300,300"));
  EXPECT_THAT(daemon_.QueryCsvRows({"integrate", "t", "power", "--exclusive",
                                    "--locations", "node0", "--from", "0.5s"},
                                   columns),
              ElementsAre("main,1,150,100,100,100", "solve,1,600,300,300,300"));
  EXPECT_THAT(
      daemon_.QueryCsvRows({"integrate", "t", "power", "--series"}, {"scope"}),
      ElementsAre("node0", "node1"));
}

TEST_F(Metrics, WarnsOnDecreasingCounterUnlessModulusIsSet) {
  EXPECT_THAT(daemon_.RunCli({"series", "t", "cycles", "--rate"}).stderr_text,
              HasSubstr("decreases 3 times"));
  EXPECT_THAT(
      daemon_.QueryCsvRows(
          {"series", "t", "cycles", "--rate", "--locations", "0"}, {"value"}),
      ElementsAre("10", "", "5"));
  EXPECT_THAT(daemon_.QueryCsvRows({"series", "t", "cycles", "--rate",
                                    "--modulus", "2^8", "--locations", "0"},
                                   {"value"}),
              ElementsAre("10", "45", "5"));
  EXPECT_THAT(daemon_.QueryCsvRows(
                  {"series", "t", "cycles", "--relative", "--locations", "0"},
                  {"value"}),
              ElementsAre("0", "10", "-156", "-151"));
  EXPECT_THAT(daemon_.QueryCsvRows({"integrate", "t", "cycles", "--exclusive"},
                                   {"region", "delta"}),
              ElementsAre("main,45", "solve,"));
  EXPECT_THAT(daemon_.QueryCsvRows({"integrate", "t", "cycles", "--exclusive",
                                    "--modulus", "256"},
                                   {"region", "delta"}),
              ElementsAre("main,45", "solve,270"));
  EXPECT_EQ(daemon_.RunCli({"series", "t", "cycles", "--mode", "absolute"})
                .stderr_text,
            "");
  EXPECT_THAT(daemon_
                  .RunCli({"series", "t", "power", "--changes-only",
                           "--locations", "2"})
                  .stderr_text,
              HasSubstr("4 samples with repeats, 3 without"));
  EXPECT_EQ(
      daemon_.RunCli({"series", "t", "cycles", "--rate", "--deltas"}).exit_code,
      2);
}

TEST_F(Metrics, LogAlignmentRequiresRealTimeStampOrStartTime) {
  WriteFile(daemon_.root() / "t/pdu.csv",
            "time,watts\n2026-03-01T11:59:59Z,10\n2026-03-01T12:00:02Z,"
            "30\n2026-03-01T12:00:09Z,0\n");
  WriteFile(daemon_.root() / "t/local.csv",
            "time,watts\n2026-03-01 11:59:59,10\n2026-03-01 12:00:02,30\n");
  const auto make_series_arguments = [&](const std::string& trace,
                                         const std::string& log,
                                         const StringList& extra_arguments) {
    StringList arguments = {"series", trace, "watts", "--log", log};
    arguments.insert(arguments.end(), extra_arguments.begin(),
                     extra_arguments.end());
    return arguments;
  };
  EXPECT_THAT(
      daemon_.RunCli(make_series_arguments("t", "t/pdu.csv", {})).stderr_text,
      HasSubstr("no real-time stamp"));
  EXPECT_THAT(daemon_
                  .RunCli(make_series_arguments(
                      "t", "t/pdu.csv", {"--start", "2026-03-01 12:00"}))
                  .stderr_text,
              HasSubstr("needs a time zone"));
  EXPECT_THAT(
      daemon_.QueryCsvRows(
          make_series_arguments(
              "t", "t/pdu.csv",
              {"--start", "2026-03-01T13:00:00+01:00", "--edges"}),
          {"time", "metric", "value"}),
      ElementsAre("4999000,watts,10", "5002000,watts,30", "5009000,watts,0"));
  EXPECT_THAT(daemon_.QueryCsvRows(
                  make_series_arguments("t", "t/local.csv",
                                        {"--start", "2026-03-01 12:00"}),
                  {"time"}),
              ElementsAre("5002000"));

  trace_.Define(kinds::kClockProperties,
                {1000, kMetricsStart - 1000, 0, 1'772'366'399'000'000'000});
  trace_.WriteOtf2(daemon_.root() / "stamped");
  EXPECT_THAT(
      daemon_.QueryCsvRows(make_series_arguments("stamped", "t/pdu.csv",
                                                 {"--to", "4s", "--bins", "2"}),
                           {"time", "count", "value"}),
      ElementsAre("5000000,0,10", "5002000,1,30"));
  EXPECT_THAT(daemon_.QueryCsvRows({"integrate", "stamped", "watts", "--log",
                                    "t/pdu.csv", "--regions", "solve"},
                                   {"covered_ticks", "integral"}),
              ElementsAre("2000,40"));
  EXPECT_THAT(
      daemon_.RunCli(make_series_arguments("stamped", "t/local.csv", {}))
          .stderr_text,
      HasSubstr("no time zone"));
}

TEST(RealMetrics, MeanGpuPowerDuringKernelIs382Watts) {
  SKIP_WITHOUT_REAL_TRACES();
  const Daemon daemon(GetRealTracesDirectory() / "otf2");
  const StringList means =
      daemon.QueryCsvRows({"integrate", "fastotf2-mi300",
                           "A2rocm_smi:::current_socket_power:device=0",
                           "--regions", "heavy_kernel*", "--mode", "absolute"},
                          {"mean"});
  EXPECT_NEAR(std::stod(means.at(0)), 382.2e6, 0.05e6);
}

}  // namespace
}  // namespace traceq::testing
