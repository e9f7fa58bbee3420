#include "storage/query/regions/stacks.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/frames/frame_walker.h"
#include "storage/query/regions/row_list_reader.h"

namespace traceq {
namespace {

constexpr ResultSchema kStackSchema = MakeResultSchema(
    "stack",
    {columns::Unsigned("count"), columns::Text("ranks"),
     columns::Text("locations"), columns::Reference("region", Type::kRegion),
     columns::Unsigned("depth"), columns::Time("since"),
     columns::Unsigned("ended"), columns::Text("stack")});

// A text column is truncated when it exceeds this size.
constexpr size_t kMaxStackTextBytes = 32 << 10;

// Locations that have the same call stack.
struct StackGroup {
  std::vector<RegionId> regions;  // Canonical, outermost first.
  std::vector<LocationId> locations;
  // The minimum enter time of the innermost frame.
  Ticks earliest_enter_time = kUndefined;
  uint64_t ended_count = 0;  // Locations with no event after the queried time.
};

// Formats the sorted and distinct `ids` as ranges, such as "0-3,8".
std::string FormatIdRanges(std::span<const uint64_t> ids) {
  const auto is_successor = [](uint64_t a, uint64_t b) { return a + 1 == b; };
  std::string text;
  for (const auto run : ids | std::views::chunk_by(is_successor)) {
    if (text.size() > kMaxStackTextBytes) return text + ",...";
    absl::StrAppend(&text, text.empty() ? "" : ",", run.front());
    if (run.size() > 1) absl::StrAppend(&text, "-", run.back());
  }
  return text;
}

// Returns the sorted and distinct world ranks of those `locations` that have
// one.
std::vector<uint64_t> ListWorldRanks(const Index& index,
                                     std::span<const LocationId> locations) {
  std::vector<uint64_t> ranks;
  for (const LocationId location : locations) {
    const uint64_t rank = index.ranks().GetWorldRank(location);
    if (rank != kUndefined) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

// Joins the names of `regions` with "/". Omits the outermost frames of a long
// stack.
std::string FormatStack(const Index& index, std::span<const RegionId> regions) {
  std::vector<std::string> names;  // Innermost first.
  size_t byte_count = 0;           // Counts a separator after each name.
  for (const RegionId region : regions | std::views::reverse) {
    if (byte_count > kMaxStackTextBytes) {
      names.emplace_back("...");
      break;
    }
    names.push_back(index.regions().GetName(region));
    byte_count += names.back().size() + 1;
  }
  return absl::StrJoin(names.rbegin(), names.rend(), "/");
}

struct StackRowList {
  size_t size() const { return groups.size(); }
  std::vector<std::string> notes() const { return {}; }

  void AppendRow(size_t row, RecordBatch& records) const {
    const StackGroup& group = groups[row];
    const RegionId innermost_region =
        group.regions.empty() ? kUndefined : group.regions.back();
    RowBuilder<kStackSchema>(records).Append(
        Cell<"count">(group.locations.size()),
        Cell<"ranks">(FormatIdRanges(ListWorldRanks(index, group.locations))),
        Cell<"locations">(FormatIdRanges(group.locations)),
        Cell<"region">(innermost_region), Cell<"depth">(group.regions.size()),
        Cell<"since">(group.earliest_enter_time),
        Cell<"ended">(group.ended_count),
        Cell<"stack">(FormatStack(index, group.regions)));
  }

  const Index& index;
  std::vector<StackGroup> groups;
  MemoryReservation reservation;
};

// Groups locations by their call stack at one time. Thread-safe.
class StackGrouper {
 public:
  StackGrouper(const Index& index, Ticks time, QueryContext& context)
      : index_(index),
        time_(time),
        context_(context),
        reservation_(context.CreateReservation()) {}

  absl::Status AddLocation(LocationId location) {
    const TrackEntry* track = index_.FindTrack(Stream::kEvents, location);
    ASSIGN_OR_RETURN(const std::vector<Frame> frames, ReadFrames(track));
    std::vector<RegionId> regions(frames.size());
    for (size_t depth = 0; depth < frames.size(); ++depth)
      regions[depth] = index_.regions().GetCanonicalId(frames[depth].region);

    const MutexLock lock(mutex_);
    const auto [entry, is_new] = groups_.try_emplace(std::move(regions));
    StackGroup& group = entry->second;
    if (is_new) element_bytes_ += GetContainerBytes(entry->first);
    element_bytes_ -= GetContainerBytes(group.locations);
    group.locations.push_back(location);
    element_bytes_ += GetContainerBytes(group.locations);
    if (track == nullptr || time_ >= track->times.last) ++group.ended_count;
    if (!frames.empty()) {
      group.earliest_enter_time =
          std::min(group.earliest_enter_time, frames.back().enter_time);
    }
    return reservation_.Resize(GetContainerBytes(groups_) + element_bytes_);
  }

  // Returns the groups by descending location count, and then by first
  // location.
  StackRowList Finish() && {
    const MutexLock lock(mutex_);
    std::vector<StackGroup> groups;
    groups.reserve(groups_.size());
    for (auto entry = groups_.begin(); entry != groups_.end();) {
      auto node = groups_.extract(entry++);
      StackGroup& group = groups.emplace_back(std::move(node.mapped()));
      group.regions = std::move(node.key());
      std::ranges::sort(group.locations);
    }
    std::ranges::sort(groups, {}, [](const StackGroup& group) {
      return std::pair(-std::ssize(group.locations), group.locations.front());
    });
    return {index_, std::move(groups), std::move(reservation_)};
  }

 private:
  // Returns the frames open on `track`, which may be null, after its events up
  // to and including `time_`.
  absl::StatusOr<std::vector<Frame>> ReadFrames(const TrackEntry* track) const {
    if (track == nullptr || track->frame_count == 0 ||
        time_ < track->times.first) {
      return std::vector<Frame>();
    }
    const ChunkIterator entry = index_.GetChunks(*track).FindAfterOrLast(time_);
    ASSIGN_OR_RETURN(const auto chunk, context_.ReadChunk(index_, *entry));
    const size_t record_count =
        CountRecordsThrough(*entry, chunk->records, time_);
    ASSIGN_OR_RETURN(const CallStack stack,
                     ComputeStackAfter(index_, entry, *chunk, record_count));
    return stack.frames();
  }

  const Index& index_;
  const Ticks time_;
  QueryContext& context_;
  Mutex mutex_;
  // Finish() moves each key into its group's `regions`.
  absl::flat_hash_map<std::vector<RegionId>, StackGroup> groups_
      ABSL_GUARDED_BY(mutex_);
  // The size of the vectors in `groups_`.
  size_t element_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  MemoryReservation reservation_ ABSL_GUARDED_BY(mutex_);
};

absl::StatusOr<StackRowList> ComputeStacks(const Index& index,
                                           const Selection& selection,
                                           Ticks time, QueryContext& context) {
  std::span<const LocationId> locations = index.locations();
  if (selection.locations) locations = *selection.locations;
  StackGrouper grouper(index, time, context);
  RETURN_IF_ERROR(context.ForEach(locations.size(), [&](size_t i) {
    return grouper.AddLocation(locations[i]);
  }));
  return std::move(grouper).Finish();
}

}  // namespace

QueryResult QueryStacks(const Index& index, const Selection& selection,
                        Ticks time, Position start, QueryContext& context) {
  context.AddExpectedChunks(index, selection.GetTracks(index, Stream::kEvents),
                            {time, time});
  return CreateRowListResult<StackRowList>(
      kStackSchema, context, start, {},
      [&index, &context, selection, time](size_t /*list_index*/) {
        return ComputeStacks(index, selection, time, context);
      });
}

}  // namespace traceq
