// Compares every series of the traces with many metrics against libotf2 and
// libotf.

#include <map>

#include "absl/strings/str_cat.h"
#include "tests/conformance/otf2_oracle.h"
#include "tests/conformance/otf_oracle.h"
#include "tests/support/daemon.h"
#include "tests/support/real_trace_test.h"

namespace traceq::testing {
namespace {

// (time, value bits) samples, keyed by (metric member, location).
using SeriesMap = std::map<std::pair<uint64_t, uint64_t>,
                           std::vector<std::pair<uint64_t, uint64_t>>>;

SeriesMap ReadReferenceSeries(const fs::path& anchor) {
  SeriesMap series;
  if (anchor.extension() == ".otf") {
    for (const auto& [descriptor, arguments, key_values] :
         ReadWithLibotf(anchor)) {
      if (descriptor->front() != "events/metric") continue;
      series[{std::stoull(arguments[2]), std::stoull(arguments[1])}]
          .emplace_back(std::stoull(arguments[0]), std::stoull(arguments[3]));
    }
    return series;
  }
  std::map<uint64_t, std::vector<uint64_t>> members;
  ReadWithLibotf2(anchor, [&](Stream /*stream*/, const FlatRecord& record) {
    if (record.kind == "metric_class") {
      members[record.fields.at("id")[0]] = record.fields.at("members");
    }
    if (record.kind == "metric_instance") {
      members[record.fields.at("id")[0]] =
          members.at(record.fields.at("metric")[0]);
    }
    if (record.kind != "metric") return;
    const std::vector<uint64_t>& member_ids =
        members.at(record.fields.at("metric")[0]);
    for (size_t i = 0; i < member_ids.size(); ++i) {
      series[{member_ids[i], record.location}].emplace_back(
          record.time, record.fields.at("values")[2 * i + 1]);
    }
  });
  return series;
}

class RealSeries : public RealTraceTest {};

TEST_P(RealSeries, MatchesReferenceLibrary) {
  const Daemon daemon(GetRealTracesDirectory());
  SeriesMap expected = ReadReferenceSeries(
      GetRealTracesDirectory() /
      ValueOrThrow(daemon.client().GetTrace(GetParam())).trace());
  SeriesMap actual;
  for (const std::string& id :
       daemon.QueryCsvRows({"metrics", GetParam()}, {"id"})) {
    auto request = MakeRequest<v1::ReadSeriesRequest>(GetParam());
    request.mutable_source()->set_metric("#" + id);
    daemon.ForEach(request, [&](const client::Record& record) {
      actual[{record["metric"], record.location}].emplace_back(record.time,
                                                               record["value"]);
    });
  }
  EXPECT_GT(expected.size(), 1);
  EXPECT_TRUE(actual == expected);
}

INSTANTIATE_TEST_SUITE_P(Each, RealSeries,
                         ::testing::Values("otf2/fastotf2-mi300",
                                           "otf2/power9-occ",
                                           "otf2/lo2s-firestarter-1",
                                           "otf2/pipit-pingpong-papi",
                                           "otf/otfvis-wrf"),
                         FormatTestName);

}  // namespace
}  // namespace traceq::testing
