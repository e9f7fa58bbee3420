#ifndef STORAGE_IMPORT_OTF_INFLATER_H_
#define STORAGE_IMPORT_OTF_INFLATER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "storage/base/buffer.h"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L type.

namespace traceq::otf {

// Decompresses a zlib stream as OTF writes it: never finalized, and with full
// flush points, at which decoding can resume after corruption.
class Inflater {
 public:
  // Fills the span with compressed input. Returns the number of bytes written,
  // or 0 at the end of the input.
  using Source = std::move_only_function<size_t(std::span<uint8_t>)>;
  struct Result {
    size_t size = 0;
    // If false and `size` is 0, the stream has ended.
    bool ends_in_corruption = false;
  };

  explicit Inflater(Source source);
  ~Inflater();

  // Decompresses into `output`, which must be at least 64 KiB, or the text just
  // before corrupt data may be lost.
  Result Next(std::span<uint8_t> output);

  // The number of bytes that were read from the source but not yet decoded.
  size_t unconsumed_bytes() const;
  // Whether the input so far ends with a flush marker or a final block, as a
  // complete file does.
  bool is_complete() const;

 private:
  bool RefillInput();
  void SkipToFlush();

  Source source_;
  const std::unique_ptr<inflate_state> state_;
  Buffer<uint8_t> input_;
  uint32_t last_four_bytes_ = 0;
  bool needs_resync_ = false;
};

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_INFLATER_H_
