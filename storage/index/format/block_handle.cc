#include "storage/index/format/block_handle.h"

#include <xxhash.h>

namespace traceq {

uint64_t ComputeChecksum(std::span<const uint8_t> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace traceq
