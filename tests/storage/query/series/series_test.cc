// Compares series transforms, bins and summaries with reference
// implementations.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "gmock/gmock.h"
#include "storage/query/series/series_bins.h"
#include "storage/query/series/series_samples.h"
#include "storage/query/series/series_summary.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

// Represents every 64-bit integer, and their differences, exactly. NaN means
// "no value".
using ExactValue = long double;
static_assert(std::numeric_limits<ExactValue>::digits >= 64);
constexpr ExactValue kNoValue = std::numeric_limits<ExactValue>::quiet_NaN();

struct Point {
  Ticks time;
  ExactValue value;
};

ExactValue DecodeValue(const Row& row, size_t tag_index) {
  const uint64_t bits = row[tag_index + 1];
  switch (static_cast<Type>(row[tag_index])) {
    case Type::kNone:
      return kNoValue;
    case Type::kDouble:
      return std::bit_cast<double>(bits);
    case Type::kInt64:
      return static_cast<int64_t>(bits);
    case Type::kNegative:
      return -ExactValue(bits);
    default:
      return bits;
  }
}

bool IsNear(ExactValue a, ExactValue b, ExactValue tolerance = 0) {
  return std::isnan(a) ? std::isnan(b) : std::abs(a - b) <= tolerance;
}

// One random series with NaNs, very large values, repeated values and repeated
// timestamps, and a random query on it.
struct SeriesTestCase {
  explicit SeriesTestCase(uint64_t seed)
      : random(seed),
        type(std::array{Type::kUint64, Type::kInt64, Type::kDouble}[seed % 3]) {
    trace.DefineMetric(1, "m", type);
    uint64_t bits = 0;
    for (Ticks i = 0, time = 1000; i < 1500; ++i) {
      if (seed % 5 == 0 && random.OneIn(100)) {
        time -= random.NextBelow(500);
      } else {
        time += random.NextLogUniform(5) * random.NextBelow(2);
      }
      if (type != Type::kDouble && !random.OneIn(3))
        bits = seed % 2 == 0 ? random.NextBits() : random.NextBelow(200);
      if (type == Type::kDouble && !random.OneIn(3)) {
        bits = std::bit_cast<uint64_t>(
            random.OneIn(20) ? std::nan("") : random.NextBelow(800) / 4.0);
      }
      trace.AddSample(0, time, 1, type, bits);
    }
    for (const TestEvent& event : trace.GetAllEvents(true))
      points.push_back({event.time, DecodeValue(event.row, 2)});
    index.emplace(trace, 50 + random.NextBelow(600));
  }

  SeriesSet GenerateQuery() {
    window = GenerateRandomWindow(trace.events[0], random);
    request = {"m", static_cast<Transform>(random.NextBelow(4)),
               random.OneIn(2) ? "200" : "",
               random.PickElement(std::array{"absolute", "absolute_last",
                                             "accumulated", "relative"})};
    return ResolveSeriesSet();
  }
  SeriesSet ResolveSeriesSet() {
    const SeriesSelection selection =
        ValueOrThrow(SeriesSelection::Resolve(**index, request, {window}));
    return ValueOrThrow(SeriesSet::Read(selection, context));
  }

  ExactValue ComputeIncrease(size_t i) const {
    if (request.mode == "relative") return points[i].value;
    const ExactValue difference = points[i].value - points[i - 1].value;
    if (!(difference < 0)) return difference;
    if (!request.modulus.empty()) return difference + 200;
    return request.mode == "accumulated" ? kNoValue : difference;
  }
  ExactValue ApplyTransform(size_t i) const {
    const ExactValue first = std::ranges::find_if(points, [](Point p) {
                               return !std::isnan(p.value);
                             })->value;
    if (request.transform <= Transform::kRelative) {
      return points[i].value -
             (request.transform == Transform::kNone ? 0 : first);
    }
    if (i == 0 || (request.transform == Transform::kRate &&
                   points[i].time == points[i - 1].time))
      return kNoValue;
    return request.transform == Transform::kDelta
               ? ComputeIncrease(i)
               : ComputeIncrease(i) * 1000 /
                     (points[i].time - points[i - 1].time);
  }
  // Returns the integral of the series over `range`, and the number of ticks at
  // which it has a value.
  std::pair<ExactValue, ExactValue> ComputeIntegral(TimeRange range) const {
    const bool uses_interval_end = request.transform >= Transform::kDelta ||
                                   request.mode == "absolute_last" ||
                                   request.mode == "relative";
    std::pair<ExactValue, ExactValue> totals;
    for (size_t i = 1; i < points.size(); ++i) {
      const ExactValue ticks =
          ExactValue(std::min(points[i].time, range.end())) -
          std::max(points[i - 1].time, range.first);
      const ExactValue value = ApplyTransform(uses_interval_end ? i : i - 1);
      if (ticks > 0 && !std::isnan(value))
        totals = {totals.first + value * ticks, totals.second + ticks};
    }
    return totals;
  }
  // Returns the absolute tolerance for sums of doubles.
  ExactValue GetTolerance() const {
    return std::ranges::any_of(points,
                               [](Point p) { return std::abs(p.value) > 1e9; })
               ? 1e9
               : 1e-6;
  }

  Random random;
  Type type;
  TestTrace trace;
  std::vector<Point> points;
  std::optional<IndexedTrace> index;
  TimeRange window;
  SeriesRequest request;
  QueryContext context;
};

TEST(Series, TransformsMatchReferenceAcrossChunksPagesAndResumes) {
  size_t compared_count = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SeriesTestCase test_case(seed);
    for (int query_index = 0; query_index < 12; ++query_index) {
      test_case.GenerateQuery();
      const SampleQuery query = {test_case.random.OneIn(2),
                                 test_case.random.OneIn(2)};
      std::vector<Point> expected;
      uint64_t change_count = 0;
      for (size_t i = 0; i < test_case.points.size(); ++i) {
        const bool is_inside =
            test_case.window.Contains(test_case.points[i].time);
        const bool is_edge =
            !is_inside &&
            (test_case.points[i].time < test_case.window.first
                 ? i + 1 == test_case.points.size() ||
                       test_case.points[i + 1].time >= test_case.window.first
                 : i == 0 ||
                       test_case.points[i - 1].time <= test_case.window.last);
        const bool is_repeat =
            is_inside && i > 0 &&
            test_case.window.Contains(test_case.points[i - 1].time) &&
            IsNear(test_case.points[i].value, test_case.points[i - 1].value);
        change_count += is_inside && !is_repeat ? 1 : 0;
        if ((is_inside || (is_edge && query.edges)) &&
            !(is_repeat && query.changes_only) &&
            (i > 0 || test_case.request.transform < Transform::kDelta)) {
          expected.push_back(
              {test_case.points[i].time, test_case.ApplyTransform(i)});
        }
      }
      const auto rows = ReadWithRandomResumes(
          [&](Position start) {
            return QuerySamples(test_case.ResolveSeriesSet(), query, start);
          },
          test_case.random);
      ASSERT_EQ(rows.size(), expected.size()) << seed << " " << query_index;
      for (size_t i = 0; i < rows.size(); ++i) {
        const ExactValue tolerance =
            test_case.request.transform == Transform::kRate
                ? std::abs(expected[i].value) * 1e-14
                : 0;
        ASSERT_TRUE(
            rows[i].time == expected[i].time &&
            IsNear(DecodeValue(rows[i].row, 1), expected[i].value, tolerance))
            << seed << " " << query_index << " " << rows[i];
      }
      EXPECT_EQ(QuerySamples(test_case.ResolveSeriesSet(), query, {})
                    .totals[1]
                    .second,
                change_count);
      compared_count += rows.size();
    }
  }
  EXPECT_GT(compared_count, 50'000);
}

TEST(Series, BinsMatchReference) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SeriesTestCase test_case(seed);
    for (int query_index = 0; query_index < 6; ++query_index) {
      const TimeRange query_range = test_case.GenerateQuery().range;
      const uint64_t bin_count = 1 + test_case.random.NextLogUniform(6);
      Ticks bin_end = query_range.first;
      for (const TestEvent& bin : ReadWithRandomResumes(
               [&](Position start) {
                 return ValueOrThrow(
                     QueryBins(test_case.ResolveSeriesSet(), bin_count, start));
               },
               test_case.random)) {
        SCOPED_TRACE(::testing::Message()
                     << seed << " " << query_index << " " << bin);
        ASSERT_EQ(bin.time, bin_end);
        bin_end = bin.row[0];
        std::vector<ExactValue> values;
        for (size_t i = 0; i < test_case.points.size(); ++i) {
          if (test_case.points[i].time >= bin.time &&
              test_case.points[i].time < bin_end)
            values.push_back(test_case.ApplyTransform(i));
        }
        const ExactValue tolerance =
            test_case.request.transform == Transform::kNone
                ? 0
                : test_case.GetTolerance();
        ASSERT_EQ(bin.row[2], values.size());
        ASSERT_TRUE(IsNear(DecodeValue(bin.row, 3),
                           values.empty() ? kNoValue : values.front(),
                           tolerance));
        ASSERT_TRUE(IsNear(DecodeValue(bin.row, 5),
                           values.empty() ? kNoValue : values.back(),
                           tolerance));
        std::erase_if(values,
                      [](ExactValue value) { return std::isnan(value); });
        ASSERT_TRUE(IsNear(DecodeValue(bin.row, 7),
                           values.empty() ? kNoValue : std::ranges::min(values),
                           tolerance));
        ASSERT_TRUE(IsNear(DecodeValue(bin.row, 9),
                           values.empty() ? kNoValue : std::ranges::max(values),
                           tolerance));
        const auto [integral, ticks] =
            test_case.ComputeIntegral({bin.time, bin_end - 1});
        ASSERT_TRUE(ticks == 0
                        ? std::isnan(DecodeValue(bin.row, 11)) == values.empty()
                        : IsNear(DecodeValue(bin.row, 11), integral / ticks,
                                 test_case.GetTolerance()));
      }
      EXPECT_TRUE(query_range.empty() || bin_end == query_range.end());
    }
  }
  SeriesTestCase test_case(1);
  EXPECT_FALSE(
      QueryBins(test_case.GenerateQuery(), kMaxSeriesBins + 1, {}).ok());
}

TEST(Series, WindowIntegralAndDeltaMatchReference) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SeriesTestCase test_case(seed);
    for (int query_index = 0; query_index < 10; ++query_index) {
      const TimeRange range = test_case.GenerateQuery().range;
      ExactValue delta = 0;
      for (size_t i = 1; i < test_case.points.size() && !range.empty(); ++i) {
        const Ticks from = test_case.points[i - 1].time;
        const Ticks to = test_case.points[i].time;
        const ExactValue overlap_fraction =
            from == to ? (range.Contains(to) ? 1 : 0)
                       : (ExactValue(std::min(to, range.end())) -
                          std::max(from, range.first)) /
                             (to - from);
        const bool has_values = !std::isnan(test_case.points[i].value) &&
                                (test_case.request.mode == "relative" ||
                                 !std::isnan(test_case.points[i - 1].value));
        if (overlap_fraction > 0 && has_values)
          delta += overlap_fraction * test_case.ComputeIncrease(i);
      }
      QueryContext context;
      const Row row = ReadAll(QuerySeriesSummary(**test_case.index,
                                                 test_case.ResolveSeriesSet(),
                                                 {}, {}, context))
                          .at(0)
                          .row;
      const size_t unit_index = row.size() - 2;  // The unit field, "W".
      if (test_case.request.transform == Transform::kRate) continue;
      EXPECT_TRUE(IsNear(DecodeValue(row, unit_index - 4),
                         test_case.ComputeIntegral(range).first / 1000,
                         100 * test_case.GetTolerance()))
          << seed << " " << query_index;
      EXPECT_TRUE(IsNear(DecodeValue(row, unit_index - 2), delta,
                         test_case.GetTolerance()))
          << seed << " " << query_index;
    }
  }
}

}  // namespace
}  // namespace traceq::testing
