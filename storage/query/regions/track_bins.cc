#include "storage/query/regions/track_bins.h"

#include <algorithm>
#include <atomic>
#include <functional>

#include "absl/container/flat_hash_map.h"
#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/frames/frame_cursor.h"

namespace traceq {
namespace {

// Computes a track's exclusive times per bin from the cumulative totals at the
// bin edges. Reads the totals from a checkpoint where one exists.
class TrackBinReader {
 public:
  TrackBinReader(const Index& index, const TrackEntry& track,
                 const BinGrid& grid, QueryContext& context)
      : index_(index),
        track_(track),
        grid_(grid),
        edge_chunk_(index.GetChunks(track).begin()),
        cursor_(index, track, grid.range(), context),
        checkpoints_(index.CreateCheckpointReader(track)) {}

  absl::Status Open() {
    RETURN_IF_ERROR(cursor_.Open());
    ASSIGN_OR_RETURN(const std::vector<FrameAggregate> aggregates,
                     cursor_.GetAggregatesBefore(grid_.range().first));
    CopyExclusiveTimes(aggregates, start_totals_);
    return absl::OkStatus();
  }

  // Must be called for each bin in order. The result is valid until the next
  // call.
  absl::StatusOr<const RegionTimes*> ReadBin(size_t bin) {
    if (!grid_[bin].Overlaps(track_.times)) return &no_times_;
    RETURN_IF_ERROR(ReadEndTotals(grid_[bin].last));
    AddNewSlots();
    start_totals_.resize(times_.ticks.size() + 1);
    end_totals_.resize(start_totals_.size());
    std::ranges::transform(std::span(end_totals_).subspan(1),
                           std::span(start_totals_).subspan(1),
                           times_.ticks.begin(), std::minus());
    start_totals_.swap(end_totals_);
    return &times_;
  }

 private:
  static void CopyExclusiveTimes(std::span<const FrameAggregate> aggregates,
                                 std::vector<Ticks>& totals) {
    totals.clear();
    for (const FrameAggregate& aggregate : aggregates)
      totals.push_back(aggregate.exclusive_ticks);
  }

  // Sets `end_totals_` to the totals through tick `last`.
  absl::Status ReadEndTotals(Ticks last) {
    if (cursor_.uses_summary() && last < track_.times.last) {
      edge_chunk_.AdvanceAfter(last);
      if (HasCheckpointsAt(*edge_chunk_, last + 1)) {
        ASSIGN_OR_RETURN(const bool has_checkpoint,
                         checkpoints_.Read(last + 1, end_totals_));
        if (has_checkpoint) return absl::OkStatus();
      }
    }
    ASSIGN_OR_RETURN(const std::vector<FrameAggregate> aggregates,
                     cursor_.GetAggregatesThrough(last));
    CopyExclusiveTimes(aggregates, end_totals_);
    return absl::OkStatus();
  }

  // Extends `times_` to the slots of `end_totals_`.
  void AddNewSlots() {
    const RegionTable& table = cursor_.table();
    const size_t slot_count = std::min(end_totals_.size(), table.size());
    for (size_t slot = times_.ticks.size() + 1; slot < slot_count; ++slot) {
      const RegionKey& key = table.key(static_cast<RegionSlot>(slot));
      // The slot of a paradigm never has exclusive time.
      times_.Add(index_, key.is_region() ? key.region() : kUndefined, 0);
    }
  }

  const Index& index_;
  const TrackEntry& track_;
  const BinGrid& grid_;
  ChunkIterator edge_chunk_;  // The chunk of the last edge read.
  FrameCursor<RegionTable> cursor_;
  CheckpointReader checkpoints_;
  // Cumulative exclusive times at the bin's edges, by slot.
  std::vector<Ticks> start_totals_;
  std::vector<Ticks> end_totals_;
  // Indexed by slot - 1, because slot 0 is the time outside any frame.
  RegionTimes times_;
  const RegionTimes no_times_ = {};
};

// Sums the exclusive times of several tracks by bin and region. Thread-safe.
class BinSummer {
 public:
  BinSummer(const Index& index, const BinGrid& grid, QueryContext& context)
      : index_(index),
        grid_(grid),
        context_(context),
        reservation_(context.CreateReservation()) {}

  absl::Status SumTracks(std::span<const TrackEntry* const> tracks) {
    RETURN_IF_ERROR(GrowReservation(grid_.size() * sizeof(Bin)));
    bins_ = std::vector<Bin>(grid_.size());
    return context_.ForEach(tracks.size(),
                            [&](size_t i) { return AddTrack(*tracks[i]); });
  }

  RegionTimes GetTimes(size_t bin_index) {
    Bin& bin = bins_[bin_index];
    const MutexLock lock(bin.mutex);
    RegionTimes times;
    for (const auto& [region, ticks] : bin.ticks_by_region)
      times.Add(index_, region, ticks);
    return times;
  }

 private:
  // One mutex per bin reduces contention between tracks.
  struct Bin {
    Mutex mutex;
    absl::flat_hash_map<RegionId, Ticks> ticks_by_region ABSL_GUARDED_BY(mutex);
  };

  absl::Status AddTrack(const TrackEntry& track) {
    constexpr size_t kMaxEntries = 4'000'000;
    // Bounds both the unreserved memory and the use of `reservation_mutex_`.
    constexpr size_t kMaxUnreservedBytes = 64 << 10;
    TrackBinReader reader(index_, track, grid_, context_);
    RETURN_IF_ERROR(reader.Open());
    size_t unreserved_bytes = 0;
    for (size_t bin = 0; bin < grid_.size(); ++bin) {
      ASSIGN_OR_RETURN(const RegionTimes* times, reader.ReadBin(bin));
      unreserved_bytes += AddTimes(*times, bins_[bin]);
      if (entry_count_ > kMaxEntries)
        return CreateLimitError(kMaxEntries,
                                "regions in the bins of one group");
      if (unreserved_bytes > kMaxUnreservedBytes) {
        RETURN_IF_ERROR(GrowReservation(unreserved_bytes));
        unreserved_bytes = 0;
      }
    }
    return GrowReservation(unreserved_bytes);
  }

  // Returns the number of bytes by which `bin` has grown.
  size_t AddTimes(const RegionTimes& times, Bin& bin) {
    const MutexLock lock(bin.mutex);
    const size_t old_bytes = GetContainerBytes(bin.ticks_by_region);
    for (size_t i = 0; i < times.ticks.size(); ++i) {
      if (times.ticks[i] == 0) continue;
      Ticks& total_ticks = bin.ticks_by_region[times.regions[i]];
      if (total_ticks == 0) ++entry_count_;
      total_ticks = SaturatingAdd(total_ticks, times.ticks[i]);
    }
    return GetContainerBytes(bin.ticks_by_region) - old_bytes;
  }

  absl::Status GrowReservation(size_t bytes) {
    const MutexLock lock(reservation_mutex_);
    return reservation_.Grow(bytes);
  }

  const Index& index_;
  const BinGrid& grid_;
  QueryContext& context_;
  Mutex reservation_mutex_;
  MemoryReservation reservation_ ABSL_GUARDED_BY(reservation_mutex_);
  std::vector<Bin> bins_;
  std::atomic<size_t> entry_count_ = 0;
};

}  // namespace

void RegionTimes::Add(const Index& index, RegionId region, Ticks region_ticks) {
  const uint64_t paradigm = index.regions().GetParadigm(region);
  if (runs.empty() || runs.back().paradigm != paradigm)
    runs.push_back({paradigm, 0});
  ++runs.back().size;
  regions.push_back(region);
  ticks.push_back(region_ticks);
}

absl::Status ForEachBin(const Index& index,
                        std::span<const TrackEntry* const> tracks,
                        const BinGrid& grid, QueryContext& context,
                        BinCallback on_bin) {
  if (tracks.size() == 1) {
    TrackBinReader reader(index, *tracks.front(), grid, context);
    RETURN_IF_ERROR(reader.Open());
    for (size_t bin = 0; bin < grid.size(); ++bin) {
      ASSIGN_OR_RETURN(const RegionTimes* times, reader.ReadBin(bin));
      on_bin(bin, *times);
    }
    return absl::OkStatus();
  }
  BinSummer summer(index, grid, context);
  RETURN_IF_ERROR(summer.SumTracks(tracks));
  for (size_t bin = 0; bin < grid.size(); ++bin)
    on_bin(bin, summer.GetTimes(bin));
  return absl::OkStatus();
}

}  // namespace traceq
