#include "storage/query/regions/comparison.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/regions/profile_table.h"
#include "storage/query/regions/row_list_reader.h"

namespace traceq {
namespace {

constexpr ResultSchema kComparisonSchema = MakeResultSchema(
    "comparison",
    {columns::Text("region"), columns::OptionalUnsigned("visits"),
     columns::OptionalUnsigned("other_visits"), columns::Tagged("seconds"),
     columns::Tagged("other_seconds"), columns::Double("difference"),
     columns::Tagged("ratio"), columns::Duration("ticks"),
     columns::OptionalUnsigned("other_ticks")});

// One region name's totals in one trace; unset if it has no frame there.
struct ComparedTotals {
  std::optional<uint64_t> visit_count;
  std::optional<Ticks> ticks;
  std::optional<double> seconds;
};

struct ComparedRegion {
  // Returns the other trace's time minus the first trace's, in seconds.
  double ComputeDifference() const {
    return other.seconds.value_or(0) - first.seconds.value_or(0);
  }

  std::string name;
  ComparedTotals first = {};
  ComparedTotals other = {};
};

struct ComparisonRowList {
  size_t size() const { return regions.size(); }
  std::vector<std::string> notes() const { return {}; }

  void AppendRow(size_t row, RecordBatch& records) const {
    const auto& [name, first, other] = regions[row];
    std::optional<double> ratio;
    if (first.seconds > 0 && other.seconds.has_value())
      ratio = *other.seconds / *first.seconds;
    RowBuilder<kComparisonSchema>(records).Append(
        Cell<"region">(name), Cell<"visits">(first.visit_count),
        Cell<"other_visits">(other.visit_count), Cell<"seconds">(first.seconds),
        Cell<"other_seconds">(other.seconds),
        Cell<"difference">(regions[row].ComputeDifference()),
        Cell<"ratio">(ratio), Cell<"ticks">(first.ticks),
        Cell<"other_ticks">(other.ticks));
  }

  std::vector<ComparedRegion> regions;
  MemoryReservation reservation;
};

// Joins region profiles by name.
class ProfileJoiner {
 public:
  ProfileJoiner(bool is_inclusive, QueryContext& context)
      : is_inclusive_(is_inclusive),
        context_(context),
        reservation_(context.CreateReservation()) {}

  // Adds the profile of `trace` to the member `side` of each region.
  absl::Status AddTrace(const ComparedTrace& trace,
                        ComparedTotals ComparedRegion::* side) {
    const Index& index = *trace.index;
    ASSIGN_OR_RETURN(
        const ProfileTable table,
        TabulateProfile(index,
                        trace.selection.GetTracks(index, Stream::kEvents),
                        trace.selection.range, ProfileKey::kRegion, context_));
    for (const ProfileNode& node : table.nodes) {
      const ProfileStats& stats = node.stats;
      if (stats.location_count == 0) continue;
      const Ticks ticks =
          is_inclusive_ ? stats.inclusive.sum : stats.exclusive.sum;
      // Accumulates, because distinct names may be equal after truncation.
      ComparedTotals& totals =
          FindOrAddRegion(index.regions().GetName(node.id)).*side;
      totals.visit_count = totals.visit_count.value_or(0) + stats.visit_count;
      totals.ticks = SaturatingAdd(totals.ticks.value_or(0), ticks);
      totals.seconds = static_cast<double>(*totals.ticks) /
                       static_cast<double>(index.ticks_per_second());
    }
    return reservation_.Resize(GetContainerBytes(regions_) +
                               GetContainerBytes(indices_by_name_) +
                               2 * name_bytes_);
  }

  ComparisonRowList Finish() && {
    std::ranges::sort(regions_, {}, [](const ComparedRegion& region) {
      return std::pair(-std::abs(region.ComputeDifference()),
                       absl::string_view(region.name));
    });
    return {std::move(regions_), std::move(reservation_)};
  }

 private:
  ComparedRegion& FindOrAddRegion(const std::string& name) {
    const auto [entry, is_new] =
        indices_by_name_.try_emplace(name, regions_.size());
    if (is_new) {
      regions_.push_back({.name = name});
      name_bytes_ += name.size();
    }
    return regions_[entry->second];
  }

  const bool is_inclusive_;
  QueryContext& context_;
  MemoryReservation reservation_;
  std::vector<ComparedRegion> regions_;
  absl::flat_hash_map<std::string, size_t> indices_by_name_;
  size_t name_bytes_ = 0;
};

}  // namespace

QueryResult QueryComparison(const ComparedTrace& first,
                            const ComparedTrace& other, bool inclusive,
                            Position start, QueryContext& context) {
  for (const ComparedTrace* trace : {&first, &other}) {
    const auto& [index, selection] = *trace;
    context.AddExpectedChunks(
        *index, selection.GetTracks(*index, Stream::kEvents), selection.range);
  }
  return CreateRowListResult<ComparisonRowList>(
      kComparisonSchema, context, start, {},
      [first, other, inclusive,
       &context](size_t /*list_index*/) -> absl::StatusOr<ComparisonRowList> {
        ProfileJoiner joiner(inclusive, context);
        RETURN_IF_ERROR(joiner.AddTrace(first, &ComparedRegion::first));
        RETURN_IF_ERROR(joiner.AddTrace(other, &ComparedRegion::other));
        return std::move(joiner).Finish();
      });
}

}  // namespace traceq
