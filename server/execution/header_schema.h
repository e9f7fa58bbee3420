#ifndef SERVER_EXECUTION_HEADER_SCHEMA_H_
#define SERVER_EXECUTION_HEADER_SCHEMA_H_

#include <string>

#include "storage/query/core/record_reader.h"

namespace traceq::server {

// Returns a serialized v1::Header with only the types, and the kinds that
// `result` may contain. Thread-safe.
std::string SerializeHeaderSchema(const QueryResult& result);

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_HEADER_SCHEMA_H_
