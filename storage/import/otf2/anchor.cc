#include "storage/import/otf2/anchor.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/import/otf2/field_reader.h"

namespace traceq::otf2 {
namespace {

constexpr size_t kMaxAnchorBytes = 256 << 10;  // The OTF2 writer's limit.
constexpr uint64_t kMinChunkBytes = 256 << 10;
constexpr uint64_t kMaxChunkBytes = 16 << 20;
constexpr int kMaxTraceFormat = 2;
constexpr int kPosixSubstrate = 1;
constexpr int kSionSubstrate = 2;
constexpr int kNoCompression = 1;

// The anchor's fields that determine whether traceq can read the archive.
struct FormatFields {
  std::string FormatVersion() const {
    return absl::StrCat(major, ".", minor, ".", patch);
  }

  int anchor_format = 0;
  int trace_format = 0;
  int major = 0;
  int minor = 0;
  int patch = 0;
  int substrate = 0;
  int compression = 0;
};

// Returns false unless the header and the magic string of an anchor follow.
bool ReadMagic(FieldReader& reader) {
  const uint8_t header_byte = reader.ReadByte();
  const uint8_t byte_order = reader.ReadByte();
  return header_byte == kHeaderByte &&
         (byte_order == kLittleEndian || byte_order == kBigEndian) &&
         reader.ReadText() == "OTF2";
}

FormatFields ReadFixedFields(FieldReader& reader, Anchor& anchor) {
  FormatFields format;
  format.anchor_format = reader.ReadByte();
  format.trace_format = reader.ReadByte();
  format.major = reader.ReadByte();
  format.minor = reader.ReadByte();
  format.patch = reader.ReadByte();
  anchor.event_chunk_bytes = reader.ReadFixed(8);
  anchor.definition_chunk_bytes = reader.ReadFixed(8);
  format.substrate = reader.ReadByte();
  format.compression = reader.ReadByte();
  // Skips the location count; the definitions list the locations.
  reader.ReadFixed(8);
  anchor.global_definition_count = reader.ReadFixed(8);
  return format;
}

void ReadProperties(FieldReader& reader, const FormatFields& format,
                    Anchor& anchor) {
  Properties& properties = anchor.properties;
  properties = {{"version", format.FormatVersion()},
                {"byte_order", anchor.big_endian ? "big" : "little"}};
  properties.emplace_back("machine", reader.ReadText());
  anchor.creator = std::string(reader.ReadText());
  properties.emplace_back("creator", anchor.creator);
  properties.emplace_back("description", reader.ReadText());
  if (format.anchor_format >= 2) {
    const uint64_t property_count = reader.ReadFixed(4);
    for (uint64_t i = 0; i < property_count && reader.ok(); ++i) {
      const absl::string_view name = reader.ReadText();
      properties.emplace_back(name, reader.ReadText());
    }
    properties.emplace_back("trace_id",
                            absl::StrCat(absl::Hex(reader.ReadFixed(8))));
  }
  if (format.anchor_format >= 3) {
    anchor.snapshot_count = reader.ReadFixed(4);
    properties.emplace_back("snapshots", absl::StrCat(anchor.snapshot_count));
    properties.emplace_back("thumbnails", absl::StrCat(reader.ReadFixed(4)));
  }
}

absl::Status CheckChunkSize(uint64_t chunk_bytes) {
  if (chunk_bytes >= kMinChunkBytes && chunk_bytes <= kMaxChunkBytes) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the anchor is corrupt: the chunk size must be in [",
                   kMinChunkBytes, ", ", kMaxChunkBytes, "], got ", chunk_bytes,
                   "; restore the file from a copy"));
}

absl::Status CheckSupported(const FormatFields& format) {
  if (format.trace_format > kMaxTraceFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat("OTF2 ", format.FormatVersion(), " wrote trace format ",
                     format.trace_format, ", but traceq supports at most ",
                     kMaxTraceFormat, "; use a newer traceq"));
  }
  if (std::pair(format.major, format.minor) < std::pair(1, 2)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "written by OTF2 ", format.FormatVersion(),
        ", but traceq requires 1.2 or later; rewrite it with a newer OTF2"));
  }
  if (format.substrate != kPosixSubstrate) {
    const std::string name = format.substrate == kSionSubstrate
                                 ? "SION"
                                 : absl::StrCat(format.substrate);
    return absl::FailedPreconditionError(
        absl::StrCat("substrate ", name,
                     " is not supported; record with the POSIX substrate (in "
                     "Score-P, SCOREP_TRACING_USE_SION=false)"));
  }
  if (format.compression != kNoCompression) {
    return absl::FailedPreconditionError(
        "compressed OTF2 files are not supported; record without compression");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Anchor> Anchor::Read(const RandomAccessFile& file) {
  ASSIGN_OR_RETURN(std::string bytes, file.ReadPrefix(kMaxAnchorBytes));
  const size_t size = bytes.size();
  bytes.resize(size + kPaddingBytes);
  const auto* begin = reinterpret_cast<const uint8_t*>(bytes.data());
  Anchor anchor;
  anchor.big_endian = begin[1] == kBigEndian;
  FieldReader reader(begin, begin + size, anchor.big_endian);
  if (!ReadMagic(reader)) {
    return absl::FailedPreconditionError(
        "not an OTF2 anchor: the magic bytes do not match; restore the file "
        "from a copy");
  }
  const FormatFields format = ReadFixedFields(reader, anchor);
  ReadProperties(reader, format, anchor);
  if (!reader.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the anchor is truncated or corrupt: its fields exceed its ", size,
        " bytes; restore the file from a copy"));
  }
  RETURN_IF_ERROR(CheckChunkSize(anchor.event_chunk_bytes));
  RETURN_IF_ERROR(CheckChunkSize(anchor.definition_chunk_bytes));
  RETURN_IF_ERROR(CheckSupported(format));
  return anchor;
}

}  // namespace traceq::otf2
