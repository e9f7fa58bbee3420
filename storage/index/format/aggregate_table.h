#ifndef STORAGE_INDEX_FORMAT_AGGREGATE_TABLE_H_
#define STORAGE_INDEX_FORMAT_AGGREGATE_TABLE_H_

#include <array>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/index/format/byte_codec.h"

namespace traceq {

// The summaries of an event track. A summary stores cumulative aggregates, from
// the start of its track, at the start of some chunks. The aggregates of a
// window are the difference between those at its two ends.
enum class Summary : uint8_t { kRegions, kPaths, kCounts, kChannels };

// One `T` for each Summary.
template <typename T>
struct SummaryArray {
  constexpr T& operator[](Summary summary) {
    return elements[std::to_underlying(summary)];
  }
  constexpr const T& operator[](Summary summary) const {
    return elements[std::to_underlying(summary)];
  }

  std::array<T, std::to_underlying(Summary::kChannels) + 1> elements = {};
};

// Cumulative aggregates by key; summaries.h has one instantiation for each
// Summary. Slots are assigned in order of first use, so the slots at any
// earlier time are a prefix of the current ones. Slot 0 has no key.
template <Summary kSummaryType, typename SlotType, WordStruct KeyType,
          WordStruct ValueType>
class AggregateTable {
 public:
  using Slot = SlotType;
  using Key = KeyType;
  using Value = ValueType;
  static constexpr Summary kSummary = kSummaryType;

  // Not inlined, because hot loops call it only after a cache miss.
  [[gnu::noinline]] Slot FindOrAddSlot(Key key) {
    // Builds the hash map of a decoded table lazily, on the first lookup.
    for (size_t i = slots_by_key_.size() + 1; i < size(); ++i) {
      slots_by_key_.emplace(keys_[i], ToSlot(i));
    }
    const auto [entry, is_new] = slots_by_key_.try_emplace(key, ToSlot(size()));
    if (is_new) {
      keys_.push_back(key);
      aggregates_.emplace_back();
    }
    return entry->second;
  }

  // The number of slots, including slot 0.
  size_t size() const { return keys_.size(); }
  const Key& key(Slot slot) const { return keys_[std::to_underlying(slot)]; }
  Value& operator[](Slot slot) { return aggregates_[std::to_underlying(slot)]; }
  const Value& operator[](Slot slot) const {
    return aggregates_[std::to_underlying(slot)];
  }
  // Indexed by slot.
  std::span<const Value> aggregates() const { return aggregates_; }

  // Views of the slots that have a key, and of their (key, aggregate) pairs.
  auto slots() const {
    return std::views::iota(uint32_t{1}, static_cast<uint32_t>(size())) |
           std::views::transform(ToSlot);
  }
  auto entries() const {
    return std::views::zip(std::span(keys_).subspan(1),
                           aggregates().subspan(1));
  }

  // Replaces the aggregates. Slots from `aggregates.size()` on are zeroed.
  void SetAggregates(std::span<const Value> aggregates) {
    aggregates_.assign(aggregates.begin(), aggregates.end());
    aggregates_.resize(size());
  }
  void Subtract(std::span<const Value> earlier_aggregates) {
    for (size_t i = 0; i < earlier_aggregates.size(); ++i) {
      aggregates_[i] -= earlier_aggregates[i];
    }
  }

  // Encodes the keys with `aggregates` instead of the table's current ones.
  void EncodeTo(std::span<const Value> aggregates, ByteWriter& out) const {
    out.WriteVarint(std::to_underlying(kSummary));
    out.WriteStructs<Key>(keys_);
    out.WriteStructs(aggregates);
  }
  void DecodeFrom(ByteReader& in) {
    if (in.ReadVarint() != std::to_underlying(kSummary)) in.Fail();
    in.ReadStructs(keys_);
    in.ReadStructs(aggregates_);
    slots_by_key_.clear();
    if (!IsConsistent()) in.Fail();
  }

 private:
  static Slot ToSlot(size_t index) { return static_cast<Slot>(index); }

  bool IsConsistent() const {
    if (keys_.empty() || keys_.size() != aggregates_.size()) return false;
    if constexpr (kSummary == Summary::kPaths) {
      for (const Slot slot : slots()) {
        if (key(slot).parent.get() >= slot) return false;
      }
    }
    return true;
  }

  std::vector<Key> keys_ = {Key()};
  std::vector<Value> aggregates_ = {Value()};
  absl::flat_hash_map<Key, Slot> slots_by_key_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_AGGREGATE_TABLE_H_
