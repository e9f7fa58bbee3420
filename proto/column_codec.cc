#include "proto/column_codec.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "traceq/v1/records.pb.h"

namespace traceq::wire {
namespace {

static_assert(std::endian::native == std::endian::little);

// The buffers and Zstandard contexts that the calls on one thread reuse. The
// codec's functions are called from any thread, once for each column.
struct CodecScratch {
  ZSTD_CCtx* GetCompressor() {
    if (compressor == nullptr) compressor.reset(ZSTD_createCCtx());
    return compressor.get();
  }
  ZSTD_DCtx* GetDecompressor() {
    if (decompressor == nullptr) decompressor.reset(ZSTD_createDCtx());
    return decompressor.get();
  }

  std::vector<uint64_t> encoded_values;  // Deltas or dictionary indexes.
  std::string decompressed_data;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor = {
      nullptr, ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor = {
      nullptr, ZSTD_freeDCtx};
};

CodecScratch& GetCodecScratch() {
  thread_local CodecScratch scratch;
  return scratch;
}

// Returns the smallest of 0, 1, 2, 4 and 8 bytes that can hold `max_value`.
uint32_t GetByteWidth(uint64_t max_value) {
  if (max_value == 0) return 0;
  const auto bit_count = static_cast<uint32_t>(std::bit_width(max_value));
  return std::bit_ceil((bit_count + 7) / 8);
}

// Calls `callback` with a zero of the unsigned type that has `width` bytes.
// Does nothing if `width` is 0.
template <typename Callback>
inline void DispatchOnWidth(uint32_t width, Callback callback) {
  if (width == 1) callback(uint8_t{});
  if (width == 2) callback(uint16_t{});
  if (width == 4) callback(uint32_t{});
  if (width == 8) callback(uint64_t{});
}

// Stores `values` as offsets from their minimum, in the smallest width that
// fits. The bounds are signed, so that -1 and kNone are adjacent to 0.
TRACEQ_VECTORIZED __attribute__((flatten)) void NarrowValues(
    std::span<const uint64_t> values, v1::Column& column) {
  int64_t min_value = INT64_MAX;
  int64_t max_value = INT64_MIN;
  for (const uint64_t value : values) {
    min_value = std::min(min_value, static_cast<int64_t>(value));
    max_value = std::max(max_value, static_cast<int64_t>(value));
  }
  const auto base = static_cast<uint64_t>(min_value);
  const uint64_t range = static_cast<uint64_t>(max_value) - base;
  column.set_base(base);
  column.set_width(GetByteWidth(range));
  DispatchOnWidth(column.width(), [&]<typename Word>(Word) {
    column.mutable_data()->resize(values.size() * sizeof(Word));
    char* __restrict out = column.mutable_data()->data();
    const uint64_t* __restrict in = values.data();
    for (size_t i = 0, count = values.size(); i < count; ++i) {
      const auto word = static_cast<Word>(in[i] - base);
      std::memcpy(out + i * sizeof(Word), &word, sizeof(Word));
    }
  });
}

TRACEQ_VECTORIZED __attribute__((flatten)) void WidenValues(
    const char* __restrict data, uint32_t width, uint64_t base, size_t count,
    uint64_t* __restrict out) {
  if (width == 0) std::fill_n(out, count, base);
  DispatchOnWidth(width, [&]<typename Word>(Word word) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(&word, data + i * sizeof(Word), sizeof(Word));
      out[i] = base + word;
    }
  });
}

TRACEQ_VECTORIZED void ComputeDeltas(std::span<const uint64_t> values,
                                     uint64_t* __restrict out) {
  out[0] = 0;
  for (size_t i = 1; i < values.size(); ++i) out[i] = values[i] - values[i - 1];
}

TRACEQ_VECTORIZED bool AreAllEqual(std::span<const uint64_t> values) {
  uint64_t differences = 0;
  for (const uint64_t value : values) differences |= value ^ values[0];
  return differences == 0;
}

// Writes each value's dictionary index to `codes`, and appends new values to
// the dictionary of `column`, which must already hold values[0]. A small
// direct-mapped cache in front of the hash table serves nearly all lookups;
// DirectMappedCache takes nearly twice as long in this loop.
void EncodeDictionary(std::span<const uint64_t> values, v1::Column& column,
                      uint64_t* __restrict codes) {
  struct Slot {
    uint64_t value;
    uint64_t code;
  };
  constexpr int kSlotBits = 10;
  std::array<Slot, 1 << kSlotBits> cache;
  cache.fill({values[0], 0});
  absl::flat_hash_map<uint64_t, uint64_t> code_by_value = {{values[0], 0}};
  for (const uint64_t value : values) {
    Slot& slot = cache[value * 0x9E37'79B9'7F4A'7C15 >> (64 - kSlotBits)];
    if (slot.value != value) [[unlikely]] {
      const auto [entry, is_new] =
          code_by_value.try_emplace(value, code_by_value.size());
      if (is_new) column.add_dictionary(value);
      slot = {value, entry->second};
    }
    *codes++ = slot.code;
  }
}

}  // namespace

void PackColumn(absl::Span<const uint64_t> values, Packing packing,
                v1::Column& column) {
  column.set_count(values.size());
  if (values.empty()) return;
  if (packing == Packing::kPlain) return NarrowValues(values, column);
  std::vector<uint64_t>& scratch = GetCodecScratch().encoded_values;
  scratch.resize(std::max(scratch.size(), values.size()));
  if (packing == Packing::kDeltas) {
    column.set_deltas(true);
    column.set_origin(values[0]);
    ComputeDeltas(values, scratch.data());
  } else {
    column.add_dictionary(values[0]);
    if (values.front() == values.back() && AreAllEqual(values)) return;
    EncodeDictionary(values, column, scratch.data());
  }
  NarrowValues(std::span(scratch).first(values.size()), column);
}

void PackBytes(absl::Span<const uint8_t> values, v1::Column& column) {
  column.set_count(values.size());
  if (values.empty()) return;
  if (std::memcmp(values.data(), values.data() + 1, values.size() - 1) == 0) {
    column.set_base(values[0]);
    return;
  }
  column.set_width(1);
  column.set_data(values.data(), values.size());
}

void CompressColumn(v1::Column& column) {
  constexpr size_t kMinCompressibleBytes = 64;
  const std::string& data = column.data();
  if (data.size() < kMinCompressibleBytes) return;
  std::string compressed(data.size(), '\0');
  const size_t size =
      ZSTD_compressCCtx(GetCodecScratch().GetCompressor(), compressed.data(),
                        compressed.size(), data.data(), data.size(), 1);
  if (ZSTD_isError(size) != 0) return;
  compressed.resize(size);
  column.set_data(std::move(compressed));
  column.set_compressed(true);
}

bool UnpackColumn(const v1::Column& column, std::vector<uint64_t>& values) {
  const size_t count = column.count();
  const uint32_t width = column.width();
  if (count > kMaxColumnValues || width > sizeof(uint64_t) ||
      std::popcount(width) > 1) {
    return false;
  }
  const std::string* data = &column.data();
  if (column.compressed()) {
    CodecScratch& scratch = GetCodecScratch();
    std::string& decompressed = scratch.decompressed_data;
    decompressed.resize(count * width);
    const size_t decompressed_bytes =
        ZSTD_decompressDCtx(scratch.GetDecompressor(), decompressed.data(),
                            decompressed.size(), data->data(), data->size());
    if (decompressed_bytes != decompressed.size()) return false;
    data = &decompressed;
  }
  if (data->size() != count * width) return false;
  values.resize(count);
  const auto dictionary_size = static_cast<uint64_t>(column.dictionary_size());
  if (width == 0 && dictionary_size > column.base()) {
    WidenValues(nullptr, 0, column.dictionary(static_cast<int>(column.base())),
                count, values.data());
    return true;
  }
  WidenValues(data->data(), width, column.base(), count, values.data());
  if (dictionary_size > 0) {
    const uint64_t* dictionary = column.dictionary().data();
    for (uint64_t& value : values) {
      if (value >= dictionary_size) return false;
      value = dictionary[value];
    }
  } else if (column.deltas()) {
    uint64_t sum = column.origin();
    for (uint64_t& value : values) {
      sum += value;
      value = sum;
    }
  }
  return true;
}

}  // namespace traceq::wire
