#ifndef STORAGE_INDEX_FORMAT_DEFINITIONS_CODEC_H_
#define STORAGE_INDEX_FORMAT_DEFINITIONS_CODEC_H_

#include "storage/index/format/byte_codec.h"
#include "storage/model/definitions.h"

namespace traceq {

void EncodeDefinitions(const Definitions& definitions, ByteWriter& out);
Definitions DecodeDefinitions(ByteReader& in);

}  // namespace traceq

#endif  // STORAGE_INDEX_FORMAT_DEFINITIONS_CODEC_H_
