#ifndef STORAGE_IMPORT_OTF2_ANCHOR_H_
#define STORAGE_IMPORT_OTF2_ANCHOR_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "storage/import/importer.h"

namespace traceq::otf2 {

// An anchor file and each chunk start with kHeaderByte and a byte order mark.
inline constexpr uint8_t kHeaderByte = 0x03;
inline constexpr uint8_t kLittleEndian = 0x42;
inline constexpr uint8_t kBigEndian = 0x23;

// The contents of an anchor file, NAME.otf2.
struct Anchor {
  // Fails with the reason if the anchor is corrupt or describes an unsupported
  // archive.
  static absl::StatusOr<Anchor> Read(const RandomAccessFile& file);

  bool big_endian = false;
  uint64_t event_chunk_bytes = 0;
  uint64_t definition_chunk_bytes = 0;
  uint64_t global_definition_count = 0;
  uint64_t snapshot_count = 0;
  std::string creator;
  Properties properties;
};

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_ANCHOR_H_
