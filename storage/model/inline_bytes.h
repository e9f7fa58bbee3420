// Encoding of attribute values that are text or bytes rather than string ids.
// Such a value is split into consecutive attributes (fragments) of type
// kInlineText or kInlineBytes. Bits 0-55 of a fragment hold up to seven bytes,
// bits 56-58 the byte count, and bit 63 is set if another fragment follows.

#ifndef STORAGE_MODEL_INLINE_BYTES_H_
#define STORAGE_MODEL_INLINE_BYTES_H_

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "storage/model/record_batch.h"

namespace traceq {

inline constexpr size_t kInlineFragmentBytes = 7;
inline constexpr int kInlineSizeShift = 56;
inline constexpr uint64_t kInlineContinuationBit = uint64_t{1} << 63;

// Splits `bytes` into fragments and appends them to `attributes`.
inline void AddInlineBytes(uint64_t id, Type type, absl::string_view bytes,
                           std::vector<Attribute>& attributes) {
  do {
    uint64_t fragment = 0;
    const uint64_t size =
        bytes.copy(reinterpret_cast<char*>(&fragment), kInlineFragmentBytes);
    bytes.remove_prefix(size);
    fragment |= size << kInlineSizeShift;
    if (!bytes.empty()) fragment |= kInlineContinuationBit;
    attributes.push_back({id, type, fragment});
  } while (!bytes.empty());
}

// Decodes the value at the start of `fragments` and appends it to `bytes`.
// Returns the number of fragments consumed.
inline size_t JoinInlineBytes(std::span<const uint64_t> fragments,
                              std::string& bytes) {
  size_t fragment_count = 0;
  for (const uint64_t& fragment : fragments) {
    bytes.append(reinterpret_cast<const char*>(&fragment),
                 (fragment >> kInlineSizeShift) & kInlineFragmentBytes);
    ++fragment_count;
    if ((fragment & kInlineContinuationBit) == 0) break;
  }
  return fragment_count;
}

}  // namespace traceq

#endif  // STORAGE_MODEL_INLINE_BYTES_H_
