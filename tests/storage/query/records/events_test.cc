#include "storage/query/records/events.h"

#include <algorithm>

#include "gmock/gmock.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<TestEvent> ComputeOpenFrames(const TestTrace& trace,
                                         const Selection& selection) {
  std::vector<TestEvent> frames;
  for (const auto& [location, events] : trace.events) {
    if (!selection.ContainsLocation(location)) continue;
    std::vector<Frame> stack;
    Ticks now = 0;
    auto event = events.begin();
    for (; event != events.end() && event->time < selection.range.first;
         ++event) {
      now = std::max(now, event->time);
      ApplyToStack({now, location, event->kind, event->row}, stack);
    }
    if (event == events.end()) continue;
    for (uint64_t depth = 0; depth < stack.size(); ++depth) {
      frames.push_back({stack[depth].enter_time,
                        location,
                        kinds::kOpenFrame,
                        {stack[depth].region, depth}});
    }
  }
  return frames;
}

std::vector<TestEvent> ComputeExpectedEvents(const TestTrace& trace,
                                             const EventQuery& query) {
  std::vector<TestEvent> result;
  if (query.open_frames) result = ComputeOpenFrames(trace, query.selection);
  for (const TestEvent& event : trace.GetAllEvents(!query.unsorted)) {
    const bool has_region =
        event.kind == kinds::kEnter || event.kind == kinds::kLeave;
    if (query.selection.range.Contains(event.time) &&
        query.selection.ContainsLocation(event.location) &&
        query.kinds[event.kind] &&
        (!query.regions ||
         (has_region && query.regions->contains(event.row[0])))) {
      result.push_back(event);
    }
  }
  return result;
}

EventQuery GenerateRandomQuery(const TestTrace& trace, Random& random) {
  EventQuery query = {
      .selection = {GenerateRandomWindow(trace.GetAllEvents(false), random)},
      .unsorted = random.OneIn(2),
      .open_frames = random.OneIn(2),
      .records_per_part = random.NextLogUniform(9),
      .max_merge_width = random.NextBelow(7)};
  if (random.OneIn(2)) {
    query.selection.locations.emplace();
    for (const auto& [location, events] : trace.events) {
      if (random.OneIn(2)) query.selection.locations->push_back(location);
    }
  }
  for (const Kind kind :
       {kinds::kEnter, kinds::kLeave, kinds::kSend, kinds::kMetric})
    query.kinds[kind] = !random.OneIn(6);
  if (random.OneIn(4))
    query.regions = {random.PickElement(trace.region_names).first,
                     random.PickElement(trace.region_names).first};
  return query;
}

TEST(Events, MatchesReferenceForRandomQueriesPageSizesAndResumes) {
  size_t compared_count = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const TestTrace trace = GenerateRandomTrace(
        seed, {1 + random.NextBelow(6), 400, seed % 3 == 0});
    const IndexedTrace index(trace, 2 + random.NextLogUniform(8));
    for (int i = 0; i < 12; ++i) {
      const EventQuery query = GenerateRandomQuery(trace, random);
      const std::vector<TestEvent> expected =
          ComputeExpectedEvents(trace, query);
      ASSERT_EQ(
          ReadWithRandomResumes(
              [&](Position start) { return QueryEvents(*index, query, start); },
              random),
          expected)
          << "seed " << seed << ", query " << i;
      compared_count += expected.size();
    }
  }
  EXPECT_GT(compared_count, 100'000);
}

TEST(Events, PreservesOrderWithinOversizedTickAcrossResumes) {
  TestTrace trace({5, 3});
  for (uint64_t i = 0; i < 100'000; ++i) {
    const Ticks time = i >= 10 && i < 99'990 ? 77 : i;
    for (const LocationId location : {5, 3})
      trace.Add(location, time, GetEventKind("irecv_request"), {i});
  }
  const IndexedTrace index(trace);
  for (const size_t max_merge_width : {1, 2}) {
    std::vector<TestEvent> actual;
    Page page;
    while (actual.size() < 200'000) {
      const QueryResult result = QueryEvents(
          *index, {.records_per_part = 0, .max_merge_width = max_merge_width},
          page.next);
      for (int i = 0; i < 3; ++i) {
        if (!ValueOrThrow(result.parts[0]->Next({}, page))) break;
        AppendRecords(page.records, actual);
      }
    }
    EXPECT_TRUE(actual == trace.GetAllEvents(true)) << max_merge_width;
  }
}

TEST(Events, TwoLevelMergePreservesOrder) {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const TestTrace trace = GenerateRandomTrace(seed, {90, 300, seed == 0});
    const IndexedTrace index(trace, 16);
    EXPECT_TRUE(ReadAll(QueryEvents(*index, {.max_merge_width = 8}, {})) ==
                trace.GetAllEvents(true))
        << seed;
  }
}

TEST(Events, LongGapsAndMaximumTimestampAddNoChunks) {
  constexpr Ticks kThreeHours = Ticks{3} * 3600 * 1'000'000'000;
  TestTrace trace;
  for (const Ticks start : {Ticks{0}, kThreeHours}) {
    for (Ticks t = 0; t < 1000; t += 2)
      trace.AddCall(0, start + t, start + t + 1, 1);
  }
  trace.AddEnter(0, ~Ticks{0}, 1);
  const IndexedTrace index(trace, 256);
  EXPECT_LE(index->GetChunks(*index->FindTrack(Stream::kEvents, 0)).size(),
            2 * 2001 / 256 + 1);
  EXPECT_EQ(index->extent().last, ~Ticks{0});
  EXPECT_EQ(ReadAll(QueryEvents(*index, {}, {})), trace.GetAllEvents(true));
}

TEST(Events, WindowInsideCallReturnsOnlyOpenFrames) {
  TestTrace trace;
  trace.AddCall(0, 10, 1000, 4);
  const IndexedTrace index(trace);
  EXPECT_THAT(ReadAll(QueryEvents(*index, {.selection = {{100, 199}}}, {})),
              IsEmpty());
  EXPECT_THAT(
      ReadAll(QueryEvents(
          *index, {.selection = {{100, 199}}, .open_frames = true}, {})),
      ElementsAre(TestEvent{10, 0, kinds::kOpenFrame, {4, 0}}));
}

TEST(Events, IndexSizeIsLinearForGrowingStack) {
  TestTrace trace;
  Random random(1);
  for (Ticks t = 0; t < 40'000; ++t) {
    if (random.OneIn(4)) {
      trace.AddLeave(0, t, random.NextBelow(5));
    } else {
      trace.AddEnter(0, t, random.NextBelow(5));
    }
  }
  const IndexedTrace index(trace, 1024);
  EXPECT_LT(index->file_bytes(), 40'000 * 12);
  for (const Ticks from : {900, 20'000, 39'999}) {
    const EventQuery query = {.selection = {{from, from}}, .open_frames = true};
    EXPECT_TRUE(ReadAll(QueryEvents(*index, query, {})) ==
                ComputeExpectedEvents(trace, query))
        << from;
  }
}

TEST(Events, AlignsChunkBoundariesAcrossLocations) {
  TestTrace trace({0, 1});
  for (Ticks t = 0; t < 1 << 16; ++t) {
    if (t % 10 == 3) trace.AddEnter(0, t, 1);
    if (t % 13 == 5) trace.AddEnter(1, t, 1);
  }
  const IndexedTrace index(trace, 1000);
  for (const TrackEntry& track : index->GetTracks(Stream::kEvents)) {
    for (const ChunkEntry& chunk : index->GetChunks(track)) {
      EXPECT_LT(chunk.times.first % 4096, 13);
      EXPECT_LE(chunk.record_count, 1000);
    }
  }
}

}  // namespace
}  // namespace traceq::testing
