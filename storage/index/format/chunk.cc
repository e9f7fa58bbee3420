#include "storage/index/format/chunk.h"

#include <span>

namespace traceq {
namespace {

// Calls `visit` with each vector of structs in `chunk`, in stored order.
void ForEachStructVector(auto& chunk, auto visit) {
  visit(chunk.frames);
  std::apply([&](auto&... snapshots) { (visit(snapshots), ...); },
             chunk.snapshots);
}

}  // namespace

void Chunk::EncodeTo(ByteWriter& out) const {
  ForEachStructVector(*this, [&](const auto& structs) {
    out.WriteStructs(std::span(structs));
  });
  out.WriteRecords(records);
}

void Chunk::DecodeFrom(ByteReader& in) {
  ForEachStructVector(*this, [&](auto& structs) { in.ReadStructs(structs); });
  in.ReadRecords(records);
}

size_t Chunk::GetMemoryBytes() const {
  size_t bytes = records.GetMemoryBytes();
  ForEachStructVector(*this, [&](const auto& structs) {
    bytes += std::span(structs).size_bytes();
  });
  return bytes;
}

}  // namespace traceq
