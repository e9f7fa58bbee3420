// The encodings of index blocks before compression. See docs/index-format.md.

#ifndef STORAGE_INDEX_FORMAT_BYTE_CODEC_H_
#define STORAGE_INDEX_FORMAT_BYTE_CODEC_H_

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "storage/base/buffer.h"
#include "storage/index/format/word.h"
#include "storage/model/record_batch.h"

namespace traceq {

using Bytes = Buffer<uint8_t>;

class ByteWriter {
 public:
  const Bytes& bytes() const { return bytes_; }
  void Clear() { bytes_.clear(); }

  void WriteVarint(uint64_t value);
  void WriteString(absl::string_view text);
  // Delta-encodes values that are `lag` apart if that reduces the size.
  void WriteColumn(std::span<const uint64_t> values, size_t lag = 1);
  // Writes the column at `column_index` of the row-major matrix `rows`.
  void WriteMatrixColumn(std::span<const uint64_t> rows, size_t column_count,
                         size_t column_index);
  // Writes kinds, times and fields, but not locations.
  void WriteRecords(const RecordBatch& records);

  template <WordStruct T>
  void WriteStructs(std::span<const T> structs) {
    scratch_column_.resize(structs.size());
    for (size_t word_offset = 0; word_offset < sizeof(T); word_offset += 8) {
      const T* source = structs.data();
      for (uint64_t& value : std::span(scratch_column_)) {
        std::memcpy(&value, reinterpret_cast<const char*>(source) + word_offset,
                    8);
        ++source;
      }
      WriteColumn(scratch_column_);
    }
  }

 private:
  Bytes bytes_;
  Column scratch_column_;
  Column scratch_deltas_;
};

// Decodes the output of ByteWriter. After invalid input, ok() is false and all
// reads return empty values, so one check at the end is sufficient.
class ByteReader {
 public:
  // A column of equal values has a constant encoded size, so the number of
  // decoded values needs its own limit, `max_values`. Only the manifest and the
  // definitions can exceed this default.
  static constexpr uint64_t kDefaultMaxValues = 1 << 24;

  // ReadStructs() uses `scratch_column` if it is not null, which saves an
  // allocation when many small blocks are decoded.
  explicit ByteReader(std::span<const uint8_t> bytes,
                      uint64_t max_values = kDefaultMaxValues,
                      Column* scratch_column = nullptr)
      : remaining_(bytes),
        remaining_value_count_(max_values),
        scratch_column_(scratch_column) {}

  bool ok() const { return ok_; }
  std::span<const uint8_t> remaining() const { return remaining_; }
  void Fail() {
    ok_ = false;
    remaining_ = {};
  }

  uint64_t ReadVarint();
  absl::string_view ReadString();
  void ReadColumn(Column& values) {
    values.clear();
    AppendColumn(values);
  }
  // Like ReadColumn(), but keeps the existing `values`.
  void AppendColumn(Column& values);
  void ReadRecords(RecordBatch& records);

  template <WordStruct T>
  void ReadStructs(std::vector<T>& structs) {
    constexpr size_t kWordCount = sizeof(T) / 8;
    Column local_column;
    Column& column =
        scratch_column_ == nullptr ? local_column : *scratch_column_;
    for (size_t word = 0; word < kWordCount; ++word) {
      ReadColumn(column);
      // Applies the limit to the later columns too, before `structs` grows.
      const size_t later_value_count = column.size() * (kWordCount - word - 1);
      if (later_value_count > remaining_value_count_) Fail();
      if (word == 0) structs.resize(ok_ ? column.size() : 0);
      if (column.size() != structs.size()) Fail();
      if (!ok_) return;
      T* target = structs.data();
      for (const uint64_t value : std::span(column)) {
        std::memcpy(reinterpret_cast<char*>(target) + 8 * word, &value, 8);
        ++target;
      }
    }
  }

 private:
  std::span<const uint8_t> ReadBytes(uint64_t size);

  std::span<const uint8_t> remaining_;
  uint64_t remaining_value_count_;
  Column* scratch_column_;
  bool ok_ = true;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_BYTE_CODEC_H_
