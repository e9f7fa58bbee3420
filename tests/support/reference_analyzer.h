// Naive reference implementations of the analyses. They process every event and
// use no index summaries.

#ifndef TESTS_SUPPORT_REFERENCE_ANALYZER_H_
#define TESTS_SUPPORT_REFERENCE_ANALYZER_H_

#include <array>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tests/support/indexed_trace.h"

namespace traceq::testing {

// {visit count, inclusive ticks, exclusive ticks}.
using ReferenceTotals = std::array<uint64_t, 3>;
using ReferenceProfile = std::map<std::string, ReferenceTotals>;

struct ReferenceVisit {
  Ticks enter_time;
  LocationId location;
  Ticks leave_time;
  RegionId region;
  bool never_left;
};

// A send or a receive. `call_index` is an index into visits(), or -1.
struct ReferenceEndpoint {
  Ticks time = kUndefined;
  LocationId location = kUndefined;
  uint64_t bytes = 0;
  int64_t call_index = -1;
};
struct ReferenceMessage {
  uint64_t sender;
  uint64_t receiver;
  ReferenceEndpoint send;
  ReferenceEndpoint receive;
};

class ReferenceAnalyzer {
 public:
  enum class GroupBy { kRegion, kPath, kParadigm };

  explicit ReferenceAnalyzer(const IndexedTrace& index);

  const std::vector<TestEvent>& events() const { return events_; }
  const std::vector<ReferenceVisit>& visits() const { return visits_; }
  // Omits rows whose values are all 0.
  ReferenceProfile ComputeProfile(LocationId location, TimeRange range,
                                  GroupBy group_by) const;
  // Returns the call stack after the events through `time`, joined by "/".
  std::string GetStackPath(LocationId location, Ticks time) const;
  // Includes messages that lack a send or a receive, such as cancelled sends.
  const std::vector<ReferenceMessage>& messages() const { return messages_; }

 private:
  // The time between two consecutive events of a location.
  struct Interval {
    Ticks from;
    Ticks to;
    const std::vector<RegionId>* stack;
    bool starts_with_enter;
  };

  // Replays the events of one location, and appends the index of the innermost
  // open visit after each event, or -1, to `call_indices`.
  void ReplayLocation(std::span<const TestEvent> events,
                      std::vector<int64_t>& call_indices);
  // `open_visits` are indices into visits_, outermost first.
  void CloseVisit(RegionId region, Ticks time,
                  std::vector<size_t>& open_visits);
  // Returns the name of the profile row of each frame of `stack`.
  std::vector<std::string> GetRowNames(const std::vector<RegionId>& stack,
                                       GroupBy group_by) const;
  void MatchMessages(const std::vector<int64_t>& call_indices);

  const Index& index_;
  const std::vector<TestEvent> events_;
  std::set<std::vector<RegionId>> stacks_;
  std::map<LocationId, std::vector<Interval>> intervals_;
  std::vector<ReferenceVisit> visits_;
  std::vector<ReferenceMessage> messages_;
};

// The fields of a result row, keyed by name.
struct RowFields {
  explicit RowFields(const TestEvent& record);
  uint64_t operator[](const std::string& name) const {
    return numbers.at(name);
  }

  std::map<std::string, uint64_t> numbers;
  std::map<std::string, std::string> texts;
  Row list;
};

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_REFERENCE_ANALYZER_H_
