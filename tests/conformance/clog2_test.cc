// Compares the import of the CLOG2 samples with the output of MPE's tools.

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/conformance/flat_record.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"

namespace traceq::testing {
namespace {

using ::testing::IsEmpty;

StringList ReadLines(const fs::path& path) {
  return RunProgram({"zcat", "-f",
                     fs::exists(path) ? path.string() : path.string() + ".gz"})
      .GetLines();
}

// Returns the value after "`name`=" in a `line` of MPE printer output,
// searching from `search_offset`.
std::string ExtractValue(const std::string& line, const std::string& name,
                         size_t search_offset = 0) {
  const size_t start = line.find(name + "=", search_offset) + name.size() + 1;
  return line.substr(start, line.find_first_of(", ", start) - start);
}

std::string GetProperty(const v1::TraceInfo& info, const std::string& name) {
  return std::ranges::find(info.properties(), name, &v1::Property::name)
      ->value();
}

// Returns the multiset difference of `items` and `excluded`, sorted.
StringList ComputeDifference(StringList items, StringList excluded) {
  std::ranges::sort(items);
  std::ranges::sort(excluded);
  StringList difference;
  std::ranges::set_difference(items, excluded, std::back_inserter(difference));
  return difference;
}

class RealClog2 : public RealTraceTest {
 protected:
  void OpenTrace() {
    daemon_.emplace(GetRealTracesDirectory() / "clog2");
    info_ = ValueOrThrow(daemon_->client().GetTrace(
        absl::StrCat(GetParam(), "/", GetParam(), ".clog2")));
    daemon_->ForEach(MakeRequest<v1::ReadDefinitionsRequest>(info_.trace()),
                     [&](const client::Record& record) {
                       // The name is "rank 3" or "rank 3 of job 1".
                       if (record.kind() == "location_group") {
                         rank_in_job_[record["id"]] =
                             std::stoi(record.Text("name").substr(5));
                       }
                     });
    time_offset_ns_ = std::stoll(GetProperty(info_, "time_offset_ns"));
  }
  fs::path GetSiblingPath(const std::string& suffix) const {
    return GetRealTracesDirectory() / "clog2" / GetParam() /
           (GetParam() + suffix);
  }
  std::string ConvertToTick(const std::string& seconds) const {
    return absl::StrCat(std::llrint(std::stod(seconds) * 1e9) +
                        time_offset_ns_);
  }
  // Formats `location` as "RANK.THREAD".
  std::string FormatLocation(uint64_t location) const {
    return absl::StrCat(rank_in_job_.at(static_cast<uint32_t>(location)), ".",
                        location >> 32);
  }

  std::optional<Daemon> daemon_;
  v1::TraceInfo info_;
  std::map<uint64_t, int> rank_in_job_;
  int64_t time_offset_ns_ = 0;
};

TEST_P(RealClog2, MatchesJavaPrinterRecords) {
  OpenTrace();
  const StringList lines = ReadLines(GetSiblingPath(".clog2print-java.txt"));
  StringList expected;
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!lines[i].starts_with("RecHeader")) continue;
    const bool is_old_format = absl::StrContains(lines[i], "timestamp=");
    const std::string time = ConvertToTick(
        ExtractValue(lines[i], is_old_format ? "timestamp" : "time"));
    const std::string& body = lines[i + 1];
    const int type = std::stoi(ExtractValue(lines[i], "rectype"));
    if (type == 5 || type == 6) {
      expected.push_back(time + " event " + ExtractValue(body, "etype"));
    }
    if (type == 9 && !is_old_format) expected.push_back(time + " comm_change");
    if (type == 11) {
      expected.push_back(absl::StrCat(
          time, " time_shift ", std::stod(ExtractValue(body, "timeshift"))));
    }
    if (type != 7) continue;
    const bool is_send = ExtractValue(body, "etype") == "send" ||
                         ExtractValue(body, "etype") == "-101";
    expected.push_back(
        absl::StrJoin({time, std::string(is_send ? "send" : "recv"),
                       ExtractValue(body, is_old_format ? "partner" : "rank"),
                       ExtractValue(body, "tag"), ExtractValue(body, "size")},
                      " "));
  }
  std::map<uint64_t, int32_t> closing_ids;
  daemon_->ForEach(MakeRequest<v1::ReadDefinitionsRequest>(info_.trace()),
                   [&](const client::Record& record) {
                     const auto values = record.List(
                         wire::AttributesField(*record.table->kind), 2);
                     if (record.kind() == "region" && !values.empty()) {
                       closing_ids[record["id"]] =
                           static_cast<int32_t>(values[0]);
                     }
                   });
  StringList actual;
  daemon_->ForEach(
      MakeRequest<v1::ReadEventsRequest>(info_.trace()),
      [&](const client::Record& record) {
        std::string text = absl::StrCat(record.time, " ", record.kind());
        if (record["region"] != wire::kNone) {
          text = absl::StrCat(record.time, " event ",
                              record.kind() == "leave"
                                  ? closing_ids[record["region"]]
                                  : static_cast<int32_t>(record["region"]));
        }
        if (record["tag"] != wire::kNone) {
          absl::StrAppend(&text, " ", record.table->columns[0][record.row], " ",
                          record["tag"], " ", record["bytes"]);
        }
        if (record.kind() == "time_shift") {
          absl::StrAppend(&text, " ", std::bit_cast<double>(record["seconds"]));
        }
        actual.push_back(text);
      });
  std::ranges::sort(expected);
  std::ranges::sort(actual);
  EXPECT_EQ(DescribeFirstDifference(expected, actual), "");
  EXPECT_FALSE(expected.empty());
  EXPECT_TRUE(info_.summary().complete());
  EXPECT_EQ("CLOG-" + GetProperty(info_, "version"), lines[0]);
}

// Older converters write a duplicate world rank on the last line of a
// communicator that precedes a remote group. Replaces it with the rank that is
// missing from the communicator.
void RepairLastLines(size_t rank_count,
                     std::map<std::string, std::string>& location_by_line) {
  for (size_t comm_index = 1; comm_index < 100; ++comm_index) {
    const size_t first_line = comm_index * rank_count;
    const size_t last_line = first_line + rank_count - 1;
    std::set<std::string> missing_locations;
    for (size_t rank = 0; rank < rank_count; ++rank) {
      missing_locations.insert(absl::StrCat(rank, ".0"));
    }
    for (size_t line = first_line; line < last_line; ++line) {
      const auto found = location_by_line.find(absl::StrCat(line));
      if (found != location_by_line.end()) {
        missing_locations.erase(found->second);
      }
    }
    if (missing_locations.size() == 1) {
      location_by_line[absl::StrCat(last_line)] = *missing_locations.begin();
    }
  }
}

// Endpoints are compared individually, because the converter pairs the
// endpoints of a recursive state differently, and reports length 0 for a
// receive that precedes its send.
TEST_P(RealClog2, MatchesConverterStatesEventsAndArrows) {
  OpenTrace();
  std::vector<StringList> rows;
  std::map<std::string, std::string> location_by_line;
  for (const std::string& line : ReadLines(GetSiblingPath(".drawables.tsv"))) {
    const StringList& row =
        rows.emplace_back(StringList(absl::StrSplit(line, '\t')));
    if (row[0] == "line" && !absl::StrContains(row[1], "Communicator")) {
      location_by_line[row[2]] = row[3] + "." + (row.size() > 4 ? row[4] : "0");
    }
  }
  if (GetProperty(info_, "version") != "02.44") {
    RepairLastLines(rank_in_job_.size(), location_by_line);
  }
  const auto get_location = [&](const std::string& line_id) {
    return location_by_line.empty() ? line_id + ".0"
                                    : location_by_line.at(line_id);
  };
  const auto get_rank = [&](const std::string& line_id) {
    return std::stoi(get_location(line_id));
  };
  StringList expected;
  for (const StringList& row : rows) {
    if (row.size() < 6 || row[0] == "line") continue;
    const std::string start =
        ConvertToTick(row[2]) + " " + get_location(row[3]);
    const std::string end = ConvertToTick(row[4]) + " " + get_location(row[5]);
    if (row[0] == "event") expected.push_back("solo " + start);
    if (row[0] == "state") {
      expected.insert(expected.end(), {"enter " + start, "leave " + end});
    }
    if (row[0] == "arrow") {
      expected.insert(
          expected.end(),
          {absl::StrCat("send ", start, " ", get_rank(row[5]), " ", row[6]),
           absl::StrCat("recv ", end, " ", get_rank(row[3]), " ", row[6])});
    } else if (row[1] != "null") {
      expected.push_back(absl::StrCat("name ", end, " ", row[1]));
    }
  }
  StringList actual;
  StringList name_entries;
  daemon_->ForEach(
      MakeRequest<v1::ReadEventsRequest>(info_.trace()),
      [&](const client::Record& record) {
        const std::string time_and_location =
            absl::StrCat(record.time, " ", FormatLocation(record.location));
        if (record["tag"] != wire::kNone) {
          actual.push_back(absl::StrCat(
              record.kind(), " ", time_and_location, " ",
              rank_in_job_.at(record["peer_world_rank"]), " ", record["tag"]));
        }
        if (record["region"] == wire::kNone) return;
        actual.push_back(record.kind() + " " + time_and_location);
        name_entries.push_back(absl::StrCat("name ", time_and_location, " ",
                                            record.Text("region")));
      });
  EXPECT_THAT(
      ComputeDifference(ComputeDifference(expected, actual), name_entries),
      IsEmpty());
  // The converter drops unpaired records. Before version 02.30 these include
  // messages on communicators other than the world, because the records do not
  // identify the communicator.
  const bool has_unpaired =
      GetParam() == "irregular-2" || GetProperty(info_, "version") < "02.30";
  EXPECT_EQ(ComputeDifference(actual, expected).empty(), !has_unpaired)
      << absl::StrJoin(ComputeDifference(actual, expected), "\n")
             .substr(0, 300);
}

INSTANTIATE_TEST_SUITE_P(
    Each, RealClog2,
    ::testing::ValuesIn(ListRealTraces("clog2", "-java.txt", "-java.txt.gz")),
    FormatTestName);

TEST(Clog2Samples, DecodesPayloads) {
  SKIP_WITHOUT_REAL_TRACES();
  const Daemon daemon(GetRealTracesDirectory() / "clog2");
  const StringList values =
      daemon.QueryCsvRows({"events", "user-states-3", "--locations", "1",
                           "--regions", "ints,floats and text,note"},
                          {"attributes"});
  const std::string joined_values = std::regex_replace(
      absl::StrJoin(values, "|"), std::regex("[^|;=]*="), "");
  for (const char* payload :
       {"-7;100000;-5000000001;3735928559;81985529216486895",
        "1.5;-0.25;hello world", "step;0"}) {
    EXPECT_THAT(joined_values, ::testing::HasSubstr(payload));
  }
}

TEST(Clog2Samples, SpillFilesMatchMergedFile) {
  SKIP_WITHOUT_REAL_TRACES();
  const Daemon daemon(GetRealTracesDirectory() / "clog2/local-merged-4");
  const auto read_events = [&](const std::string& trace) {
    return daemon.QueryCsvRows({"events", trace, "--unsorted"},
                               {"time", "location", "kind", "region",
                                "peer_world_rank", "tag", "bytes"});
  };
  EXPECT_EQ(DescribeFirstDifference(read_events("local-merged-4.clog2"),
                                    read_events("*.clog2")),
            "");
  EXPECT_EQ(daemon.RunCli({"info", "*.clog2"}).exit_code, 0);
  EXPECT_EQ(daemon.RunCli({"info", "rank2.clog2"}).exit_code, 3);
}

TEST(Clog2Samples, ImportsCrashedJobDirectoryAsIncompleteTrace) {
  SKIP_WITHOUT_REAL_TRACES();
  const Daemon daemon(GetRealTracesDirectory() / "clog2");
  EXPECT_EQ(daemon.RunCli({"info", "local-crashed-4"}).exit_code, 3);
  std::map<uint64_t, StringList> actual;
  auto request = MakeRequest<v1::ReadEventsRequest>("local-crashed-4");
  request.set_unsorted(true);
  size_t unresolved_count = 0;
  daemon.ForEach(request, [&](const client::Record& record) {
    const std::string time = absl::StrCat((record.time + 500) / 1000, " ");
    if (record["region"] != wire::kNone) {
      actual[record.location].push_back(
          absl::StrCat(time, static_cast<int32_t>(record["region"]) +
                                 (record.kind() == "leave" ? 1 : 0)));
    }
    if (record["tag"] == wire::kNone) return;
    actual[record.location].push_back(
        absl::StrCat(time, record.kind(), record.table->columns[0][record.row],
                     " ", record["tag"], " ", record["bytes"]));
    if (record["peer_world_rank"] == wire::kNone) ++unresolved_count;
  });
  EXPECT_EQ(unresolved_count, 0);
  for (const uint64_t rank : {0, 1, 2, 3}) {
    size_t record_count = 0;
    for (const std::string& line :
         ReadLines(GetRealTracesDirectory() /
                   absl::StrCat("clog2/local-crashed-4/rank", rank,
                                ".derived.txt"))) {
      const std::string type =
          line.starts_with("ts=") ? ExtractValue(line, "type") : "";
      if (type != "bare" && type != "cago" && type != "msg") continue;
      const std::string& actual_record = actual[rank].at(record_count);
      ++record_count;
      // The printer rounds to microseconds.
      EXPECT_NEAR(std::stod(actual_record),
                  std::stod(ExtractValue(line, "ts")) * 1e6, 1.01);
      std::string expected = ExtractValue(line, "et");
      if (type == "msg") {
        absl::StrAppend(
            &expected, ExtractValue(line, "rank", line.find("type=")), " ",
            ExtractValue(line, "tag"), " ", ExtractValue(line, "sz"));
      }
      EXPECT_EQ(actual_record.substr(actual_record.find(' ') + 1), expected);
    }
    EXPECT_EQ(record_count, actual[rank].size());
    EXPECT_GT(record_count, 0);
  }
}

}  // namespace
}  // namespace traceq::testing
