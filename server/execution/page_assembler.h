#ifndef SERVER_EXECUTION_PAGE_ASSEMBLER_H_
#define SERVER_EXECUTION_PAGE_ASSEMBLER_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "server/execution/cursor.h"
#include "server/execution/page_encoder.h"
#include "storage/query/core/record_reader.h"
#include "traceq/v1/records.pb.h"

namespace traceq::server {

// Assembles the next message of a result from its header, names, encoded
// records, notes, progress and cursor. It outlives restarts of the query, so
// the header and each name are sent once.
class PageAssembler {
 public:
  // `query_hash` binds the cursors to the query; see Cursor::Encode().
  PageAssembler(uint64_t query_hash, Cursor start)
      : query_hash_(query_hash), cursor_(start) {}

  // The position after the records that have been appended.
  const Cursor& cursor() const { return cursor_; }
  bool has_header() const { return has_header_; }

  // Adds the header, the notes and the progress bounds of `result`, and binds
  // the cursors to `fingerprint`. `is_complete` is false if a trace lost data.
  void AddHeader(const PageEncoder& encoder, const QueryResult& result,
                 uint64_t fingerprint, bool is_complete);

  // Moves the contents of `page` into the message. Returns false if the message
  // is full; call TakePage(), and then Append() with the same `page`.
  bool Append(EncodedPage& page, const PageEncoder& encoder);

  void UpdateProgress(const Progress& progress);

  // Marks the message as the end of the result.
  void MarkFinished();

  // Returns the message and starts the next one.
  v1::RecordPage TakePage();

 private:
  bool AppendNames(const EncodedPage& page, const PageEncoder& encoder);

  const uint64_t query_hash_;
  Cursor cursor_;
  bool has_header_ = false;
  Progress progress_;
  absl::flat_hash_set<DefinitionId> seen_name_ids_;

  v1::RecordPage message_;
  bool has_records_ = false;
  size_t name_bytes_ = 0;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_PAGE_ASSEMBLER_H_
