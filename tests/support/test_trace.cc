#include "tests/support/test_trace.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ostream>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace traceq::testing {
namespace {

constexpr size_t kRanksPerNode = 2;
// A communicator that has the world's ranks in reverse order.
constexpr uint64_t kReversedComm = 10;

Row MakeGroupRow(uint64_t id, const Row& members, uint64_t type) {
  Row row = members;
  row.insert(row.begin(), {id, 0, members.size()});
  row.insert(row.end(), {type, enums::kParadigmMpi, 0, 0});
  return row;
}

Ticks GenerateNextTime(Ticks time, bool may_decrease, Random& random) {
  if (may_decrease && random.OneIn(60)) {
    return time - std::min(time, random.NextLogUniform(12));
  }
  if (random.OneIn(200)) return time + random.NextLogUniform(44);
  return time + (random.OneIn(3) ? 0 : random.NextLogUniform(8));
}

// Usually leaves the innermost frame, and otherwise a random region.
void AddRandomLeave(TestTrace& trace, LocationId location, Ticks time,
                    const std::vector<Frame>& stack, Random& random) {
  if (stack.empty() || random.OneIn(20)) {
    trace.AddLeave(location, time,
                   random.PickElement(trace.region_names).first);
  } else {
    trace.AddLeave(location, time, stack.back().region);
  }
}

// Returns the fields of a send to, or a receive from, the rank `peer`.
Row GenerateMessageRow(uint64_t peer, size_t rank_count, Random& random) {
  const uint64_t comm = random.OneIn(2) ? TestTrace::kWorld : kReversedComm;
  const uint64_t tag = random.NextBelow(3);
  const uint64_t bytes = random.NextLogUniform(40);
  const uint64_t world_rank =
      comm == kReversedComm ? rank_count - 1 - peer : peer;
  return {peer, comm, tag, bytes, world_rank};
}

void AddRandomEvent(TestTrace& trace, LocationId location, Ticks time,
                    size_t rank_count, std::vector<Frame>& stack,
                    Random& random) {
  const uint64_t choice = random.NextBelow(10);
  const uint64_t peer = random.NextBelow(rank_count);
  if (choice < 3 || (choice < 6 && stack.empty() && !random.OneIn(10))) {
    trace.AddEnter(location, time,
                   random.PickElement(trace.region_names).first);
  } else if (choice < 6) {
    AddRandomLeave(trace, location, time, stack, random);
  } else if (choice < 8) {
    const Kind kind = choice == 6 ? kinds::kSend : kinds::kRecv;
    trace.Add(location, time, kind,
              GenerateMessageRow(peer, rank_count, random));
  } else if (choice == 8) {
    const uint64_t value = random.OneIn(2) ? 7 : random.NextLogUniform(64);
    trace.AddSample(location, time, 1, Type::kUint64, value);
  } else {
    const double value = static_cast<double>(random.NextBelow(1000)) / 8 - 20;
    trace.AddSample(location, time, 2, Type::kDouble,
                    std::bit_cast<uint64_t>(value));
  }
  TestEvent& event = trace.events[location].back();
  while (random.OneIn(12)) {
    event.attributes.push_back(
        {event.attributes.size(), Type::kUint64, random.NextLogUniform(64)});
  }
  ApplyToStack(event, stack);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const TestEvent& event) {
  return out << event.spec().name << "(" << absl::StrJoin(event.row, ",")
             << ") at " << event.time << " on " << event.location << " with "
             << event.attributes.size() << " attributes";
}

TestTrace::TestTrace(const std::vector<LocationId>& ranks,
                     uint64_t ticks_per_second) {
  Intern("");
  Define(kinds::kClockProperties, {ticks_per_second, 0, 0, kUndefined});
  Define(kinds::kSystemTreeNode, {0, Intern("cluster"), 0, kUndefined, 0});
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    const uint64_t node = rank / kRanksPerNode;
    if (rank % kRanksPerNode == 0) {
      Define(kinds::kSystemTreeNode,
             {node + 1, Intern(absl::StrCat("node", node)), 0, 0, 0});
    }
    Define(kinds::kLocationGroup, {rank, Intern(absl::StrCat("rank ", rank)), 1,
                                   node + 1, kUndefined, 0});
    DefineThread(ranks[rank], rank);
  }
  Define(kinds::kGroup, MakeGroupRow(0, ranks, enums::kGroupCommLocations));
  Row world(ranks.size());
  std::ranges::iota(world, uint64_t{0});
  DefineComm(kWorld, world);
}

StringId TestTrace::Intern(const std::string& text) {
  const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
  if (is_new) {
    Row row = {entry->second};
    AppendText(text, row);
    Define(kinds::kString, row);
  }
  return entry->second;
}

void TestTrace::DefineRegion(RegionId id, const std::string& name,
                             uint64_t paradigm) {
  region_names[id] = name;
  Define(kinds::kRegion,
         {id, Intern(name), 0, 0, 0, 0, Intern(name), 1, paradigm, 0});
}

void TestTrace::DefineThread(LocationId id, uint64_t rank) {
  events.try_emplace(id);
  Define(kinds::kLocation, {id, Intern("thread"), 1, 0, rank, 0, 0, 0});
}

void TestTrace::DefineComm(uint64_t id, const Row& world_ranks) {
  Define(kinds::kGroup,
         MakeGroupRow(id + 1, world_ranks, enums::kGroupCommRanks));
  Define(kinds::kComm,
         {id, Intern(absl::StrCat("comm ", id)), id + 1, kUndefined, 0, 0, 0});
}

void TestTrace::DefineMetric(uint64_t id, const std::string& name, Type type,
                             uint64_t mode) {
  Define(kinds::kMetricMember,
         {id, Intern(name), 0, 0, mode, ToTypeTag(type), 1, 0, Intern("W")});
  Define(kinds::kMetricClass, {id, 1, id, 2, 2});
}

void TestTrace::Add(LocationId location, Ticks time, Kind kind, Row row,
                    std::vector<Attribute> attributes) {
  events[location].push_back(
      {time, location, kind, std::move(row), std::move(attributes)});
}

std::vector<TestEvent> TestTrace::GetAllEvents(bool in_time_order) const {
  std::vector<TestEvent> all_events;
  for (const auto& [location, location_events] : events) {
    all_events.append_range(location_events);
  }
  if (in_time_order) std::ranges::stable_sort(all_events, {}, &TestEvent::time);
  return all_events;
}

void TestTrace::WriteOtf2(const fs::path& directory, bool big_endian) const {
  fs::create_directories(directory / "traces");
  WriteOtf2Anchor(directory / "traces.otf2", events.size(), definitions.size(),
                  big_endian);
  Otf2FileWriter global(directory / "traces.def", /*has_times=*/false,
                        big_endian);
  for (const auto& [kind, row] : definitions) global.Write(kind, 0, row);
  global.Finish();
  for (const auto& [location, location_events] : events) {
    const std::string stem = directory / absl::StrCat("traces/", location);
    Otf2FileWriter(stem + ".def", /*has_times=*/false, big_endian).Finish();
    Otf2FileWriter file(stem + ".evt", /*has_times=*/true, big_endian);
    for (const TestEvent& event : location_events) {
      file.Write(event.kind, event.time, event.row, event.attributes);
    }
    file.Finish();
  }
}

TestTrace GenerateRandomTrace(uint64_t seed,
                              const RandomTraceOptions& options) {
  Random random(seed);
  std::vector<LocationId> ranks(options.location_count);
  for (size_t i = 0; i < options.location_count; ++i) {
    ranks[i] = random.NextBelow(1000) * 1'000'000'000 + i;
  }
  TestTrace trace(ranks);
  for (uint64_t i = 0; i < 8; ++i) {
    trace.DefineRegion(i * 250'000'000, absl::StrCat("f", i % 6),
                       i % 6 < 2 ? enums::kParadigmMpi : 1);
  }
  for (uint64_t i = 0; i < 8; ++i) {
    trace.Define(
        GetDefinitionKind("attribute"),
        {i, trace.Intern(absl::StrCat("a", i)), ToTypeTag(Type::kUint64), 0});
  }
  Row reversed(ranks.size());
  std::ranges::iota(reversed | std::views::reverse, uint64_t{0});
  trace.DefineComm(kReversedComm, reversed);
  trace.DefineMetric(1, "count", Type::kUint64);
  trace.DefineMetric(2, "power", Type::kDouble);
  const Ticks start = random.NextLogUniform(60);
  for (const LocationId location : ranks) {
    std::vector<Frame> stack;
    Ticks time = start + random.NextBelow(100);
    size_t event_count = options.events_per_location;
    if (random.OneIn(8) && location != ranks[0]) {
      event_count = random.NextBelow(3);
    }
    for (size_t i = 0; i < event_count; ++i) {
      time = GenerateNextTime(time, options.non_monotonic_time, random);
      AddRandomEvent(trace, location, time, ranks.size(), stack, random);
    }
  }
  return trace;
}

void ApplyToStack(const TestEvent& event, std::vector<Frame>& stack) {
  if (event.kind == kinds::kEnter) stack.push_back({event.row[0], event.time});
  if (event.kind != kinds::kLeave || stack.empty()) return;
  auto closed_frame = stack.end() - 1;
  for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
    if (frame->region == event.row[0]) closed_frame = frame;
  }
  stack.erase(closed_frame);
}

}  // namespace traceq::testing
