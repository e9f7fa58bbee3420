// Compares every OTF record, argument by argument, between libotf and the
// daemon.

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "tests/conformance/flat_record.h"
#include "tests/conformance/otf_oracle.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"

namespace traceq::testing {
namespace {

constexpr uint64_t kFirstSyntheticId = uint64_t{1} << 32;
// Formatted records, keyed by "STREAM LOCATION". Definitions have the key
// "definitions 0".
using Tracks = std::map<std::string, StringList>;

// Converts the daemon's records back to libotf's handler arguments.
class OtfRecordConverter {
 public:
  void Add(const std::string& stream, const client::Record& record) {
    if (record.kind() == "comm") {
      const auto members =
          record.List(wire::FindField(*record.table->kind, "members"));
      members_[record["id"]].assign(members.begin(), members.end());
    }
    const auto descriptor = std::ranges::find(
        GetOtfRecordDescriptors(), stream + "/" + record.kind(),
        [](const StringList& entry) { return entry[0]; });
    if (descriptor == GetOtfRecordDescriptors().end()) return;
    const int attributes_field = wire::AttributesField(*record.table->kind);
    std::string key_values;
    attributes_.clear();
    for (size_t i = 0; i < record.List(attributes_field).size(); ++i) {
      const uint64_t id = record.List(attributes_field, 0)[i];
      const uint64_t value = record.List(attributes_field, 2)[i];
      if (id >= kFirstSyntheticId) {
        attributes_[std::string(record.schema->Name(
            record.TypeAt(attributes_field + 1, 0), id))] = value;
        continue;
      }
      const bool is_inline =
          record.schema->type(record.List(attributes_field, 1)[i]).reading() ==
          v1::READING_INLINE;
      absl::StrAppend(
          &key_values, " ", id, "=",
          is_inline ? record.table->texts[value] : absl::StrCat(value));
    }
    std::string text = descriptor->front();
    for (size_t i = 1; i < descriptor->size(); ++i) {
      absl::StrAppend(&text, " ", FormatArgument(record, *descriptor, i));
    }
    tracks[absl::StrCat(stream, " ",
                        record.location == wire::kNone ? 0 : record.location)]
        .push_back(text + key_values);
  }

  Tracks tracks;

 private:
  std::string FormatArgument(const client::Record& record,
                             const StringList& descriptor, size_t index) {
    const std::string& argument_name = descriptor[index];
    const auto get_list = [&](const std::string& name) {
      return record.List(wire::FindField(*record.table->kind, name.substr(1)));
    };
    if (argument_name[0] == '$') return record.Text(argument_name.substr(1));
    if (argument_name[0] == '*') {
      return absl::StrJoin(get_list(argument_name), ",");
    }
    if (argument_name == "length") {
      return absl::StrCat(get_list(descriptor[index + 1]).size());
    }
    if (argument_name == "counter_value") {
      return absl::StrCat(
          record.List(wire::FindField(*record.table->kind, "values"), 1)[0]);
    }
    return absl::StrCat(GetNumericArgument(record, argument_name));
  }

  uint64_t GetNumericArgument(const client::Record& record,
                              const std::string& argument_name) {
    const StringList key_types = {
        "inline_text", "int8",  "uint8",  "int16", "uint16", "int32",
        "uint32",      "int64", "uint64", "float", "double", "inline_bytes"};
    if (argument_name[0] == '@') return attributes_[argument_name.substr(1)];
    if (argument_name == "time") return record.time;
    if (argument_name == "location") return record.location;
    if (argument_name == "file_operation") {
      return record["operation"] | record["flags"];
    }
    if (argument_name == "key_type") {
      return std::ranges::find(key_types, record.Text("type")) -
             key_types.begin();
    }
    if (argument_name == "marker_type") {
      const uint64_t severity = record["severity"];
      return severity >= 1 && severity <= 3 ? 4 - severity : severity;
    }
    if (argument_name != "peer") return record[argument_name];
    if (attributes_.contains("peer_process")) {
      return attributes_["peer_process"];
    }
    return members_[record["communicator"]].at(
        record[record.kind() == "send" ? "receiver" : "sender"]);
  }

  std::map<uint64_t, std::vector<uint64_t>> members_;
  std::map<std::string, uint64_t> attributes_;
};

Tracks ReadExpectedTracks(const fs::path& master) {
  Tracks tracks;
  std::map<std::string, StringList> stacks;
  for (OtfRecord& record : ReadWithLibotf(master)) {
    const StringList& descriptor = *record.descriptor;
    const auto location = std::ranges::find(descriptor, "location");
    const std::string track =
        descriptor[0].substr(0, descriptor[0].find('/')) + " " +
        (location == descriptor.end()
             ? "0"
             : record.arguments[location - descriptor.begin() - 1]);
    // traceq replaces function 0 in a leave with the region that the leave
    // closes.
    StringList& stack = stacks[track];
    if (descriptor[0] == "events/enter") stack.push_back(record.arguments[1]);
    if (descriptor[0] == "events/leave") {
      if (record.arguments[1] == "0") {
        record.arguments[1] =
            stack.empty() ? absl::StrCat(wire::kNone) : stack.back();
      }
      if (!stack.empty()) stack.pop_back();
    }
    tracks[track].push_back(descriptor[0] + " " +
                            absl::StrJoin(record.arguments, " ") +
                            record.key_values);
  }
  return tracks;
}

// Compares all records of `trace`, and returns the STREAM/KIND names that
// occurred.
std::set<std::string> ExpectMatchesLibotf(const Daemon& daemon,
                                          const std::string& trace) {
  const v1::TraceInfo info = ValueOrThrow(daemon.client().GetTrace(trace));
  EXPECT_TRUE(info.summary().complete()) << info.DebugString();
  EXPECT_EQ(GetAnomalyCount(info, "unknown_record"), 0);
  OtfRecordConverter converter;
  daemon.ForEach(MakeRequest<v1::ReadDefinitionsRequest>(trace),
                 [&](const client::Record& record) {
                   converter.Add("definitions", record);
                 });
  auto request = MakeRequest<v1::ReadEventsRequest>(trace);
  request.set_unsorted(true);
  const StringList streams = {"", "events", "markers", "snapshots",
                              "statistics"};
  for (size_t stream = 1; stream < streams.size(); ++stream) {
    request.set_stream(static_cast<v1::RecordStream>(stream));
    daemon.ForEach(request, [&](const client::Record& record) {
      converter.Add(streams[stream], record);
    });
  }

  Tracks expected = ReadExpectedTracks(daemon.root() / info.trace());
  // traceq adds synthetic definitions, such as the world communicator.
  const std::set actual_definitions(std::from_range,
                                    converter.tracks["definitions 0"]);
  std::set<std::string> record_kinds;
  for (const auto& [track, records] : expected) {
    for (const std::string& record : records) {
      record_kinds.insert(record.substr(0, record.find(' ')));
    }
    if (track != "definitions 0") {
      EXPECT_EQ(DescribeFirstDifference(records, converter.tracks[track]), "")
          << track;
      continue;
    }
    for (const std::string& record : records) {
      EXPECT_TRUE(actual_definitions.contains(record)) << record;
    }
  }
  EXPECT_EQ(converter.tracks.size(), expected.size());
  EXPECT_GT(expected.size(), 1);
  return record_kinds;
}

class RealOtf : public RealTraceTest {};

TEST_P(RealOtf, MatchesLibotf) {
  ExpectMatchesLibotf(Daemon(GetRealTracesDirectory() / "otf"), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Each, RealOtf,
                         ::testing::ValuesIn(ListRealTraces("otf", ".otf")),
                         FormatTestName);

TEST(Otf, MatchesLibotfForEveryRecordAndEncoding) {
  const Daemon daemon;
  for (const int form : {0, 1, 2, 3}) {
    WriteEveryRecordWithLibotf(daemon.root() / absl::StrCat(form),
                               form % 2 == 1, form >= 2);
    EXPECT_EQ(ExpectMatchesLibotf(daemon, absl::StrCat(form)).size(),
              GetOtfRecordDescriptors().size())
        << form;
  }
}

}  // namespace
}  // namespace traceq::testing
