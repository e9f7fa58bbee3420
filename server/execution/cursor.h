#ifndef SERVER_EXECUTION_CURSOR_H_
#define SERVER_EXECUTION_CURSOR_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/query/core/record_reader.h"

namespace traceq::server {

// Returns the `query_hash` that binds a cursor to its query.
uint64_t HashQuery(absl::string_view serialized_query);

// The position at which a result resumes. It needs no server-side state, so it
// remains valid across daemon restarts and index rebuilds.
struct Cursor {
  // Returns INVALID_ARGUMENT unless Encode() produced `text` with the same
  // `query_hash`.
  static absl::StatusOr<Cursor> Decode(absl::string_view text,
                                       uint64_t query_hash);
  std::string Encode(uint64_t query_hash) const;

  // Moves past `record_count` more records. The total saturates, which is
  // beyond the end of every result.
  void Skip(uint64_t record_count);

  uint64_t fingerprint = 0;  // Of the archives that the query reads.
  Position position = {};
  uint64_t delivered_count = 0;  // Records after `position` already delivered.
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_CURSOR_H_
