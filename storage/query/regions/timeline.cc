#include "storage/query/regions/timeline.h"

#include <algorithm>
#include <format>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/regions/bin_grid.h"
#include "storage/query/regions/track_bins.h"

namespace traceq {
namespace {

constexpr ColumnList kTimelineColumns = {
    columns::Unsigned("bin"),
    columns::Time("begin"),
    columns::Time("end"),
    columns::Reference("region", Type::kRegion),
    columns::Duration("dominant_ticks"),
    columns::Duration("busy_ticks"),
    columns::Duration("mpi_ticks"),
    columns::List("paradigms", {columns::Enum("paradigm", enums::kParadigm),
                                columns::Duration("ticks")})};
constexpr ResultSchema kTimelineBinSchema =
    MakeResultSchema("timeline_bin", {kGroupColumns, kTimelineColumns});
constexpr ResultSchema kFoldedTimelineBinSchema = MakeResultSchema(
    "folded_timeline_bin",
    {columns::Text("row"), columns::Unsigned("locations"), kTimelineColumns});

// Returns the region with the largest time, and that time. Ties go to the
// lowest region id. Uses a mask instead of a branch so that the loop
// vectorizes.
TRACEQ_VECTORIZED std::pair<RegionId, Ticks> FindDominantRegion(
    const RegionTimes& times) {
  Ticks max_ticks = 0;
  for (const Ticks ticks : times.ticks) max_ticks = std::max(max_ticks, ticks);
  RegionId min_region = kUndefined;
  for (size_t i = 0; i < times.ticks.size(); ++i) {
    const uint64_t mask = times.ticks[i] == max_ticks ? 0 : kUndefined;
    min_region = std::min(min_region, times.regions[i] | mask);
  }
  return {max_ticks > 0 ? min_region : kUndefined, max_ticks};
}

// Appends the rows of one location group.
class TimelineRowWriter {
 public:
  TimelineRowWriter(const LabeledGroup& group, bool is_folded,
                    const BinGrid& grid, RecordBatch& records)
      : group_(group), is_folded_(is_folded), grid_(grid), records_(records) {}

  void AppendBin(size_t bin, const RegionTimes& times) {
    SumParadigmTimes(times);
    Ticks busy_ticks = 0;
    Ticks mpi_ticks = 0;
    for (const auto& [paradigm, ticks] : paradigm_times_) {
      busy_ticks = SaturatingAdd(busy_ticks, ticks);
      if (paradigm == enums::kParadigmMpi) mpi_ticks = ticks;
    }
    const auto [dominant_region, dominant_ticks] = FindDominantRegion(times);
    const std::tuple value_cells(
        Cell<"bin">(bin), Cell<"begin">(grid_[bin].first),
        Cell<"end">(grid_[bin].end()), Cell<"region">(dominant_region),
        Cell<"dominant_ticks">(dominant_ticks), Cell<"busy_ticks">(busy_ticks),
        Cell<"mpi_ticks">(mpi_ticks), Cell<"paradigms">(paradigm_times_));
    if (is_folded_) {
      RowBuilder<kFoldedTimelineBinSchema>(records_).Append(
          Cell<"row">(group_.label),
          Cell<"locations">(group_.group.location_count), value_cells);
    } else {
      RowBuilder<kTimelineBinSchema>(records_).Append(
          group_.group.GetKeyCells(), value_cells);
    }
  }

 private:
  using ParadigmTime = std::pair<uint64_t, Ticks>;

  // Sets `paradigm_times_` to the nonzero sums of `times`, sorted by paradigm.
  void SumParadigmTimes(const RegionTimes& times) {
    paradigm_times_.clear();
    std::span<const Ticks> remaining_ticks = times.ticks;
    for (const auto [paradigm, run_size] : times.runs) {
      Ticks run_ticks = 0;
      for (const Ticks ticks : remaining_ticks.first(run_size))
        run_ticks = SaturatingAdd(run_ticks, ticks);
      remaining_ticks = remaining_ticks.subspan(run_size);
      if (run_ticks == 0) continue;
      const auto entry =
          std::ranges::find(paradigm_times_, paradigm, &ParadigmTime::first);
      if (entry == paradigm_times_.end()) {
        paradigm_times_.emplace_back(paradigm, run_ticks);
      } else {
        entry->second = SaturatingAdd(entry->second, run_ticks);
      }
    }
    std::ranges::sort(paradigm_times_);
  }

  const LabeledGroup& group_;
  const bool is_folded_;
  const BinGrid& grid_;
  RecordBatch& records_;
  std::vector<ParadigmTime> paradigm_times_;
};

struct TimelinePlan {
  // A batch has about this many rows, or at least those of two groups.
  static constexpr size_t kRowsPerBatch = 1 << 16;

  bool is_folded;
  std::vector<LabeledGroup> groups;  // Unlabeled unless `is_folded`.
  size_t groups_per_batch;
  BinGrid grid;
};

absl::Status ValidateTimelineBinCount(const TimelineQuery& query) {
  constexpr uint64_t kMaxFoldedBins = 10'000;
  const uint64_t max_bins =
      query.max_rows == 0 ? kMaxTimelineBins : kMaxFoldedBins;
  if (query.bin_count >= 1 && query.bin_count <= max_bins)
    return absl::OkStatus();
  return MakeInvalidValueError(
      "bins", std::format("must be in [1, {}]", max_bins), query.bin_count);
}

absl::Status ValidateTimelineRowCount(size_t group_count, uint64_t bin_count) {
  if (group_count * bin_count <= kMaxTimelineRows) return absl::OkStatus();
  return AttachDetails(
      absl::InvalidArgumentError(std::format(
          "a timeline has at most {} rows, got {} groups of {} bins; reduce "
          "bins, select fewer locations, or group them",
          kMaxTimelineRows, group_count, bin_count)),
      {.reason = error_reasons::kLimitExceeded,
       .field = "bins",
       .value = std::to_string(kMaxTimelineRows)});
}

std::vector<LabeledGroup> ListTimelineGroups(const Index& index,
                                             const TimelineQuery& query) {
  std::vector<LocationGroup> groups =
      GroupLocations(index, query.selection, query.grouping);
  if (query.max_rows > 0) {
    return CoalesceGroups(index, std::move(groups), query.grouping,
                          query.max_rows);
  }
  std::vector<LabeledGroup> unlabeled_groups;
  unlabeled_groups.reserve(groups.size());
  for (LocationGroup& group : groups)
    unlabeled_groups.push_back({.label = "", .group = std::move(group)});
  return unlabeled_groups;
}

absl::StatusOr<TimelinePlan> PlanTimeline(
    const Index& index, const TimelineQuery& query,
    std::span<const TrackEntry* const> tracks) {
  // A row with a label is about four times as large.
  constexpr size_t kFoldedRowWeight = 4;
  RETURN_IF_ERROR(ValidateTimelineBinCount(query));
  std::vector<LabeledGroup> groups = ListTimelineGroups(index, query);
  RETURN_IF_ERROR(ValidateTimelineRowCount(groups.size(), query.bin_count));
  const bool is_folded = query.max_rows > 0;
  const size_t rows_per_batch =
      TimelinePlan::kRowsPerBatch / (is_folded ? kFoldedRowWeight : 1);
  const TimeRange range = query.selection.GetClippedRange(index);
  const Ticks alignment =
      query.equal_bins
          ? 1
          : ChooseBinAlignment(index, tracks, range, query.bin_count);
  return TimelinePlan{.is_folded = is_folded,
                      .groups = std::move(groups),
                      .groups_per_batch = rows_per_batch / query.bin_count + 2,
                      .grid = BinGrid(range, query.bin_count, alignment)};
}

// Returns the size of the rows of one batch.
uint64_t EstimateTimelineBatchBytes(size_t group_count, uint64_t bin_count) {
  constexpr uint64_t kBytesPerRow = 300;
  const uint64_t max_batch_rows = TimelinePlan::kRowsPerBatch + 2 * bin_count;
  return kBytesPerRow * std::min(group_count * bin_count, max_batch_rows);
}

absl::Status ComputeTimelineBatch(const Index& index, const TimelinePlan& plan,
                                  uint64_t batch_index, QueryContext& context,
                                  Rows& rows) {
  if (plan.grid.size() == 0) return absl::OkStatus();
  const auto compute_group = [&](size_t group_index, Rows& group_rows) {
    const LabeledGroup& group = plan.groups[group_index];
    TimelineRowWriter writer(group, plan.is_folded, plan.grid,
                             group_rows.records);
    return ForEachBin(index, group.group.tracks, plan.grid, context,
                      [&writer](size_t bin, const RegionTimes& times) {
                        writer.AppendBin(bin, times);
                      });
  };
  return ComputeInParts(plan.groups.size(), plan.groups_per_batch, batch_index,
                        context, rows, compute_group);
}

}  // namespace

absl::StatusOr<QueryResult> QueryTimeline(const Index& index,
                                          const TimelineQuery& query,
                                          Position start,
                                          QueryContext& context) {
  const std::vector<const TrackEntry*> tracks =
      query.selection.GetTracks(index, Stream::kEvents);
  ASSIGN_OR_RETURN(TimelinePlan plan, PlanTimeline(index, query, tracks));
  context.AddExpectedChunks(index, tracks, query.selection.range);
  const Ticks alignment = plan.grid.alignment();
  const uint64_t batch_bytes =
      EstimateTimelineBatchBytes(plan.groups.size(), query.bin_count);
  const ResultSchema& schema =
      plan.is_folded ? kFoldedTimelineBinSchema : kTimelineBinSchema;
  QueryResult result = CreateBatchedResult(
      schema, context, start,
      [&index, &context, plan = std::move(plan)](uint64_t batch_index,
                                                 Rows& rows) {
        return ComputeTimelineBatch(index, plan, batch_index, context, rows);
      },
      batch_bytes);
  if (alignment > 1) {
    result.notes.push_back(std::format(
        "bin edges are aligned to multiples of {} ticks, so bin widths differ; "
        "equal bins take longer to compute",
        alignment));
  }
  return result;
}

}  // namespace traceq
