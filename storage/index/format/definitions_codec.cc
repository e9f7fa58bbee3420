#include "storage/index/format/definitions_codec.h"

#include <string>
#include <utility>
#include <vector>

namespace traceq {

void EncodeDefinitions(const Definitions& definitions, ByteWriter& out) {
  out.WriteRecords(definitions.records());
  out.WriteVarint(definitions.strings().size());
  for (const auto& [id, text] : definitions.strings()) {
    out.WriteVarint(id);
    out.WriteString(text);
  }
}

Definitions DecodeDefinitions(ByteReader& in) {
  RecordBatch records;
  in.ReadRecords(records);
  std::vector<Definitions::String> strings;
  const uint64_t string_count = in.ReadVarint();
  for (uint64_t i = 0; i < string_count && in.ok(); ++i) {
    const uint64_t id = in.ReadVarint();
    strings.push_back({id, std::string(in.ReadString())});
  }
  return {std::move(records), std::move(strings)};
}

}  // namespace traceq
