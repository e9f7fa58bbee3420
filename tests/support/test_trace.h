// An in-memory trace, which tests write as an archive and use for expected
// values.

#ifndef TESTS_SUPPORT_TEST_TRACE_H_
#define TESTS_SUPPORT_TEST_TRACE_H_

#include <iosfwd>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "storage/model/call_stack.h"
#include "storage/model/record_batch.h"
#include "tests/support/otf2_writer.h"

namespace traceq::testing {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t NextBits() { return engine_(); }
  uint64_t NextBelow(uint64_t bound) { return engine_() % bound; }
  bool OneIn(uint64_t denominator) { return NextBelow(denominator) == 0; }
  // Returns a value of random bit width up to `max_bits`, so that small
  // magnitudes are as likely as large ones.
  uint64_t NextLogUniform(int max_bits) {
    return engine_() >> (63 - NextBelow(max_bits));
  }
  template <typename Items>
  auto PickElement(const Items& items) {
    return *std::next(std::begin(items), NextBelow(std::size(items)));
  }

 private:
  std::mt19937_64 engine_;
};

struct TestEvent {
  bool operator==(const TestEvent&) const = default;
  const KindSpec& spec() const {
    return kind == kResultKind ? *result_spec : kKinds[kind];
  }

  Ticks time = 0;
  LocationId location = 0;
  Kind kind = 0;
  Row row = {};
  std::vector<Attribute> attributes = {};
  const KindSpec* result_spec = nullptr;  // Set only for kResultKind.
};
std::ostream& operator<<(std::ostream& out, const TestEvent& event);

class TestTrace {
 public:
  static constexpr uint64_t kWorld = 0;  // The id of the world communicator.

  // Each location in `ranks` is a single-threaded process whose world rank is
  // its index.
  explicit TestTrace(const std::vector<LocationId>& ranks = {0},
                     uint64_t ticks_per_second = 1000);

  StringId Intern(const std::string& text);
  void Define(Kind kind, Row row) {
    definitions.emplace_back(kind, std::move(row));
  }
  void DefineRegion(RegionId id, const std::string& name,
                    uint64_t paradigm = 1);
  void DefineThread(LocationId id, uint64_t rank);
  // Also defines a group of `world_ranks` with the id `id` + 1.
  void DefineComm(uint64_t id, const Row& world_ranks);
  // Defines a metric class and its single member, both with the id `id`.
  void DefineMetric(uint64_t id, const std::string& name, Type type,
                    uint64_t mode = 0x31);

  void Add(LocationId location, Ticks time, Kind kind, Row row,
           std::vector<Attribute> attributes = {});
  void AddEnter(LocationId location, Ticks time, RegionId region) {
    Add(location, time, kinds::kEnter, {region});
  }
  void AddLeave(LocationId location, Ticks time, RegionId region) {
    Add(location, time, kinds::kLeave, {region});
  }
  void AddCall(LocationId location, Ticks from, Ticks to, RegionId region) {
    AddEnter(location, from, region);
    AddLeave(location, to, region);
  }
  void AddSample(LocationId location, Ticks time, uint64_t metric, Type type,
                 uint64_t bits) {
    Add(location, time, kinds::kMetric, {metric, 1, ToTypeTag(type), bits});
  }

  // Sorted by (time, location, index) if `in_time_order`, else by (location,
  // index).
  std::vector<TestEvent> GetAllEvents(bool in_time_order) const;

  // Writes `directory`/traces.otf2 and the archive's other files.
  void WriteOtf2(const fs::path& directory, bool big_endian = false) const;

  std::vector<std::pair<Kind, Row>> definitions;
  std::map<RegionId, std::string> region_names;
  std::map<LocationId, std::vector<TestEvent>> events;

 private:
  std::map<std::string, StringId> strings_;
};

struct RandomTraceOptions {
  size_t location_count = 4;
  size_t events_per_location = 500;
  bool non_monotonic_time = false;
};

// Generates a trace with sparse ids, regions with the same name, bursts, idle
// periods, events with equal timestamps, mismatched leaves, messages, metrics
// and attributes.
TestTrace GenerateRandomTrace(uint64_t seed,
                              const RandomTraceOptions& options = {});

// Applies `event` to `stack`; a reference implementation of the stack rule in
// docs/architecture.md.
void ApplyToStack(const TestEvent& event, std::vector<Frame>& stack);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_TEST_TRACE_H_
