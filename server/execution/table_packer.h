#ifndef SERVER_EXECUTION_TABLE_PACKER_H_
#define SERVER_EXECUTION_TABLE_PACKER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "storage/model/record_batch.h"
#include "traceq/v1/records.pb.h"

namespace traceq::server {

using DefinitionId = std::pair<Type, uint64_t>;

// Packs the columns of `stored` into `packed`, and appends the definitions that
// they refer to to `references`.
void PackTable(const Table& stored, v1::Table& packed,
               std::vector<DefinitionId>& references);

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_TABLE_PACKER_H_
