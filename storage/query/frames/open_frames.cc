#include "storage/query/frames/open_frames.h"

#include <algorithm>
#include <utility>

#include "storage/base/status_macros.h"
#include "storage/query/frames/frame_walker.h"

namespace traceq {
namespace {

// In its positions, `skip_count` is the depth of the track's next frame.
class OpenFrameReader final : public RecordReader {
 public:
  OpenFrameReader(const Index& index, std::vector<const TrackEntry*> tracks,
                  Ticks time, Position start, Progress progress)
      : index_(index),
        tracks_(std::move(tracks)),
        time_(time),
        position_(start),
        progress_(progress) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    constexpr size_t kTracksPerPage = 1024;
    if (position_.resume_key >= tracks_.size()) return false;
    page.records.Truncate(0);
    const size_t max_records =
        limits.GetRecordCapacity(kKinds[kinds::kOpenFrame]);
    const size_t end_track =
        std::min(tracks_.size(), position_.resume_key + kTracksPerPage);
    while (position_.resume_key < end_track &&
           page.records.size() < max_records) {
      RETURN_IF_ERROR(AppendFromTrack(max_records, page.records));
    }
    page.next = position_;
    page.progress = progress_;
    return true;
  }

 private:
  // Appends frames of the current track until `records` has `max_records`.
  // After the track's last frame, moves to the next track.
  absl::Status AppendFromTrack(size_t max_records, RecordBatch& records) {
    const TrackEntry& track = *tracks_[position_.resume_key];
    if (frames_.empty()) {
      ASSIGN_OR_RETURN(frames_, ReadOpenFramesBefore(index_, track, time_,
                                                     CachePolicy::kInsert));
    }
    for (uint64_t& depth = position_.skip_count; depth < frames_.size();
         ++depth) {
      if (records.size() == max_records) return absl::OkStatus();
      const Frame& frame = frames_[depth];
      records.Append<kinds::kOpenFrame>(frame.enter_time,
                                        {frame.region, depth});
      records.locations().push_back(track.location);
    }
    position_ = {.resume_key = position_.resume_key + 1};
    frames_.clear();
    return absl::OkStatus();
  }

  const Index& index_;
  const std::vector<const TrackEntry*> tracks_;
  const Ticks time_;
  Position position_;
  const Progress progress_;
  std::vector<Frame> frames_;  // Open frames of the track at `position_`.
};

}  // namespace

absl::StatusOr<std::vector<Frame>> ReadOpenFramesBefore(
    const Index& index, const TrackEntry& track, Ticks time,
    CachePolicy cache_policy) {
  if (time <= track.times.first || time > track.times.last)
    return std::vector<Frame>();
  const ChunkIterator entry = index.GetChunks(track).FindAfter(time - 1);
  ASSIGN_OR_RETURN(const auto chunk, index.ReadChunk(*entry, cache_policy));
  const size_t record_count = CountRecordsBefore(*entry, chunk->records, time);
  ASSIGN_OR_RETURN(const CallStack stack,
                   ComputeStackAfter(index, entry, *chunk, record_count));
  return stack.frames();
}

std::unique_ptr<RecordReader> CreateOpenFrameReader(
    const Index& index, std::vector<const TrackEntry*> tracks, Ticks time,
    Position start, Progress progress) {
  return std::make_unique<OpenFrameReader>(index, std::move(tracks), time,
                                           start, progress);
}

}  // namespace traceq
