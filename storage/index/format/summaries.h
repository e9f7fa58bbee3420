// The keys and aggregates of each Summary. Arithmetic on aggregates is modulo
// 2^64, so the difference of two cumulative aggregates is exact.

#ifndef STORAGE_INDEX_FORMAT_SUMMARIES_H_
#define STORAGE_INDEX_FORMAT_SUMMARIES_H_

#include <cstdint>
#include <utility>

#include "storage/index/format/aggregate_table.h"
#include "storage/index/format/word.h"
#include "storage/model/mpi_actions.h"
#include "storage/model/types.h"

namespace traceq {

struct FrameAggregate {
  bool operator==(const FrameAggregate&) const = default;
  void operator+=(const FrameAggregate& other) {
    visit_count += other.visit_count;
    exclusive_ticks += other.exclusive_ticks;
    inclusive_ticks += other.inclusive_ticks;
  }
  void operator-=(const FrameAggregate& other) {
    visit_count -= other.visit_count;
    exclusive_ticks -= other.exclusive_ticks;
    inclusive_ticks -= other.inclusive_ticks;
  }

  uint64_t visit_count = 0;
  Ticks exclusive_ticks = 0;
  Ticks inclusive_ticks = 0;
};

// Either a canonical region or a paradigm.
class RegionKey {
 public:
  static RegionKey ForRegion(RegionId region) { return {Tag::kRegion, region}; }
  static RegionKey ForParadigm(uint64_t paradigm) {
    return {Tag::kParadigm, paradigm};
  }

  RegionKey() = default;

  bool is_region() const { return tag_ == Tag::kRegion; }
  bool is_paradigm() const { return tag_ == Tag::kParadigm; }
  // These require is_region() and is_paradigm(), respectively.
  RegionId region() const { return id_; }
  uint64_t paradigm() const { return id_; }

  bool operator==(const RegionKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const RegionKey& key) {
    return Hash::combine(std::move(hash), key.tag_.get(), key.id_);
  }

 private:
  enum class Tag : uint8_t { kNone, kRegion, kParadigm };

  RegionKey(Tag tag, uint64_t id) : tag_(tag), id_(id) {}

  Word<Tag> tag_;
  uint64_t id_ = 0;
};

// kNoFrame receives the time during which the call stack is empty.
enum class RegionSlot : uint32_t { kNoFrame };

// A paradigm's exclusive time is not stored; it is the sum of its regions'.
using RegionTable =
    AggregateTable<Summary::kRegions, RegionSlot, RegionKey, FrameAggregate>;

// kRoot is the empty call path.
enum class PathSlot : uint32_t { kRoot };

// A call path: its parent path, extended by one frame.
struct PathKey {
  bool operator==(const PathKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const PathKey& key) {
    return Hash::combine(std::move(hash), key.parent.get(), key.region);
  }

  Word<PathSlot> parent = {};  // Lower than the slot of this key.
  RegionId region = 0;         // Canonical.
};

// A path's inclusive time is not stored; it is the exclusive time of its
// subtree.
using PathTable =
    AggregateTable<Summary::kPaths, PathSlot, PathKey, FrameAggregate>;

// What the slot of a CountKey counts.
enum class CountType : uint8_t {
  kNone,
  kReceiver,     // Messages sent to receiver_rank().
  kMessageSize,  // Messages sent whose size has size_bit_width() bits.
  kOperation,    // OTF2 collectives of operation().
  kCollective,   // OTF collectives with the definition collective().
  kSample,       // Samples of the calling context context().
};

class CountKey {
 public:
  CountKey() = default;
  CountKey(CountType type, uint64_t id) : type_(type), id_(id) {}

  CountType type() const { return type_; }
  // Each of these requires the type() that names it.
  uint64_t receiver_rank() const { return id_; }  // A world rank.
  uint64_t size_bit_width() const { return id_; }
  uint64_t operation() const { return id_; }
  uint64_t collective() const { return id_; }
  uint64_t context() const { return id_; }

  bool operator==(const CountKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const CountKey& key) {
    return Hash::combine(std::move(hash), key.type(), key.id_);
  }

 private:
  Word<CountType> type_;
  uint64_t id_ = 0;
};

struct CountAggregate {
  bool operator==(const CountAggregate&) const = default;
  void operator+=(const CountAggregate& other) {
    count += other.count;
    bytes_sent += other.bytes_sent;
    bytes_received += other.bytes_received;
  }
  void operator-=(const CountAggregate& other) {
    count -= other.count;
    bytes_sent -= other.bytes_sent;
    bytes_received -= other.bytes_received;
  }

  uint64_t count = 0;  // Messages, collectives or samples.
  uint64_t bytes_sent = 0;
  uint64_t bytes_received = 0;
};

enum class CountSlot : uint32_t {};

using CountTable =
    AggregateTable<Summary::kCounts, CountSlot, CountKey, CountAggregate>;

// A track's end of a channel. For collectives, `tag` and `peer` are 0.
struct ChannelKey {
  bool operator==(const ChannelKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ChannelKey& key) {
    // Overlapping bits cause only collisions, and save two mixing steps.
    const uint64_t packed_fields =
        uint64_t{std::to_underlying(key.action.get())} << 61 ^ key.tag << 29 ^
        key.peer;
    return Hash::combine(std::move(hash), key.communicator, packed_fields);
  }

  Word<MpiAction> action = {};  // kSend, kReceive or kCollective.
  uint64_t communicator = 0;
  uint64_t tag = 0;
  uint64_t peer = 0;  // A world rank.
};

struct ChannelAggregate {
  bool operator==(const ChannelAggregate&) const = default;
  void operator+=(const ChannelAggregate& other) { count += other.count; }
  void operator-=(const ChannelAggregate& other) { count -= other.count; }

  uint64_t count = 0;
};

enum class ChannelSlot : uint32_t {};

using ChannelTable = AggregateTable<Summary::kChannels, ChannelSlot, ChannelKey,
                                    ChannelAggregate>;

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_SUMMARIES_H_
