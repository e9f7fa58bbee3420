#include "storage/query/regions/slices.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/frames/frame_walker.h"

namespace traceq {
namespace {

constexpr ResultSchema kSliceEdgeSchema = MakeTimedResultSchema(
    "slice_edge",
    {columns::Reference("region", Type::kRegion),
     columns::Enum("paradigm", enums::kParadigm), columns::Bool("opens"),
     columns::Bool("cut"), columns::Unsigned("depth")});

// In a Position, `resume_key` is the track index and `skip_count` is the number
// of that track's edges already delivered.
class SliceReader final : public RecordReader {
 public:
  SliceReader(const Index& index, std::vector<const TrackEntry*> tracks,
              TimeRange range, Position start, QueryContext& context)
      : index_(index),
        tracks_(std::move(tracks)),
        range_(range),
        position_(start),
        context_(context),
        reservation_(context.CreateReservation()) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    if (position_.resume_key >= tracks_.size()) return false;
    page.records.Truncate(0);
    const size_t max_records = limits.GetRecordCapacity(kSliceEdgeSchema);
    while (position_.resume_key < tracks_.size() &&
           page.records.size() < max_records) {
      if (!regions_to_reopen_.empty() && !is_closing_) {
        OpenSlice(regions_to_reopen_.back(), /*is_clipped=*/true, page.records);
        regions_to_reopen_.pop_back();
      } else if (next_transition_ < transitions_.size()) {
        AppendNextEdge(page.records);
      } else {
        RETURN_IF_ERROR(ReadTransitions());
      }
    }
    page.next = position_;
    page.progress = context_.progress();
    return true;
  }

 private:
  absl::Status ReadTransitions() {
    if (!walker_)
      walker_.emplace(index_, *tracks_[position_.resume_key], range_, context_);
    next_transition_ = 0;
    ASSIGN_OR_RETURN(const bool has_more, walker_->Next(transitions_));
    if (has_more) return reservation_.Resize(GetMemoryBytes());
    walker_.reset();
    edge_count_ = 0;
    position_ = {.resume_key = position_.resume_key + 1};
    return absl::OkStatus();
  }

  // Grows with the depth of the call stack, which has no limit.
  size_t GetMemoryBytes() const {
    return walker_->GetMemoryBytes() + GetContainerBytes(transitions_) +
           GetContainerBytes(open_regions_) +
           GetContainerBytes(regions_to_reopen_) +
           GetContainerBytes(paradigms_);
  }

  // Appends one edge of the next transition.
  void AppendNextEdge(RecordBatch& records) {
    const Transition& transition = transitions_[next_transition_];
    current_time_ = transition.time;
    if (transition.is_enter) {
      ++next_transition_;
      OpenSlice(transition.frame.region, transition.is_clipped, records);
      return;
    }
    const RegionId region = open_regions_.back();
    open_regions_.pop_back();
    is_closing_ = region != transition.frame.region;
    AppendEdge(region, /*is_opening=*/false,
               is_closing_ || transition.is_clipped, records);
    if (is_closing_) {
      regions_to_reopen_.push_back(region);
    } else {
      ++next_transition_;
    }
  }

  void OpenSlice(RegionId region, bool is_clipped, RecordBatch& records) {
    AppendEdge(region, /*is_opening=*/true, is_clipped, records);
    open_regions_.push_back(region);
  }

  void AppendEdge(RegionId region, bool is_opening, bool is_clipped,
                  RecordBatch& records) {
    ++edge_count_;
    if (edge_count_ <= position_.skip_count) return;
    position_.skip_count = edge_count_;
    const auto [paradigm, is_new] = paradigms_.try_emplace(region);
    if (is_new) paradigm->second = index_.regions().GetParadigm(region);
    RowBuilder<kSliceEdgeSchema>(records).Append(
        current_time_, tracks_[position_.resume_key]->location,
        Cell<"region">(region), Cell<"paradigm">(paradigm->second),
        Cell<"opens">(is_opening), Cell<"cut">(is_clipped),
        Cell<"depth">(open_regions_.size()));
  }

  const Index& index_;
  const std::vector<const TrackEntry*> tracks_;
  const TimeRange range_;
  Position position_;
  QueryContext& context_;
  MemoryReservation reservation_;
  absl::flat_hash_map<RegionId, uint64_t> paradigms_;

  std::optional<FrameWalker> walker_;
  std::vector<Transition> transitions_;
  size_t next_transition_ = 0;
  // Edges of the current track, including skipped ones.
  uint64_t edge_count_ = 0;
  Ticks current_time_ = 0;
  std::vector<RegionId> open_regions_;
  // Slices that were closed because a frame below them is closing. They reopen
  // once that frame has closed and `is_closing_` is false.
  std::vector<RegionId> regions_to_reopen_;
  bool is_closing_ = false;
};

}  // namespace

QueryResult QuerySlices(const Index& index, const Selection& selection,
                        Position start, QueryContext& context) {
  std::vector<const TrackEntry*> tracks =
      selection.GetTracks(index, Stream::kEvents);
  context.AddExpectedChunks(index, tracks, selection.range);
  QueryResult result =
      QueryResult::Create(kSliceEdgeSchema, context.progress());
  const TimeRange window = selection.GetClippedRange(index);
  result.totals = {{"from", window.first},
                   {"to", window.empty() ? window.first : window.end()}};
  result.parts.push_back(std::make_unique<SliceReader>(
      index, std::move(tracks), selection.range, start, context));
  result.EstimateScanMemory();
  return result;
}

}  // namespace traceq
