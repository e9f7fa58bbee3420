#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"
#include "tests/support/test_trace.h"
#include "tests/support/three_formats.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

enum : RegionId { kMain, kSolve, kSend, kRecv, kWaitall, kCollective };

class Analysis : public ::testing::Test {
 protected:
  Analysis() {
    for (const char* name : {"main", "solve", "MPI_Send", "MPI_Recv",
                             "MPI_Waitall", "MPI_Collective"})
      trace_.DefineRegion(trace_.region_names.size(), name);
  }

  StringList RunQuery(StringList arguments, const StringList& columns) {
    WriteTrace();
    arguments.insert(arguments.begin() + 1, "run");
    return daemon_.QueryCsvRows(arguments, columns);
  }
  void WriteTrace() {
    if (!fs::exists(daemon_.root() / "run"))
      trace_.WriteOtf2(daemon_.root() / "run");
  }
  // Adds a call of `duration` ticks, with a `kind` event 5 ticks before its
  // end.
  void AddCall(LocationId location, Ticks start_time, RegionId region,
               Kind kind, Row row, Ticks duration = 10) {
    trace_.AddEnter(location, start_time, region);
    trace_.Add(location, start_time + duration - 5, kind, std::move(row));
    trace_.AddLeave(location, start_time + duration, region);
  }
  void AddSend(LocationId location, Ticks start_time, uint64_t peer,
               uint64_t comm = 0) {
    AddCall(location, start_time, kSend, kinds::kSend, {peer, comm, 0, 100, 0});
  }

  TestTrace trace_{{0, 1, 2, 3}};
  Daemon daemon_;
};

TEST_F(Analysis, ProfileCountsRecursionOnceAndIncludesIdleLocationsInMean) {
  for (const Ticks time : {0, 10, 20}) trace_.AddEnter(1, time, kSolve);
  trace_.AddCall(1, 30, 40, kSend);
  for (const Ticks time : {80, 90, 100}) trace_.AddLeave(1, time, kSolve);
  trace_.AddCall(2, 0, 30, kSolve);
  EXPECT_THAT(RunQuery({"profile"},
                       {"region", "visits", "inclusive_ticks",
                        "exclusive_ticks", "minimum_ticks", "maximum_ticks",
                        "mean_ticks", "imbalance", "worst_rank"}),
              ElementsAre("solve,4,130,120,0,90,30,3,1",
                          "MPI_Send,1,10,10,0,10,2.5,4,1"));
  EXPECT_THAT(RunQuery({"profile", "--top", "1"},
                       {"region", "inclusive_ticks", "exclusive_ticks"}),
              ElementsAre("solve,130,120", "(1 more),,10"));
  EXPECT_THAT(RunQuery({"profile", "--by", "paradigm,node"},
                       {"node", "paradigm", "exclusive_ticks"}),
              ElementsAre("node0,user,90", "node0,mpi,10", "node1,user,30"));
  EXPECT_THAT(
      RunQuery({"profile", "--by", "path", "--from", "@50", "--to", "@60"},
               {"path", "visits", "exclusive_ticks"}),
      ElementsAre("solve,0,0", "solve/solve,0,0", "solve/solve/solve,0,10"));
  EXPECT_THAT(
      RunQuery({"timeline", "--bins", "2", "--to", "@80", "--by", "all"},
               {"begin", "end", "region", "busy_ticks", "mpi_ticks"}),
      ElementsAre("0,40,solve,70,10", "40,80,solve,40,0"));
  EXPECT_THAT(RunQuery({"find", "solve", "--longest", "2"},
                       {"duration_ticks", "time", "end"}),
              ElementsAre("100,0,100", "80,10,90"));
  EXPECT_THAT(daemon_.RunCli({"find", "run", "solve"}).stdout_text,
              HasSubstr(" --from @10 --to @90"));
  EXPECT_THAT(
      RunQuery({"find", "solve", "--next", "--from", "@11"}, {"time", "end"}),
      ElementsAre("20,80"));

  EXPECT_THAT(daemon_.RunCli({"profile", "run", "--inclusive"}).stdout_text,
              HasSubstr(" 3.077 "));
  EXPECT_THAT(daemon_.RunCli({"profile", "run", "--by", "context"}).stderr_text,
              HasSubstr("no calling-context samples"));
  const ProcessResult invalid_bins_result =
      daemon_.RunCli({"timeline", "run", "--bins", "100001"});
  EXPECT_EQ(invalid_bins_result.exit_code, 2);
  EXPECT_THAT(invalid_bins_result.stderr_text, HasSubstr("100000"));

  TestTrace other_trace({0}, 2000);
  other_trace.DefineRegion(7, "solve");
  other_trace.DefineRegion(8, "new");
  other_trace.AddCall(0, 0, 120, 7);
  other_trace.AddCall(0, 120, 122, 8);
  other_trace.WriteOtf2(daemon_.root() / "other");
  EXPECT_THAT(
      RunQuery({"compare", "other"},
               {"region", "seconds", "other_seconds", "difference", "ratio"}),
      ElementsAre("solve,0.12,0.06,-0.06,0.5", "MPI_Send,0.01,,-0.01,",
                  "new,,0.001,0.001,"));
}

TEST_F(Analysis, GroupsSamplesByCallingContext) {
  trace_.Define(kinds::kCallingContext, {0, kMain, kUndefined, kUndefined});
  trace_.Define(kinds::kCallingContext, {1, kSolve, kUndefined, 0});
  for (const uint64_t context : {0, 1, 1})
    trace_.Add(0, 5, GetEventKind("calling_context_sample"),
               {context, 1, kUndefined, 0});
  EXPECT_THAT(RunQuery({"profile", "--by", "context"}, {"path", "samples"}),
              ElementsAre("main,1", "main/solve,2"));
  EXPECT_THAT(RunQuery({"profile"}, {"region", "samples"}),
              ElementsAre("solve,2", "main,1"));
}

TEST_F(Analysis, ReportsOpenStacksOfHungJob) {
  for (const LocationId location : {0, 1, 2, 3}) {
    trace_.AddEnter(location, 0, kMain);
    trace_.AddEnter(location, 10 + location, location == 2 ? kSolve : kRecv);
  }
  EXPECT_THAT(RunQuery({"stack"}, {"count", "ranks", "stack", "since"}),
              ElementsAre("3,0-1,3,main/MPI_Recv,10", "1,2,main/solve,12"));
  EXPECT_THAT(RunQuery({"stack", "--at", "@10"}, {"ranks", "stack"}),
              ElementsAre("1-3,main", "0,main/MPI_Recv"));
}

TEST_F(Analysis, MatrixUsesWorldRanksForSplitCommunicator) {
  trace_.DefineComm(10, {3, 1});
  AddSend(3, 0, 1, 10);
  AddSend(1, 0, 0, 10);
  AddSend(1, 20, 0);
  EXPECT_THAT(RunQuery({"matrix"}, {"sender", "receiver", "messages", "bytes"}),
              ElementsAre("1,0,1,100", "1,3,1,100", "3,1,1,100"));
  EXPECT_THAT(
      RunQuery({"matrix", "--by", "node"}, {"sender", "receiver", "messages"}),
      ElementsAre("node0,node0,1", "node0,node1,1", "node1,node0,1"));
}

TEST_F(Analysis, MatchesReceivesInPostingOrderAndCountsOneWaitPerCall) {
  trace_.DefineThread(9, 0);
  for (const uint64_t request : {1, 2, 3})
    trace_.Add(0, request, GetEventKind("irecv_request"), {request});
  // Another thread of the same rank completes request 2, then request 1.
  trace_.AddEnter(9, 10, kWaitall);
  trace_.Add(9, 90, kinds::kIrecv, {1, 0, 0, 100, 2, 0});
  trace_.Add(9, 91, kinds::kIrecv, {1, 0, 0, 100, 1, 0});
  trace_.AddLeave(9, 100, kWaitall);
  for (const Ticks time : {30, 50, 200}) AddSend(1, time, 0);
  AddCall(2, 0, kRecv, kinds::kRecv, {3, 0, 0, 100, 0});
  AddSend(3, 500, 2);
  EXPECT_THAT(RunQuery({"messages"}, {"send_time", "receive_time", "status"}),
              ElementsAre("35,91,matched", "55,90,matched",
                          "205,,never_received", "505,5,received_before_sent"));
  EXPECT_THAT(
      RunQuery({"waits"}, {"waiter", "cause", "region", "count", "ticks"}),
      ElementsAre("0,1,MPI_Waitall,1,40", "2,3,MPI_Recv,1,10"));
  EXPECT_THAT(daemon_.RunCli({"messages", "run"}).stderr_text,
              HasSubstr("1 requests in the trace never completed"));
}

TEST_F(Analysis, AttributesCollectiveWaitsToLastArrivingRank) {
  trace_.DefineComm(10, {3, 1, 0});
  const std::map<LocationId, Ticks> arrival_times = {{0, 10}, {1, 20}, {3, 15}};
  Ticks base_time = 0;
  // A barrier, a broadcast and a reduction with world rank 3 as root, and a
  // scan.
  for (const uint64_t operation : {0, 1, 12, 14}) {
    for (const auto& [rank, time] : arrival_times)
      AddCall(rank, base_time + time, kCollective,
              GetEventKind("collective_end"), {operation, 10, 0, 8, 4}, 50);
    base_time += 100;
  }
  const auto query_waits = [&](Ticks start_time) {
    return RunQuery({"waits", "--from", absl::StrCat("@", start_time), "--to",
                     absl::StrCat("@", start_time + 100)},
                    {"waiter", "cause", "ticks"});
  };
  EXPECT_THAT(query_waits(0), ElementsAre("0,1,10", "3,1,5"));
  EXPECT_THAT(query_waits(100), ElementsAre("0,3,5"));
  EXPECT_THAT(query_waits(200), ElementsAre("3,1,5"));
  EXPECT_THAT(query_waits(300), ElementsAre("0,1,10"));
  EXPECT_THAT(RunQuery({"matrix"}, {"sender"}), IsEmpty());
  EXPECT_THAT(RunQuery({"matrix", "--by", "collective", "--locations", "3",
                        "--to", "@200"},
                       {"rank", "operation", "calls", "bytes_sent"}),
              ElementsAre("3,barrier,1,8", "3,bcast,1,8"));
}

TEST_F(Analysis, ReportsWaitsAsUnknownWithoutReceiveCompletions) {
  trace_.Add(0, 1, GetEventKind("irecv_request"), {1});
  AddSend(1, 30, 0);
  EXPECT_THAT(RunQuery({"waits"}, {"wait", "waiter", "ticks"}),
              ElementsAre("late_sender,0,"));
  EXPECT_THAT(RunQuery({"messages"}, {"status"}), ElementsAre("unknown"));
  EXPECT_THAT(daemon_.RunCli({"waits", "run"}).stderr_text,
              HasSubstr("cannot be known"));
}

TEST(Analyses, ReturnIdenticalResultsForAllFormats) {
  const Daemon daemon;
  WriteRingInThreeFormats(daemon.root());
  for (const auto& [command, columns] : std::map<std::string, StringList>{
           {"profile",
            {"region", "visits", "inclusive_ticks", "exclusive_ticks"}},
           {"matrix", {"sender", "receiver", "messages", "bytes"}},
           {"messages", {"sender", "receiver", "status"}}}) {
    const StringList expected = daemon.QueryCsvRows({command, "otf2"}, columns);
    EXPECT_FALSE(expected.empty());
    for (const char* format : {"otf", "clog2"})
      EXPECT_EQ(daemon.QueryCsvRows({command, format}, columns), expected)
          << format;
  }
}

TEST(Analyses, ReturnExpectedValuesForRealTraces) {
  SKIP_WITHOUT_REAL_TRACES();
  const Daemon daemon(GetRealTracesDirectory());
  const std::string trace = "otf2/pipit-pingpong";
  EXPECT_THAT(
      daemon.QueryCsvRows({"profile", trace, "--from", "50ms", "--to", "100ms",
                           "--by", "rank", "--top", "1"},
                          {"rank", "region"}),
      ElementsAre("0,MPI_Init", "0,(1 more)", "1,MPI_Init", "1,(1 more)"));
  EXPECT_THAT(
      daemon.QueryCsvRows(
          {"timeline", trace, "--from", "50ms", "--to", "100ms", "--bins", "1"},
          {"region", "dominant_ticks"}),
      ::testing::Each("MPI_Init," +
                      daemon.QueryCsvRows({"timeline", trace, "--from", "50ms",
                                           "--to", "100ms", "--bins", "1"},
                                          {"busy_ticks"})[0]));
  EXPECT_THAT(daemon.QueryCsvRows({"matrix", trace},
                                  {"sender", "receiver", "messages", "bytes"}),
              ElementsAre("0,1,8,4177920", "1,0,8,4177920"));
  EXPECT_THAT(
      daemon.QueryCsvRows({"waits", trace},
                          {"wait", "cause", "waiter", "ticks"}),
      UnorderedElementsAre("late_sender,0,1,69744", "late_sender,1,0,24798"));
  // Every send matches a receive after translation to world ranks.
  EXPECT_THAT(daemon.QueryCsvRows({"messages", "clog2/comms-6", "--unmatched"},
                                  {"status"}),
              IsEmpty());
  // Each message from world rank r has 4 * (r + 1) bytes. The three cells
  // checked here use a communicator with reversed rank order.
  const StringList cells = daemon.QueryCsvRows(
      {"matrix", "clog2/comms-6"}, {"sender", "receiver", "messages", "bytes"});
  EXPECT_THAT(cells,
              ::testing::IsSupersetOf({"0,4,1,4", "4,2,1,20", "2,0,1,12"}));
  int message_count = 0;
  for (const std::string& cell : cells) {
    const StringList values = ParseCsv(cell + "\n").at(0);
    message_count += std::stoi(values[2]);
    EXPECT_EQ(std::stoi(values[3]),
              4 * (std::stoi(values[0]) + 1) * std::stoi(values[2]))
        << cell;
  }
  EXPECT_EQ(message_count, 28);
}

}  // namespace
}  // namespace traceq::testing
