// Converts model records to the API's protobuf messages.

#ifndef SERVER_EXECUTION_PAGE_ENCODER_H_
#define SERVER_EXECUTION_PAGE_ENCODER_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "server/execution/table_packer.h"
#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// All or part of a page's records, encoded. PageAssembler adds the names, the
// progress and the cursor.
struct EncodedPage {
  v1::RecordPage message = {};
  size_t record_count = 0;
  Progress progress = {};
  // The definitions whose names the client needs.
  std::vector<DefinitionId> references = {};
  // Set only on a page's last message.
  std::optional<Position> next_position = {};
};

// Encodes the pages of one query result in the requested encoding. Thread-safe.
class PageEncoder {
 public:
  PageEncoder(const Index& index, const QueryResult& result,
              v1::Encoding encoding);

  // Page limits that keep a message well below the clients' 4 MiB limit.
  PageLimits limits() const;
  // Adds the header to `page`. Its kinds and types are stored as unknown
  // fields, so they are readable only after `page` is serialized and parsed.
  void AddHeader(v1::RecordPage& page) const;
  // Appends one or more messages for `page` to `out`.
  void Encode(const Page& page, std::vector<EncodedPage>& out) const;
  // Fills `name` for the definition `id`. Returns false if it has no name.
  bool LookUpName(DefinitionId id, v1::Name& name) const;

 private:
  void EncodeColumns(const RecordBatch& records, EncodedPage& page) const;
  void EncodeRows(EncodedPage columns, std::vector<EncodedPage>& out) const;

  const Index& index_;
  const QueryResult& result_;
  const v1::Encoding encoding_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_PAGE_ENCODER_H_
