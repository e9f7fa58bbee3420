// The id mappings and clock correction that a location's local definitions
// apply to its events.

#ifndef STORAGE_IMPORT_OTF2_LOCAL_CONTEXT_H_
#define STORAGE_IMPORT_OTF2_LOCAL_CONTEXT_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/model/types.h"

namespace traceq::otf2 {

// Maps a location's local ids to global ids. An id with no entry maps to
// itself.
class IdMaps {
 public:
  // OTF2 numbers its mapping types in the same order as the reference types.
  static constexpr size_t kMappingCount =
      ToTypeTag(Type::kLocationGroup) - ToTypeTag(Type::kString) + 1;

  void Add(size_t mapping, uint64_t local, uint64_t global) {
    Map& map = maps_[mapping];
    if (local == map.dense.size()) {
      map.dense.push_back(global);
    } else {
      map.sparse[local] = global;
    }
  }

  // Returns `value` unchanged unless `type` is a reference type.
  uint64_t ToGlobalId(Type type, uint64_t value) const {
    const size_t mapping = ToTypeTag(type) - ToTypeTag(Type::kString);
    if (mapping >= kMappingCount) return value;
    const Map& map = maps_[mapping];
    if (value < map.dense.size()) return map.dense[value];
    if (map.sparse.empty()) return value;
    const auto found = map.sparse.find(value);
    return found == map.sparse.end() ? value : found->second;
  }

 private:
  struct Map {
    std::vector<uint64_t> dense;
    absl::flat_hash_map<uint64_t, uint64_t> sparse;
  };
  std::array<Map, kMappingCount> maps_;
};

// Interpolates between clock offsets exactly as libotf2 does: in doubles,
// rounding ties to even, extrapolating at both ends, and never returning to an
// earlier interval. With a single offset, times are unchanged.
class ClockCorrection {
 public:
  // Returns false if `time` is not greater than the previous offset's time.
  bool AddOffset(Ticks time, int64_t offset) {
    if (last_offset_ && time <= last_offset_->time) return false;
    if (last_offset_) {
      const auto offset_delta =
          static_cast<int64_t>(static_cast<uint64_t>(offset) -
                               static_cast<uint64_t>(last_offset_->offset));
      intervals_.push_back(
          {*last_offset_, time,
           static_cast<double>(offset_delta) /
               static_cast<double>(time - last_offset_->time)});
    }
    last_offset_ = {time, offset};
    return true;
  }

  Ticks CorrectTime(Ticks raw_time) {
    if (intervals_.empty()) return raw_time;
    while (raw_time > intervals_[interval_index_].end &&
           interval_index_ + 1 < intervals_.size()) {
      ++interval_index_;
    }
    const auto& [start, end, slope] = intervals_[interval_index_];
    const double elapsed = raw_time >= start.time
                               ? static_cast<double>(raw_time - start.time)
                               : -static_cast<double>(start.time - raw_time);
    return raw_time + start.offset + std::llrint(slope * elapsed);
  }

 private:
  struct Offset {
    Ticks time;
    int64_t offset;
  };
  struct Interval {
    Offset start;
    Ticks end;
    double slope;
  };

  std::optional<Offset> last_offset_;
  std::vector<Interval> intervals_;
  size_t interval_index_ = 0;
};

struct LocalContext {
  IdMaps ids;
  ClockCorrection clock;
};

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_LOCAL_CONTEXT_H_
