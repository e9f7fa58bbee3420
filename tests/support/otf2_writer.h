// Writes OTF2, including variants that libotf2 cannot write: big-endian files
// and decreasing timestamps. The conformance tests read its output with
// libotf2.

#ifndef TESTS_SUPPORT_OTF2_WRITER_H_
#define TESTS_SUPPORT_OTF2_WRITER_H_

#include <fstream>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/model/record_batch.h"
#include "tests/support/files.h"

namespace traceq::testing {

inline constexpr size_t kOtf2EventChunkBytes = 256 << 10;
inline constexpr size_t kOtf2DefinitionChunkBytes = 4 << 20;

void AppendFixed(uint64_t value, size_t bytes, bool big_endian,
                 std::string& out);

// Writes one chunked OTF2 file, which is incomplete until Finish().
class Otf2FileWriter {
 public:
  Otf2FileWriter(const fs::path& path, bool has_times, bool big_endian = false);

  // `row` includes the derived fields, which are not written.
  void Write(Kind kind, Ticks time, std::span<const uint64_t> row,
             std::span<const Attribute> attributes = {});
  void Write(Kind kind, Ticks time, std::initializer_list<uint64_t> row,
             std::span<const Attribute> attributes = {}) {
    Write(kind, time, std::span(row), attributes);
  }
  // Writes a length-prefixed record with an arbitrary `type`.
  void WriteRaw(uint8_t type, Ticks time, const std::string& body);
  // Writes the last chunk and closes the file. Throws on a write error.
  void Finish();

 private:
  void EncodeFixed(uint64_t value, size_t bytes, std::string& out) const;
  void EncodeValue(Type type, uint64_t value, std::string& out) const;
  // These two encode into `body_`.
  void EncodeAttributes(std::span<const Attribute> attributes);
  void EncodeFields(const KindSpec& spec, std::span<const uint64_t> row);
  void AppendLengthPrefixed(uint8_t type, const std::string& body);
  void CommitRecord(Ticks time);
  void EndChunk();

  const fs::path path_;
  std::ofstream file_;
  const bool has_times_;
  const bool big_endian_;
  std::string chunk_;
  std::string record_;
  std::string body_;
  std::optional<Ticks> time_;
  uint64_t first_record_ = 1;
  uint64_t record_count_ = 0;
};

void WriteOtf2Anchor(const fs::path& path, uint64_t location_count,
                     uint64_t definition_count, bool big_endian = false);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_OTF2_WRITER_H_
