// Helpers of the tests that compare a query with ReferenceAnalyzer.

#ifndef TESTS_STORAGE_QUERY_REFERENCE_CHECKER_H_
#define TESTS_STORAGE_QUERY_REFERENCE_CHECKER_H_

#include <algorithm>
#include <cstdint>
#include <format>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/selection.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/reference_analyzer.h"
#include "tests/support/test_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {

using QueryFunction =
    absl::FunctionRef<absl::StatusOr<QueryResult>(Position, QueryContext&)>;

// A trace with its reference, and the selection that a check queries.
class ReferenceChecker {
 public:
  using Check = absl::FunctionRef<void(ReferenceChecker&)>;

  ReferenceChecker(const IndexedTrace& trace, uint64_t seed)
      : index_(*trace), reference_(trace), random_(seed), seed_(seed) {}

  const Index& index() const { return index_; }
  const ReferenceAnalyzer& reference() const { return reference_; }
  Random& random() { return random_; }
  const Selection& selection() const { return selection_; }
  // The selected locations, also if `selection()` selects all.
  const std::vector<LocationId>& locations() const { return locations_; }
  bool is_small_trace() const { return reference_.events().size() < 3000; }

  // Runs `check` on `selection_count` selections: first the whole trace, then
  // random windows and locations. Stops at the first failure.
  void CheckSelections(int selection_count, Check check) {
    if (reference_.events().empty()) return;
    for (int i = 0; i < selection_count; ++i) {
      if (::testing::Test::HasFailure()) return;
      SelectAll();
      if (i > 0) NarrowSelectionRandomly();
      SCOPED_TRACE(std::format("seed {}, ticks [{}, {}]", seed_,
                               selection_.range.first, selection_.range.last));
      check(*this);
    }
  }

  // Returns the rows of `query`, with the additional fields "time" and
  // "location" where a row has none. A small trace is sometimes read with
  // random page limits and resumes.
  std::vector<RowFields> RunQuery(QueryFunction query) {
    std::optional<QueryContext> context;
    const auto start_query = [&](Position start) {
      return ValueOrThrow(query(start, context.emplace()));
    };
    const std::vector<TestEvent> records =
        is_small_trace() && random_.OneIn(4)
            ? ReadWithRandomResumes(start_query, random_)
            : ReadAll(start_query({}));
    std::vector<RowFields> rows;
    for (const TestEvent& record : records) {
      rows.emplace_back(record).numbers.insert(
          {{"time", record.time}, {"location", record.location}});
    }
    return rows;
  }

 private:
  void SelectAll() {
    selection_ = {};
    locations_.assign(index_.locations().begin(), index_.locations().end());
  }

  void NarrowSelectionRandomly() {
    selection_.range = GenerateRandomWindow(reference_.events(), random_);
    if (!random_.OneIn(3)) return;
    std::erase_if(locations_, [&](LocationId location) {
      return location != index_.locations().front() && random_.OneIn(2);
    });
    selection_.locations = locations_;
  }

  const Index& index_;
  const ReferenceAnalyzer reference_;
  Random random_;
  const uint64_t seed_;
  Selection selection_;
  std::vector<LocationId> locations_;
};

// The check of each query, defined in that query's test file. They are declared
// here for real_traces_test.cc, which indexes each archive once for all of
// them. A check that returns a count returns the number of expected rows.
void CheckProfiles(ReferenceChecker& checker);
void CheckTimeline(ReferenceChecker& checker);
void CheckStacks(ReferenceChecker& checker);
void CheckVisits(ReferenceChecker& checker);
void CheckMatrix(ReferenceChecker& checker);
size_t CheckMessages(ReferenceChecker& checker);
size_t CheckLateSenders(ReferenceChecker& checker);

// Makes about half of the sends and receives non-blocking: posts those receives
// earlier, and completes or cancels those sends later.
inline void MakeNonBlocking(TestTrace& trace, Random& random) {
  constexpr size_t kMaxDistance = 30;
  uint64_t request = 0;
  for (auto& [location, events] : trace.events) {
    for (size_t i = 0; i < events.size(); ++i) {
      const bool is_send = events[i].kind == kinds::kSend;
      if (!is_send && events[i].kind != kinds::kRecv) continue;
      if (random.OneIn(2)) continue;
      ++request;
      events[i].kind = is_send ? kinds::kIsend : kinds::kIrecv;
      events[i].row.insert(events[i].row.end() - 1, request);
      if (is_send) {
        const size_t position =
            std::min(events.size(), i + 1 + random.NextBelow(kMaxDistance));
        const Kind kind = random.OneIn(5) ? GetEventKind("request_cancelled")
                                          : GetEventKind("isend_complete");
        events.insert(events.begin() + position,
                      {events[position - 1].time, location, kind, {request}});
      } else {
        const size_t position =
            i - random.NextBelow(std::min(i, kMaxDistance) + 1);
        const Kind kind = GetEventKind("irecv_request");
        events.insert(events.begin() + position,
                      {events[position].time, location, kind, {request}});
      }
    }
  }
}

// With this chunk capacity, a solver trace has every summary type.
inline constexpr size_t kSolverChunkCapacity = 96;

// Returns a long trace with few call paths.
inline TestTrace GenerateSolverTrace(uint64_t seed) {
  constexpr RegionId kSendRegion = 3;
  Random random(seed);
  TestTrace trace({3, 5});
  for (RegionId region = 0; region < kSendRegion; ++region)
    trace.DefineRegion(region, std::format("f{}", region % 2));
  trace.DefineRegion(kSendRegion, "MPI_Send");
  for (const LocationId location : {3, 5}) {
    Ticks time = 1000;
    const auto advance_time = [&] {
      time += random.OneIn(3000) ? 50'000 : random.NextBelow(40);
      return time;
    };
    trace.AddEnter(location, time, 0);
    for (int step = 0; step < 4000; ++step) {
      const RegionId outer_region = 1 + random.NextBelow(2);
      trace.AddEnter(location, advance_time(), outer_region);
      trace.AddEnter(location, advance_time(), kSendRegion);
      const uint64_t peer = random.NextBelow(2);
      const Kind kind = random.OneIn(2) ? kinds::kSend : kinds::kRecv;
      const uint64_t message_bytes = random.NextLogUniform(4);
      trace.Add(location, advance_time(), kind,
                {peer, TestTrace::kWorld, 0, message_bytes, peer});
      trace.AddLeave(location, advance_time(), kSendRegion);
      trace.AddLeave(location, advance_time(), outer_region);
    }
  }
  return trace;
}

inline constexpr uint64_t kRandomTraceCount = 24;

// Runs `check` on random trace number `seed`, whose chunks are small.
inline void CheckRandomTrace(uint64_t seed, ReferenceChecker::Check check) {
  Random random(seed);
  TestTrace trace = GenerateRandomTrace(
      seed, {.location_count = 3,
             .events_per_location = seed < kRandomTraceCount / 2 ? 300U : 2500U,
             .non_monotonic_time = seed % 3 == 0});
  if (seed % 2 == 0) MakeNonBlocking(trace, random);
  const IndexedTrace index(trace, 8 + random.NextLogUniform(7));
  ReferenceChecker(index, seed).CheckSelections(5, check);
}

inline void CheckRandomTraces(ReferenceChecker::Check check) {
  for (uint64_t seed = 0; seed < kRandomTraceCount; ++seed)
    CheckRandomTrace(seed, check);
}

// Returns the number of random traces on which `check` compared any row.
inline uint64_t CountRandomTracesCompared(
    absl::FunctionRef<size_t(ReferenceChecker&)> check) {
  uint64_t trace_count = 0;
  for (uint64_t seed = 0; seed < kRandomTraceCount; ++seed) {
    size_t row_count = 0;
    CheckRandomTrace(
        seed, [&](ReferenceChecker& checker) { row_count += check(checker); });
    if (row_count > 0) ++trace_count;
  }
  return trace_count;
}

inline void CheckSingleChunkTracks(ReferenceChecker::Check check) {
  const IndexedTrace index(GenerateRandomTrace(
      1, {.location_count = 40, .events_per_location = 60}));
  ReferenceChecker(index, 1).CheckSelections(2, check);
}

inline void CheckTracksWithSummaries(ReferenceChecker::Check check) {
  const IndexedTrace index(GenerateSolverTrace(1), kSolverChunkCapacity);
  for (const TrackEntry& track : index->GetTracks(Stream::kEvents)) {
    for (const Summary summary : {Summary::kRegions, Summary::kPaths,
                                  Summary::kCounts, Summary::kChannels}) {
      ASSERT_TRUE(track.HasSummary(summary));
    }
  }
  ReferenceChecker(index, 1).CheckSelections(14, check);
}

}  // namespace traceq::testing

#endif  // TESTS_STORAGE_QUERY_REFERENCE_CHECKER_H_
