// Tests the API's guarantees through the C++ client and grpcurl.

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/daemon.h"
#include "tests/support/indexed_trace.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using EventSummary = std::tuple<Ticks, LocationId, std::string, uint64_t>;

EventSummary SummarizeEvent(const client::Record& record) {
  return {record.time, record.location, record.kind(),
          record.table->columns[0][record.row]};
}

TEST(Api, MatchesReferenceForRandomWindowsFiltersBatchSizesAndResumes) {
  const Daemon daemon;
  const TestTrace trace = GenerateRandomTrace(7, {3, 40'000, true});
  trace.WriteOtf2(daemon.root() / "t");
  const std::array all_events = {trace.GetAllEvents(true),
                                 trace.GetAllEvents(false)};
  Random random(7);
  size_t compared_count = 0;
  for (int i = 0; i < 40; ++i) {
    auto request = MakeRequest<v1::ReadEventsRequest>("t");
    const TimeRange window = GenerateRandomWindow(all_events[0], random);
    const LocationId location = random.PickElement(trace.events).first;
    request.set_unsorted(random.OneIn(2));
    request.mutable_selection()->set_from(absl::StrCat("@", window.first));
    request.mutable_selection()->set_to(absl::StrCat("@", window.end()));
    if (i % 3 == 0)
      request.mutable_selection()->add_locations(absl::StrCat(location));
    if (i % 4 == 0) request.add_kinds("*e*v*");  // Matches leave and recv.
    if (i % 5 == 0) request.add_regions("f1");
    std::vector<EventSummary> expected;
    for (const TestEvent& event : all_events[request.unsorted() ? 1 : 0]) {
      const bool is_f1 = kKinds[event.kind].region_field == 0 &&
                         trace.region_names.at(event.row[0]) == "f1";
      if (window.Contains(event.time) &&
          (i % 3 != 0 || event.location == location) &&
          (i % 4 != 0 || event.kind == kinds::kLeave ||
           event.kind == kinds::kRecv) &&
          (i % 5 != 0 || is_f1)) {
        expected.emplace_back(event.time, event.location,
                              kKinds[event.kind].name, event.row[0]);
      }
    }

    std::vector<EventSummary> actual;
    v1::ReadOptions& options = *request.mutable_options();
    for (bool finished = false; !finished;) {
      options.set_batch_size(random.OneIn(3) ? 0
                                             : 50 + random.NextLogUniform(14));
      options.set_limit(random.OneIn(3) ? 0 : 1 + random.NextLogUniform(16));
      options.set_encoding(random.OneIn(2) ? v1::ENCODING_COLUMNS
                                           : v1::ENCODING_COMPRESSED_COLUMNS);
      client::RecordStream stream = ValueOrThrow(daemon.client().Read(request));
      const size_t initial_count = actual.size();
      while (stream.Next()) {
        ASSERT_LE(stream.batch().size(),
                  options.batch_size() == 0 ? 32'768 : options.batch_size());
        // Sometimes stops within a batch, then resumes with `skip` set to the
        // number of records consumed.
        const size_t stop_count =
            random.OneIn(8) ? actual.size() + random.NextBelow(60) + 1 : 0;
        const size_t consumed_count =
            stream.batch().ForEach([&](const client::Record& record) {
              actual.push_back(SummarizeEvent(record));
              return actual.size() != stop_count;
            });
        if (actual.size() == stop_count) {
          options.set_skip(options.skip() + consumed_count);
          break;
        }
        options.set_cursor(stream.cursor());
        options.clear_skip();
        finished = stream.finished();
      }
      ValueOrThrow(stream.status());
      ASSERT_TRUE(options.limit() == 0 ||
                  actual.size() - initial_count <= options.limit());
    }
    ASSERT_TRUE(actual == expected) << "query " << i;
    compared_count += actual.size();
  }
  EXPECT_GT(compared_count, 200'000);
}

TEST(Api, ReadAheadPreservesOrderAndReportsAccurateProgress) {
  const Daemon daemon;
  TestTrace trace({4, 2});
  constexpr uint64_t kEventsPerLocation = 700'000;
  trace.WriteOtf2(daemon.root() / "t");
  for (const LocationId location : {2, 4}) {
    Otf2FileWriter file(
        daemon.root() / absl::StrCat("t/traces/", location, ".evt"), true);
    for (uint64_t i = 0; i < kEventsPerLocation; ++i)
      file.Write(GetEventKind("request_test"), 100 + 2 * i + location / 4, {i});
    file.Finish();
  }
  for (const bool unsorted : {false, true}) {
    auto request = MakeRequest<v1::ReadEventsRequest>("t");
    request.set_unsorted(unsorted);
    client::RecordStream stream = ValueOrThrow(daemon.client().Read(request));
    EXPECT_EQ(stream.progress().time().current(), 100);
    EXPECT_EQ(stream.progress().time().maximum(), 100 + 2 * kEventsPerLocation);
    uint64_t event_count = 0;
    uint64_t mismatch_count = 0;
    while (stream.Next()) {
      for (const uint64_t time : stream.batch().times()) {
        mismatch_count +=
            time == 100 + (unsorted ? 2 * (event_count % kEventsPerLocation) +
                                          event_count / kEventsPerLocation
                                    : event_count)
                ? 0
                : 1;
        ++event_count;
      }
      const v1::Gauge& bytes = stream.progress().bytes();
      EXPECT_NEAR(1.0 * bytes.current() / bytes.maximum(),
                  event_count / (2.0 * kEventsPerLocation), 0.1);
    }
    EXPECT_EQ(event_count, 2 * kEventsPerLocation);
    EXPECT_EQ(mismatch_count, 0);

    client::RecordStream cancelled_stream =
        ValueOrThrow(daemon.client().Read(request));
    cancelled_stream.Cancel();
    while (cancelled_stream.Next()) {
    }
    EXPECT_TRUE(absl::IsCancelled(cancelled_stream.status()));
    EXPECT_FALSE(cancelled_stream.finished());
  }
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      daemon.client()
          .Read(MakeRequest<v1::ReadEventsRequest>("t"),
                {.deadline = absl::Now() - absl::Seconds(1)})
          .status()));
}

TEST(Api, CursorSurvivesRestartAndRejectsChangedQueryOrArchive) {
  Daemon daemon;
  TestTrace trace;
  trace.AddCall(0, 1, 2, 7);
  trace.WriteOtf2(daemon.root() / "t");
  auto request = MakeRequest<v1::ReadEventsRequest>("t");
  request.mutable_options()->set_limit(1);
  request.mutable_options()->set_cursor(
      daemon.ForEach(request, [](const auto&) {}).cursor());
  fs::remove_all(daemon.index_directory());
  daemon.Start();
  std::vector<EventSummary> remaining_events;
  daemon.ForEach(request, [&](const client::Record& record) {
    remaining_events.push_back(SummarizeEvent(record));
  });
  EXPECT_THAT(remaining_events, ElementsAre(EventSummary{2, 0, "leave", 7}));

  auto other_request = request;
  other_request.set_unsorted(true);
  EXPECT_TRUE(
      absl::IsInvalidArgument(daemon.client().Read(other_request).status()));
  trace.WriteOtf2(daemon.root() / "t");
  EXPECT_TRUE(WaitUntil(
      [&] { return absl::IsAborted(daemon.client().Read(request).status()); }));
}

TEST(Api, PaginatesCatalog) {
  const Daemon daemon;
  const StringList names = {"a/b/run.otf2", "a/b.c/x.otf2", "a/one.otf2",
                            "a/two.otf2", "z.otf2"};
  for (const std::string& name : names) WriteFile(daemon.root() / name, "");
  WriteFile(daemon.root() / "a/._one.otf2", "");
  fs::create_directory_symlink("..", daemon.root() / "a/loop");
  v1::ListTracesRequest request;
  for (const int page_size : {0, 1, 2}) {
    request.set_page_size(page_size);
    StringList listed_names;
    do {
      const v1::ListTracesResponse page =
          ValueOrThrow(daemon.client().ListTraces(request));
      EXPECT_LE(page.traces_size(), page_size == 0 ? 5 : page_size);
      for (const v1::TraceEntry& entry : page.traces())
        listed_names.push_back(entry.trace());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    EXPECT_EQ(listed_names, names);
  }
  request.set_page_token(
      ValueOrThrow(daemon.client().ListTraces(request)).next_page_token());
  request.set_folder("a");
  EXPECT_TRUE(
      absl::IsInvalidArgument(daemon.client().ListTraces(request).status()));
  request.Clear();
  request.set_page_size(-1);
  EXPECT_TRUE(
      absl::IsInvalidArgument(daemon.client().ListTraces(request).status()));
}

TEST(Api, DefaultClientReadsAHundredThousandLocationsAndAMillionDefinitions) {
  constexpr size_t kRankCount = 100'000;
  const TempDirectory root;
  std::vector<LocationId> ranks(kRankCount);
  std::iota(ranks.begin(), ranks.end(), 1'000'000'000'000);
  TestTrace trace(ranks);
  for (RegionId id = 0; id < 700'000; ++id)
    trace.Define(kinds::kRegion, {id * 3000, 1, 0, 0, 0, 0, 1, 1, 1, 0});
  trace.events.clear();
  trace.AddCall(ranks.back(), 1, 2, 3000);
  trace.WriteOtf2(root / "t");
  // Symlinks are much faster to create than files.
  const fs::path last_rank_path =
      root / absl::StrCat("t/traces/", ranks.back());
  fs::remove(last_rank_path.string() + ".def");
  for (size_t i = 0; i + 1 < kRankCount; ++i)
    fs::create_symlink(last_rank_path.filename().string() + ".evt",
                       root / absl::StrCat("t/traces/", ranks[i], ".evt"));
  const rlimit file_limit = {256, 256};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &file_limit), 0);
  Daemon daemon(root.path());

  size_t event_count = 0;
  daemon.ForEach(MakeRequest<v1::ReadEventsRequest>("t"),
                 [&](const client::Record& record) {
                   event_count +=
                       record.location == ranks[event_count % kRankCount] ? 1
                                                                          : 0;
                 });
  EXPECT_EQ(event_count, 2 * kRankCount);
  size_t definition_count = 0;
  std::vector<LocationId> members;
  daemon.ForEach(MakeRequest<v1::ReadDefinitionsRequest>("t"),
                 [&](const client::Record& record) {
                   ++definition_count;
                   if (record.kind() == "comm")
                     std::ranges::copy(
                         record.List(GetFieldIndex(kinds::kComm, "members")),
                         std::back_inserter(members));
                 });
  // Two groups and the world communicator each span an additional record.
  EXPECT_EQ(definition_count, trace.definitions.size() + 3);
  EXPECT_GT(definition_count, 1'000'000);
  EXPECT_TRUE(members == ranks);
}

TEST(Api, KeepsLongNamesAndListsWithinMessageSizeLimit) {
  const Daemon daemon;
  TestTrace trace;
  for (RegionId id = 0; id < 40; ++id) {
    trace.DefineRegion(id, std::string(200'000, '\xE9') + absl::StrCat(id));
    trace.AddEnter(0, id, id);
    Row arguments(100'002, 0);
    arguments[1] = 100'000;
    trace.Add(0, id, GetEventKind("program_begin"), arguments);
  }
  trace.Intern(std::string(kMaxListValues + 1, 'x'));
  trace.WriteOtf2(daemon.root() / "t");
  size_t name_bytes = 0;
  daemon.ForEach(MakeRequest<v1::ReadEventsRequest>("t"),
                 [&](const client::Record& record) {
                   name_bytes += record.Text("region").size();
                 });
  EXPECT_EQ(name_bytes, 40 * 600'000 + 70);
  EXPECT_EQ(GetAnomalyCount(ValueOrThrow(daemon.client().GetTrace("t")),
                            "record_too_large"),
            1);
}

TEST(Api, GrpcurlListsServiceAndReadsRowsThroughReflection) {
  if (!IsInstalled("grpcurl")) GTEST_SKIP() << "grpcurl is not installed";
  const Daemon daemon(GetSourceDirectory() / "docs/sample");
  const auto run_grpcurl = [&](const std::string& data,
                               const std::string& method) {
    return RunProgram({"grpcurl", "-plaintext", "-d", data,
                       "unix://" + daemon.socket().string(), method})
        .stdout_text;
  };
  EXPECT_THAT(run_grpcurl("", "list"), HasSubstr("traceq.v1.TraceService\n"));
  EXPECT_THAT(run_grpcurl("{}", "grpc.health.v1.Health/Check"),
              HasSubstr("SERVING"));
  EXPECT_THAT(
      run_grpcurl(R"({"trace": "melt"})", "traceq.v1.TraceService/GetTrace"),
      HasSubstr(R"("locations": "4")"));
  const auto page = nlohmann::json::parse(run_grpcurl(
      R"({"trace": "melt", "kinds": ["send"], "options": {"encoding": "ENCODING_ROWS", "limit": 3}})",
      "traceq.v1.TraceService/ReadEvents"))["page"];
  StringList rows;
  for (const auto& row : page["rows"]) {
    rows.push_back(absl::StrCat(
        row["time"].get<std::string>(), ",",
        row["fields"]["bytes"]["uint_value"].get<std::string>(), ",",
        row["fields"]["communicator"]["reference"]["name"].get<std::string>()));
  }
  EXPECT_EQ(rows.size(), 3);
  EXPECT_EQ(rows, daemon.QueryCsvRows(
                      {"events", "melt", "--kinds", "send", "--limit", "3"},
                      {"time", "bytes", "communicator"}));
}

}  // namespace
}  // namespace traceq::testing
