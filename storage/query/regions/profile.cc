#include "storage/query/regions/profile.h"

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/status_macros.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/regions/profile_rows.h"
#include "storage/query/regions/row_list_reader.h"

namespace traceq {
namespace {

constexpr ColumnList kProfileColumns = {
    columns::Unsigned("visits"),
    columns::Duration("inclusive_ticks"),
    columns::Duration("exclusive_ticks"),
    columns::Unsigned("samples"),
    columns::Duration("minimum_ticks"),
    columns::Duration("maximum_ticks"),
    columns::Double("mean_ticks"),
    columns::Tagged("imbalance"),
    columns::Rank("worst_rank"),
    columns::OptionalUnsigned("worst_location")};
constexpr ResultSchema kRegionProfileSchema =
    MakeResultSchema("profile", {columns::Text("region"), kProfileColumns});
constexpr ResultSchema kParadigmProfileSchema = MakeResultSchema(
    "paradigm_profile", {columns::Text("paradigm"), kProfileColumns});
constexpr ResultSchema kPathProfileSchema = MakeResultSchema(
    "path_profile", {columns::Text("path"), columns::Text("region"),
                     columns::OptionalUnsigned("depth"), kProfileColumns});
constexpr ResultSchema kGroupRegionProfileSchema = MakeResultSchema(
    "group_profile", {kGroupColumns, kRegionProfileSchema.column_list});
constexpr ResultSchema kGroupParadigmProfileSchema =
    MakeResultSchema("group_paradigm_profile",
                     {kGroupColumns, kParadigmProfileSchema.column_list});
constexpr ResultSchema kGroupPathProfileSchema = MakeResultSchema(
    "group_path_profile", {kGroupColumns, kPathProfileSchema.column_list});

const ResultSchema& GetProfileSchema(const ProfileQuery& query) {
  const bool is_grouped = query.grouping != Grouping::kAll;
  if (IsTreeKey(query.key))
    return is_grouped ? kGroupPathProfileSchema : kPathProfileSchema;
  if (query.key == ProfileKey::kParadigm)
    return is_grouped ? kGroupParadigmProfileSchema : kParadigmProfileSchema;
  return is_grouped ? kGroupRegionProfileSchema : kRegionProfileSchema;
}

// The result rows of one location group.
class ProfileRowList {
 public:
  ProfileRowList(const Index& index, const ProfileQuery& query,
                 const LocationGroup& group, ProfileRows rows)
      : index_(index), query_(query), group_(group), rows_(std::move(rows)) {}

  size_t size() const { return rows_.size(); }

  std::vector<std::string> notes() const {
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (rows_.GetStats(row).inclusive.sum != kSaturated) continue;
      return {
          "a sum across locations exceeds 64 bits and is reported as 2^64 - 2; "
          "group by location"};
    }
    return {};
  }

  void AppendRow(size_t row, RecordBatch& records) const {
    const std::string& name = rows_.GetName(row);
    if (IsTreeKey(query_.key)) {
      AppendCells<kPathProfileSchema, kGroupPathProfileSchema>(
          row, records, Cell<"path">(rows_.FormatPath(row)),
          Cell<"region">(name), Cell<"depth">(rows_.GetDepth(row)));
    } else if (query_.key == ProfileKey::kParadigm) {
      AppendCells<kParadigmProfileSchema, kGroupParadigmProfileSchema>(
          row, records, Cell<"paradigm">(name));
    } else {
      AppendCells<kRegionProfileSchema, kGroupRegionProfileSchema>(
          row, records, Cell<"region">(name));
    }
  }

 private:
  // Returns the cells of kProfileColumns.
  auto GetValueCells(size_t row) const {
    const ProfileStats& stats = rows_.GetStats(row);
    const bool is_remainder = rows_.IsRemainder(row);
    const DurationStats& times =
        query_.inclusive && !is_remainder ? stats.inclusive : stats.exclusive;
    const double mean = static_cast<double>(times.sum) /
                        static_cast<double>(group_.location_count);
    std::optional<Ticks> inclusive_ticks;
    std::optional<Ticks> minimum;
    std::optional<Ticks> maximum;
    if (!is_remainder) {
      const bool is_on_all_locations =
          stats.location_count >= group_.location_count;
      inclusive_ticks = stats.inclusive.sum;
      minimum = is_on_all_locations ? times.minimum : 0;
      maximum = times.maximum;
    }
    std::optional<double> imbalance;
    std::optional<uint64_t> worst_rank;
    std::optional<LocationId> worst_location;
    if (times.maximum > 0) {
      imbalance = static_cast<double>(times.maximum) / mean;
      worst_rank = index_.ranks().GetWorldRank(times.max_location);
      worst_location = times.max_location;
    }
    return std::tuple(
        Cell<"visits">(stats.visit_count),
        Cell<"inclusive_ticks">(inclusive_ticks),
        Cell<"exclusive_ticks">(stats.exclusive.sum),
        Cell<"samples">(stats.sample_count), Cell<"minimum_ticks">(minimum),
        Cell<"maximum_ticks">(maximum), Cell<"mean_ticks">(mean),
        Cell<"imbalance">(imbalance), Cell<"worst_rank">(worst_rank),
        Cell<"worst_location">(worst_location));
  }

  template <const ResultSchema& kSchema, const ResultSchema& kGroupSchema>
  void AppendCells(size_t row, RecordBatch& records,
                   const auto&... key_cells) const {
    if (query_.grouping == Grouping::kAll) {
      RowBuilder<kSchema>(records).Append(key_cells..., GetValueCells(row));
    } else {
      RowBuilder<kGroupSchema>(records).Append(
          group_.GetKeyCells(), key_cells..., GetValueCells(row));
    }
  }

  const Index& index_;
  const ProfileQuery& query_;
  const LocationGroup& group_;
  ProfileRows rows_;
};

}  // namespace

QueryResult QueryProfile(const Index& index, const ProfileQuery& query,
                         Position start, QueryContext& context) {
  context.AddExpectedChunks(index,
                            query.selection.GetTracks(index, Stream::kEvents),
                            query.selection.range);
  std::vector<LocationGroup> groups =
      GroupLocations(index, query.selection, query.grouping);
  // A tree has many more rows than a flat profile.
  const RowListLayout layout = {
      .list_count = groups.size(),
      .lists_per_batch = IsTreeKey(query.key) ? 4U : 64U};
  QueryResult result = CreateRowListResult<ProfileRowList>(
      GetProfileSchema(query), context, start, layout,
      [&index, &context, query,
       groups = std::move(groups)](size_t i) -> absl::StatusOr<ProfileRowList> {
        ASSIGN_OR_RETURN(
            ProfileRows rows,
            ProfileRows::Compute(index, query, groups[i], context));
        return ProfileRowList(index, query, groups[i], std::move(rows));
      });
  if (query.key == ProfileKey::kContext && !HasSamples(index))
    result.notes.emplace_back("the trace has no calling-context samples");
  return result;
}

}  // namespace traceq
