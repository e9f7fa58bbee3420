#include "storage/import/otf/inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <utility>

namespace traceq::otf {
namespace {

constexpr size_t kInputBytes = 128 << 10;
constexpr uint32_t kFlushMarker = 0x0000'FFFF;

}  // namespace

Inflater::Inflater(Source source)
    : source_(std::move(source)),
      state_(std::make_unique_for_overwrite<inflate_state>()),
      input_(kInputBytes) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_ZLIB;
  RefillInput();
}

Inflater::~Inflater() = default;

Inflater::Result Inflater::Next(std::span<uint8_t> output) {
  if (needs_resync_) SkipToFlush();
  if (needs_resync_) return {};
  inflate_state& state = *state_;
  state.next_out = output.data();
  state.avail_out = output.size();
  while (true) {
    needs_resync_ = isal_inflate(&state) != ISAL_DECOMP_OK;
    const bool has_output = state.next_out != output.data();
    const bool is_finished = state.block_state == ISAL_BLOCK_FINISH;
    if (needs_resync_ || has_output || is_finished) break;
    if (!RefillInput()) break;
  }
  return {static_cast<size_t>(state.next_out - output.data()), needs_resync_};
}

size_t Inflater::unconsumed_bytes() const { return state_->avail_in; }

bool Inflater::is_complete() const {
  return state_->block_state == ISAL_BLOCK_FINISH ||
         last_four_bytes_ == kFlushMarker;
}

bool Inflater::RefillInput() {
  const size_t size = source_(input_);
  state_->next_in = input_.data();
  state_->avail_in = size;
  for (size_t i = size - std::min<size_t>(4, size); i < size; ++i) {
    last_four_bytes_ = last_four_bytes_ << 8 | input_[i];
  }
  return size > 0;
}

void Inflater::SkipToFlush() {
  inflate_state& state = *state_;
  const size_t read_ahead_bytes = std::clamp<ptrdiff_t>(
      state.read_in_length / 8, 0, state.next_in - input_.data());
  state.next_in -= read_ahead_bytes;
  state.avail_in += read_ahead_bytes;
  isal_inflate_reset(&state);
  // A flush point has no zlib header, and the checksum can no longer match, so
  // decoding continues as raw deflate.
  state.crc_flag = ISAL_DEFLATE;
  uint32_t window = ~0U;
  while (window != kFlushMarker) {
    if (state.avail_in == 0 && !RefillInput()) return;
    window = window << 8 | *state.next_in;
    ++state.next_in;
    --state.avail_in;
  }
  needs_resync_ = false;
}

}  // namespace traceq::otf
