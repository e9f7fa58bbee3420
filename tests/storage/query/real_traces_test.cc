// Compares each analysis with ReferenceAnalyzer on real archives.

#include <algorithm>
#include <format>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/storage/query/reference_checker.h"
#include "tests/support/real_trace_test.h"

namespace traceq::testing {
namespace {

std::vector<std::string> ListAllRealTraces() {
  std::vector<std::string> trace_names;
  for (const std::string format : {"otf2", "otf", "clog2"}) {
    for (const std::string& directory : ListRealTraces(format, "." + format))
      trace_names.push_back(std::format("{}/{}", format, directory));
  }
  return trace_names;
}

// Returns whether `events` post non-blocking receives but complete none. The
// senders of those receives are unknown, which the reference does not model.
bool HasUnknownReceives(const std::vector<TestEvent>& events) {
  const auto count_events = [&](Kind kind) {
    return std::ranges::count(events, kind, &TestEvent::kind);
  };
  return count_events(kinds::kIrecv) == 0 &&
         count_events(GetEventKind("irecv_request")) >
             count_events(GetEventKind("request_cancelled"));
}

void CheckAllAnalyses(ReferenceChecker& checker) {
  CheckProfiles(checker);
  CheckTimeline(checker);
  CheckStacks(checker);
  CheckVisits(checker);
  CheckMatrix(checker);
  if (HasUnknownReceives(checker.reference().events())) return;
  CheckMessages(checker);
  CheckLateSenders(checker);
}

class RealAnalyses : public RealTraceTest {};

TEST_P(RealAnalyses, MatchReference) {
  const fs::path directory = GetRealTracesDirectory() / GetParam();
  // The directory of a merged log may also contain its per-rank files.
  const fs::path merged_log =
      directory / (directory.filename().string() + ".clog2");
  const IndexedTrace index(fs::exists(merged_log) ? merged_log : directory);
  ReferenceChecker(index, 1).CheckSelections(2, CheckAllAnalyses);
}

INSTANTIATE_TEST_SUITE_P(Each, RealAnalyses,
                         ::testing::ValuesIn(ListAllRealTraces()),
                         FormatTestName);

}  // namespace
}  // namespace traceq::testing
