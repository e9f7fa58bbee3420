#ifndef STORAGE_BASE_DIRECT_MAPPED_CACHE_H_
#define STORAGE_BASE_DIRECT_MAPPED_CACHE_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace traceq {

// A direct-mapped cache of 2^kIndexBits slots for the results of a slow lookup.
// A `kKeyCount` of 1 omits the secondary key, which makes the slots smaller.
// Not thread-safe.
template <typename Value, int kIndexBits = 9, int kKeyCount = 2>
class DirectMappedCache {
  static_assert(kKeyCount == 1 || kKeyCount == 2);

 public:
  // An empty slot holds a key that maps to another slot, so no lookup matches
  // it. That key is 0, except in the slot to which 0 maps.
  DirectMappedCache() {
    static_assert(GetSlotIndex(1, 0) != GetSlotIndex(0, 0));
    slots_[GetSlotIndex(0, 0)].keys[0] = 1;
  }

  // Returns the value cached for `key`; a miss stores the result of
  // `compute()`. The reference is valid until the next Get().
  template <typename Compute>
  const Value& Get(uint64_t key, Compute compute) {
    return GetOrCompute(key, 0, compute);
  }
  template <typename Compute>
    requires(kKeyCount == 2)
  const Value& Get(uint64_t key, uint64_t secondary_key, Compute compute) {
    return GetOrCompute(key, secondary_key, compute);
  }

 private:
  struct Slot {
    std::array<uint64_t, kKeyCount> keys;
    Value value;
  };

  // Fibonacci hashing.
  static constexpr size_t GetSlotIndex(uint64_t key, uint64_t secondary_key) {
    const uint64_t combined_key = key + secondary_key * 0x1'0000'0101;
    return combined_key * 0x9E37'79B9'7F4A'7C15 >> (64 - kIndexBits);
  }

  template <typename Compute>
  const Value& GetOrCompute(uint64_t key, uint64_t secondary_key,
                            Compute compute) {
    Slot& slot = slots_[GetSlotIndex(key, secondary_key)];
    const bool is_hit = slot.keys[0] == key &&
                        (kKeyCount == 1 || slot.keys.back() == secondary_key);
    if (!is_hit) [[unlikely]] {
      slot.value = InvokeNoInline(compute);
      slot.keys[0] = key;
      if constexpr (kKeyCount == 2) slot.keys[1] = secondary_key;
    }
    return slot.value;
  }

  // Keeps the code for a miss out of the caller's hot loop.
  template <typename Compute>
  [[gnu::noinline]] static Value InvokeNoInline(Compute compute) {
    return compute();
  }

  std::array<Slot, 1 << kIndexBits> slots_ = {};
};

}  // namespace traceq

#endif  // STORAGE_BASE_DIRECT_MAPPED_CACHE_H_
