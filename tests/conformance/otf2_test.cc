// Compares every OTF2 record, field by field, between libotf2 and the daemon.

#include <algorithm>
#include <map>
#include <set>

#include "gtest/gtest.h"
#include "tests/conformance/otf2_oracle.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

// Compares all records of `trace`, and returns the kinds that occurred, by
// stream.
std::map<Stream, std::set<std::string>> ExpectMatchesLibotf2(
    const Daemon& daemon, const std::string& trace) {
  const v1::TraceInfo info = ValueOrThrow(daemon.client().GetTrace(trace));
  EXPECT_TRUE(info.summary().complete());
  EXPECT_EQ(GetAnomalyCount(info, "unknown_record"), 0);
  std::map<Stream, std::set<std::string>> kinds;
  std::map<Stream, StringList> expected;
  std::vector<std::pair<uint64_t, size_t>> time_order;
  ReadWithLibotf2(daemon.root() / info.trace(),
                  [&](Stream stream, const FlatRecord& record) {
                    if (stream == Stream::kEvents) {
                      time_order.emplace_back(record.time, time_order.size());
                    }
                    expected[stream].push_back(record.ToString());
                    kinds[stream].insert(record.kind);
                  });
  const auto read_records = [&](const auto& request) {
    StringList records;
    daemon.ForEach(request, [&](const client::Record& record) {
      records.push_back(FlattenRecord(record).ToString());
    });
    return records;
  };

  StringList& definitions = expected[Stream::kDefinitions];
  std::ranges::stable_partition(definitions, [](const std::string& text) {
    return !text.starts_with("string ");
  });
  EXPECT_EQ(DescribeFirstDifference(
                definitions,
                read_records(MakeRequest<v1::ReadDefinitionsRequest>(trace))),
            "");

  auto request = MakeRequest<v1::ReadEventsRequest>(trace);
  request.set_stream(v1::RECORD_STREAM_MARKERS);
  EXPECT_EQ(DescribeFirstDifference(expected[Stream::kMarkers],
                                    read_records(request)),
            "");
  request.set_unsorted(true);
  request.set_stream(v1::RECORD_STREAM_SNAPSHOTS);
  EXPECT_EQ(DescribeFirstDifference(expected[Stream::kSnapshots],
                                    read_records(request)),
            "");
  request.set_stream(v1::RECORD_STREAM_EVENTS);
  EXPECT_EQ(
      DescribeFirstDifference(expected[Stream::kEvents], read_records(request)),
      "");

  std::ranges::sort(time_order);
  StringList sorted;
  for (const auto& [time, position] : time_order) {
    sorted.push_back(std::move(expected[Stream::kEvents][position]));
  }
  request.set_unsorted(false);
  EXPECT_EQ(DescribeFirstDifference(sorted, read_records(request)), "");
  EXPECT_EQ(info.events(), sorted.size());
  EXPECT_GT(info.events(), 0);
  return kinds;
}

class RealOtf2 : public RealTraceTest {};

TEST_P(RealOtf2, MatchesLibotf2) {
  ExpectMatchesLibotf2(Daemon(GetRealTracesDirectory() / "otf2"), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Each, RealOtf2,
                         ::testing::ValuesIn(ListRealTraces("otf2", ".otf2")),
                         FormatTestName);

TEST(Otf2, MatchesLibotf2ForEveryKind) {
  const Daemon daemon;
  for (const uint64_t seed : {1, 2, 3}) {
    const std::string trace = std::to_string(seed);
    WriteEveryKindWithLibotf2(daemon.root() / trace, seed);
    auto kinds = ExpectMatchesLibotf2(daemon, trace);
    for (const KindSpec& spec : kKinds) {
      EXPECT_TRUE(spec.otf2_id == 0 ||
                  kinds[spec.stream].contains(std::string(spec.name)))
          << spec.name;
    }
    EXPECT_EQ(kinds[Stream::kEvents].size(), 79);
  }
}

uint64_t GenerateRandomValue(Type type, Random& random) {
  if (type == Type::kTypeTag) {
    return 1 + random.NextBelow(ToTypeTag(Type::kLocationGroup));
  }
  if (type == Type::kByte) return 'a' + random.NextBelow(26);
  return random.NextLogUniform(GetTypeSpec(type).bit_width - 1);
}

Row GenerateRandomRow(const KindSpec& spec, Random& random) {
  Row row;
  const auto fields = spec.declared_fields();
  for (size_t f = 0; f < fields.size();
       f += 1 + fields[f].element_field_count) {
    const size_t length = random.NextBelow(100);
    if (!fields[f].is_list()) {
      row.push_back(GenerateRandomValue(fields[f].type, random));
      continue;
    }
    row.push_back(length);
    for (size_t i = 0; i < length; ++i) {
      for (const Field& element :
           fields.subspan(f + 1, fields[f].element_field_count)) {
        row.push_back(GenerateRandomValue(element.type, random));
      }
    }
  }
  return row;
}

TEST(Otf2, MatchesLibotf2InBothByteOrders) {
  Random random(4);
  TestTrace trace = GenerateRandomTrace(4, {.location_count = 2,
                                            .events_per_location = 30'000,
                                            .non_monotonic_time = true});
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    const KindSpec& spec = kKinds[kind];
    if (spec.otf2_id == 0 || kind == kinds::kLocation) continue;
    for (uint64_t i = 0; i < 5; ++i) {
      if (spec.stream == Stream::kDefinitions) {
        trace.Define(kind, GenerateRandomRow(spec, random));
      }
      if (spec.stream != Stream::kEvents) continue;
      trace.Add(trace.events.begin()->first, random.NextLogUniform(64), kind,
                GenerateRandomRow(spec, random),
                {{i, static_cast<Type>(1 + random.NextBelow(25)),
                  random.NextBits()}});
    }
  }
  const Daemon daemon;
  trace.WriteOtf2(daemon.root() / "little");
  trace.WriteOtf2(daemon.root() / "big", /*big_endian=*/true);
  ExpectMatchesLibotf2(daemon, "little");
  ExpectMatchesLibotf2(daemon, "big");
}

TEST(Otf2, MatchesLibotf2OnDocsSample) {
  ExpectMatchesLibotf2(Daemon(GetSourceDirectory() / "docs/sample"), "melt");
}

}  // namespace
}  // namespace traceq::testing
