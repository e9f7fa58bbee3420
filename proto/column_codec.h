// Packs and unpacks v1::Column, which records.proto describes.

#ifndef PROTO_COLUMN_CODEC_H_
#define PROTO_COLUMN_CODEC_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace traceq::v1 {
class Column;
}  // namespace traceq::v1

namespace traceq::wire {

// The maximum number of values in one column of a page.
inline constexpr size_t kMaxColumnValues = size_t{1} << 20;

enum class Packing {
  kPlain,
  kDeltas,      // For mostly increasing values.
  kDictionary,  // For ids. Stores each distinct value once.
};

// Both encode `values` into `column`, which must be empty.
void PackColumn(absl::Span<const uint64_t> values, Packing packing,
                v1::Column& column);
void PackBytes(absl::Span<const uint8_t> values, v1::Column& column);

// Compresses a packed `column` with Zstandard, unless that would enlarge it.
void CompressColumn(v1::Column& column);

// Decodes `column` into `values`. Returns false if `column` is malformed.
bool UnpackColumn(const v1::Column& column, std::vector<uint64_t>& values);

}  // namespace traceq::wire

#endif  // PROTO_COLUMN_CODEC_H_
