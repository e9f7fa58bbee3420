#ifndef STORAGE_QUERY_RECORDS_DEFINITIONS_H_
#define STORAGE_QUERY_RECORDS_DEFINITIONS_H_

#include <string>

#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"

namespace traceq {

struct DefinitionQuery {
  KindSet kinds = KindSet().set();
  std::string name = {};  // An exact name or a glob; empty matches all.
};

// Returns the global definitions with their derived fields, in archive order
// except that strings are last. `index` must outlive the result.
QueryResult QueryDefinitions(const Index& index, const DefinitionQuery& query,
                             Position start);

}  // namespace traceq

#endif  // STORAGE_QUERY_RECORDS_DEFINITIONS_H_
