#include "storage/query/regions/folded_profile.h"

#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/regions/profile_rows.h"

namespace traceq {
namespace {

constexpr ResultSchema kFoldedProfileSchema = MakeResultSchema(
    "folded_profile",
    {kGroupColumns, columns::Unsigned("groups"), columns::Text("name"),
     columns::Duration("exclusive_ticks")});

// Merges in one pass: the number of groups with rows is known only at the end,
// so it doubles the size of the merged groups whenever there are too many.
class FoldedProfile {
 public:
  FoldedProfile(const Index& index, const ProfileQuery& query,
                size_t max_groups, QueryContext& context)
      : index_(index),
        query_(query),
        max_groups_(max_groups),
        context_(context),
        groups_(GroupLocations(index, query.selection, query.grouping)),
        reservation_(context.CreateReservation()) {}

  absl::Status ComputeBatch(uint64_t batch, Rows& rows) {
    constexpr size_t kGroupsPerBatch = 16;
    if (!is_folded_) RETURN_IF_ERROR(Fold());
    const size_t group_count = merged_groups_.size();
    const size_t begin = std::min(
        group_count, std::min<uint64_t>(batch, group_count) * kGroupsPerBatch);
    const size_t end = std::min(group_count, begin + kGroupsPerBatch);
    for (size_t i = begin; i < end; ++i) AppendRows(merged_groups_[i], rows);
    rows.is_last = end == group_count;
    return absl::OkStatus();
  }

 private:
  // A name and its time over all groups.
  using NameTotal = std::pair<const std::string, Ticks>;

  struct MergedGroup {
    void AddTime(const NameTotal* name, Ticks ticks) {
      Ticks& sum = ticks_by_name[name];
      sum = SaturatingAdd(sum, ticks);
    }

    const LocationGroup* first_group;
    size_t group_count = 0;
    absl::flat_hash_map<const NameTotal*, Ticks> ticks_by_name = {};
  };

  absl::Status Fold() {
    // The profile of a tree is much larger than a flat one.
    const size_t groups_per_step = IsTreeKey(query_.key) ? 4 : 64;
    for (size_t first = 0; first < groups_.size(); first += groups_per_step) {
      std::vector<std::optional<ProfileRows>> profiles(
          std::min(groups_per_step, groups_.size() - first));
      RETURN_IF_ERROR(context_.ForEach(profiles.size(), [&](size_t i) {
        ASSIGN_OR_RETURN(
            ProfileRows profile,
            ProfileRows::Compute(index_, query_, groups_[first + i], context_));
        profiles[i].emplace(std::move(profile));
        return absl::OkStatus();
      }));
      for (size_t i = 0; i < profiles.size(); ++i)
        AddGroup(groups_[first + i], *profiles[i]);
      RETURN_IF_ERROR(reservation_.Resize(EstimateMemoryBytes()));
    }
    is_folded_ = true;
    return absl::OkStatus();
  }

  void AddGroup(const LocationGroup& group, const ProfileRows& profile) {
    if (profile.size() == 0) return;
    if (merged_groups_.size() == max_groups_ && IsLastGroupFull())
      MergeAdjacentPairs();
    if (merged_groups_.empty() || IsLastGroupFull())
      merged_groups_.push_back({&group});
    MergedGroup& merged_group = merged_groups_.back();
    ++merged_group.group_count;
    for (size_t i = 0; i < profile.size(); ++i) {
      const Ticks ticks = profile.GetStats(i).exclusive.sum;
      const auto [name, is_new] = name_totals_.try_emplace(profile.GetName(i));
      if (is_new) name_bytes_ += sizeof(NameTotal) + name->first.size();
      name->second = SaturatingAdd(name->second, ticks);
      merged_group.AddTime(&*name, ticks);
    }
  }

  bool IsLastGroupFull() const {
    return merged_groups_.back().group_count == max_group_count_;
  }

  void MergeAdjacentPairs() {
    std::vector<MergedGroup> pairs;
    for (size_t i = 0; i < merged_groups_.size(); ++i) {
      MergedGroup& group = merged_groups_[i];
      if (i % 2 == 0) {
        pairs.push_back(std::move(group));
        continue;
      }
      pairs.back().group_count += group.group_count;
      for (const auto& [name, ticks] : group.ticks_by_name)
        pairs.back().AddTime(name, ticks);
    }
    merged_groups_ = std::move(pairs);
    max_group_count_ *= 2;
  }

  uint64_t EstimateMemoryBytes() const {
    uint64_t bytes = name_bytes_ + sizeof(void*) * name_totals_.capacity() +
                     GetContainerBytes(merged_groups_);
    for (const MergedGroup& group : merged_groups_)
      bytes += GetContainerBytes(group.ticks_by_name);
    return bytes;
  }

  static void AppendRows(const MergedGroup& group, Rows& rows) {
    std::vector<const NameTotal*> names;
    names.reserve(group.ticks_by_name.size());
    for (const auto& [name, ticks] : group.ticks_by_name) names.push_back(name);
    std::ranges::sort(names, [](const NameTotal* a, const NameTotal* b) {
      return std::tie(b->second, a->first) < std::tie(a->second, b->first);
    });
    RowBuilder<kFoldedProfileSchema> builder(rows.records);
    for (const NameTotal* name : names) {
      const Ticks ticks = group.ticks_by_name.at(name);
      builder.Append(group.first_group->GetKeyCells(),
                     Cell<"groups">(group.group_count),
                     Cell<"name">(name->first), Cell<"exclusive_ticks">(ticks));
      if (ticks == kSaturated && rows.notes.empty()) {
        rows.notes.emplace_back(
            "a sum across locations exceeds 64 bits, and is reported as 2^64 - "
            "2");
      }
    }
  }

  const Index& index_;
  const ProfileQuery query_;
  const size_t max_groups_;
  QueryContext& context_;
  const std::vector<LocationGroup> groups_;
  MemoryReservation reservation_;
  absl::node_hash_map<std::string, Ticks> name_totals_;
  uint64_t name_bytes_ = 0;
  std::vector<MergedGroup> merged_groups_;
  size_t max_group_count_ = 1;  // Of one merged group.
  bool is_folded_ = false;
};

}  // namespace

absl::StatusOr<QueryResult> QueryFoldedProfile(const Index& index,
                                               const ProfileQuery& query,
                                               size_t max_groups,
                                               Position start,
                                               QueryContext& context) {
  if (max_groups == 0 || max_groups > kMaxFoldedGroups) {
    return MakeInvalidValueError(
        "max_groups", std::format("must be in [1, {}]", kMaxFoldedGroups),
        max_groups);
  }
  if (query.inclusive) {
    return MakeInvalidValueError(
        "max_groups",
        "sums exclusive times, so it must be 0 if inclusive is set",
        max_groups);
  }
  context.AddExpectedChunks(index,
                            query.selection.GetTracks(index, Stream::kEvents),
                            query.selection.range);
  return CreateBatchedResult(
      kFoldedProfileSchema, context, start,
      [profile = std::make_unique<FoldedProfile>(
           index, query, max_groups, context)](uint64_t batch, Rows& rows) {
        return profile->ComputeBatch(batch, rows);
      });
}

}  // namespace traceq
