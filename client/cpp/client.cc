#include "client/cpp/client.h"

#include <google/protobuf/arena.h>

#include <utility>

#include "client/cpp/connection.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/response_stream.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "storage/base/status_macros.h"

namespace traceq::client {
namespace {

// Every record RPC's response has the one field `RecordPage page = 1`, so any
// of these classes can parse them all.
using RecordResponse = v1::ReadEventsResponse;

// Updates `options` to resume after `page`. Returns false if no records remain
// to be requested.
bool AdvanceReadOptions(const v1::RecordPage& page, v1::ReadOptions& options) {
  if (page.has_indexing()) return true;
  if (page.finished()) return false;
  if (options.limit() > 0) {
    const uint64_t record_count = page.columns().kinds().count();
    if (record_count >= options.limit()) return false;
    options.set_limit(options.limit() - record_count);
  }
  options.set_cursor(page.cursor());
  options.clear_skip();
  return true;
}

class GrpcPageSource final : public PageSource {
 public:
  // `read_options` is a field of `request`.
  GrpcPageSource(std::shared_ptr<Connection> connection,
                 std::unique_ptr<google::protobuf::Message> request,
                 v1::ReadOptions& read_options, const CallOptions& options)
      : request_(std::move(request)),
        read_options_(read_options),
        responses_(std::move(connection), *request_, options) {}

  absl::StatusOr<std::shared_ptr<const v1::RecordPage>> Read() override {
    // Uses an arena because a header has hundreds of small submessages.
    const auto arena = std::make_shared<google::protobuf::Arena>();
    RecordResponse& response =
        *RecordResponse::default_instance().New(arena.get());
    ASSIGN_OR_RETURN(const bool has_response, responses_.Read(response));
    if (!has_response) return nullptr;
    const bool has_more_records =
        AdvanceReadOptions(response.page(), read_options_);
    if (!has_more_records) responses_.MarkComplete();
    return std::shared_ptr<const v1::RecordPage>(arena, &response.page());
  }

  void Cancel() override { responses_.Cancel(); }

 private:
  const std::unique_ptr<google::protobuf::Message> request_;
  v1::ReadOptions& read_options_;
  ResponseStream responses_;
};

}  // namespace

absl::StatusOr<Client> Client::Connect(std::string address,
                                       const ConnectOptions& options) {
  ASSIGN_OR_RETURN(
      std::shared_ptr<Connection> connection,
      Connection::Create(std::move(address), options, GetSystemClock()));
  return Client(std::move(connection));
}

bool Client::is_local() const { return connection_->endpoint().is_local; }

absl::Status Client::CheckHealth(const CallOptions& options) const {
  namespace health = grpc::health::v1;
  grpc::ClientContext context;
  ASSIGN_OR_RETURN(const auto transport,
                   connection_->BeginCall(options, context));
  health::HealthCheckResponse response;
  const grpc::Status status = health::Health::NewStub(transport->channel)
                                  ->Check(&context, {}, &response);
  RETURN_IF_ERROR(connection_->EndCall(*transport, context, status));
  if (response.status() != health::HealthCheckResponse::SERVING) {
    return absl::UnavailableError("the daemon is stopping");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ListTracesResponse> Client::ListTraces(
    const v1::ListTracesRequest& request, const CallOptions& options) const {
  ResponseStream responses(connection_, request, options);
  v1::ListTracesResponse response;
  while (true) {
    ASSIGN_OR_RETURN(const bool has_response, responses.Read(response));
    if (!has_response) return response;
    responses.MarkComplete();
  }
}

absl::StatusOr<v1::TraceInfo> Client::GetTrace(
    const std::string& trace, const CallOptions& options) const {
  v1::IndexTraceRequest request;
  request.set_trace(trace);
  ResponseStream responses(connection_, request, options);
  v1::TraceInfo info;
  while (true) {
    v1::IndexTraceResponse response;
    ASSIGN_OR_RETURN(const bool has_response, responses.Read(response));
    if (!has_response) return info;
    if (response.has_indexing() && options.on_indexing) {
      options.on_indexing(response.indexing());
    }
    info.Swap(response.mutable_info());
  }
}

absl::StatusOr<RecordStream> Client::OpenStream(
    std::unique_ptr<google::protobuf::Message> request,
    v1::ReadOptions& read_options, const CallOptions& options) const {
  if (read_options.encoding() == v1::ENCODING_ROWS ||
      read_options.encoding() == v1::ENCODING_UNSPECIFIED) {
    read_options.set_encoding(GetDefaultEncoding(connection_->endpoint()));
  }
  return RecordStream::Open(
      std::make_unique<GrpcPageSource>(connection_, std::move(request),
                                       read_options, options),
      options.on_indexing);
}

}  // namespace traceq::client
