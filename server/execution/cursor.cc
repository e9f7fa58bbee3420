#include "server/execution/cursor.h"

#include <xxhash.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "storage/base/error.h"
#include "storage/index/format/byte_codec.h"
#include "storage/index/format/footer.h"

namespace traceq::server {

uint64_t HashQuery(absl::string_view serialized_query) {
  return XXH3_64bits(serialized_query.data(), serialized_query.size());
}

// The "c" prefix prevents a leading "-", which would be parsed as a flag. The
// trailing checksum also covers `query_hash` and the index format, on which
// positions depend.
std::string Cursor::Encode(uint64_t query_hash) const {
  ByteWriter out;
  for (const uint64_t value : {fingerprint, position.phase, position.resume_key,
                               position.skip_count, delivered_count})
    out.WriteVarint(value);
  const uint64_t checksum = XXH3_64bits_withSeed(
      out.bytes().data(), out.bytes().size(), query_hash ^ GetFormatHash());
  out.WriteVarint(checksum >> 32);
  return "c" + absl::WebSafeBase64Escape(
                   {reinterpret_cast<const char*>(out.bytes().data()),
                    out.bytes().size()});
}

absl::StatusOr<Cursor> Cursor::Decode(absl::string_view text,
                                      uint64_t query_hash) {
  std::string bytes;
  if (!text.empty()) absl::WebSafeBase64Unescape(text.substr(1), &bytes);
  ByteReader in({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  const Cursor cursor = {in.ReadVarint(),
                         {in.ReadVarint(), in.ReadVarint(), in.ReadVarint()},
                         in.ReadVarint()};
  if (cursor.Encode(query_hash) == text) return cursor;
  return AttachDetails(
      absl::InvalidArgumentError(
          "the cursor is not from this query; repeat the query's window, "
          "filters and order with it, or start again without it"),
      {.reason = error_reasons::kInvalidValue,
       .field = "cursor",
       .value = std::string(text)});
}

void Cursor::Skip(uint64_t record_count) {
  delivered_count += std::min(record_count, UINT64_MAX - delivered_count);
}

}  // namespace traceq::server
