#include "storage/index/format/footer.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "storage/index/format/word.h"
#include "storage/model/anomalies.h"
#include "storage/model/kinds.h"

namespace traceq {
namespace {

constexpr uint64_t kMagic = 0x0A71'6563'6172'7489;  // "\x89traceq\n"

uint64_t ComputeMetadataChecksum(const IndexMetadata& metadata) {
  return ComputeChecksum(AsBytes(std::span(&metadata, 1)));
}

uint64_t ComputeFormatHash() {
  std::string schema = absl::StrCat(kFormatVersion);
  for (size_t number = 0; number < kStoredKindCount; ++number) {
    const KindSpec& kind = kKinds[number];
    absl::StrAppend(&schema, ";", number, "=", kind.name);
    for (const Field& field : kind.fields()) {
      absl::StrAppend(&schema, ",", ToTypeTag(field.type));
    }
  }
  for (const AnomalySpec& anomaly : kAnomalies) {
    absl::StrAppend(&schema, ";", anomaly.name);
  }
  return ComputeChecksum(
      {reinterpret_cast<const uint8_t*>(schema.data()), schema.size()});
}

}  // namespace

uint64_t GetFormatHash() {
  static const uint64_t kHash = ComputeFormatHash();
  return kHash;
}

Footer Footer::Create(const IndexMetadata& metadata) {
  return {.metadata = metadata,
          .metadata_checksum = ComputeMetadataChecksum(metadata),
          .format_hash = GetFormatHash(),
          .version = kFormatVersion,
          .magic = kMagic};
}

Footer::State Footer::Verify(uint64_t fingerprint) const {
  if (magic != kMagic) return State::kCorrupt;
  if (version != kFormatVersion || format_hash != GetFormatHash() ||
      metadata.fingerprint != fingerprint) {
    return State::kOutOfDate;
  }
  if (metadata_checksum != ComputeMetadataChecksum(metadata) ||
      metadata.shard_count > Shard::kMaxCount) {
    return State::kCorrupt;
  }
  return State::kValid;
}

}  // namespace traceq
