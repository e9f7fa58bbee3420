#ifndef SERVER_EXECUTION_RECORD_STREAM_H_
#define SERVER_EXECUTION_RECORD_STREAM_H_

#include <google/protobuf/message.h>

#include <memory>
#include <optional>

#include "server/execution/query_execution.h"
#include "server/execution/transport.h"

namespace traceq::server {

// Answers a call with the pages of a query, as fast as its client reads them.
class RecordStreamHandler final : public CallHandler,
                                  private QueryExecution::Observer {
 public:
  // The first field of `response_prototype` must be a RecordPage.
  RecordStreamHandler(QueryRequest request, QueryEnvironment environment,
                      const google::protobuf::Message& response_prototype,
                      Transport& transport);

  std::optional<CallResult> Resume() override;

 private:
  bool IsCancelled() const override { return transport_.IsCancelled(); }
  bool IsWritable() const override { return transport_.IsWritable(); }
  void WritePage(v1::RecordPage page) override;

  std::unique_ptr<google::protobuf::Message> WrapInResponse(
      v1::RecordPage page) const;

  const google::protobuf::Message& response_prototype_;
  Transport& transport_;
  // A page that became ready while a progress page was being written.
  std::optional<QueryExecution::ResultPage> unsent_page_;
  QueryExecution execution_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_RECORD_STREAM_H_
