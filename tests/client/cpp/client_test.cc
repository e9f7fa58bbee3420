#include "client/cpp/client.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "absl/strings/str_cat.h"
#include "client/cpp/method_path.h"
#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "tests/support/daemon.h"

namespace traceq::testing {
namespace {

static_assert(client::RecordRequest<v1::ReadEventsRequest>);
static_assert(!client::RecordRequest<v1::GetTraceRequest>);

const google::protobuf::ServiceDescriptor& GetTraceService() {
  return *v1::ReadEventsRequest::descriptor()->file()->FindServiceByName(
      "TraceService");
}

TEST(Client, DerivesPathOfEveryMethodFromItsRequest) {
  const auto& service = GetTraceService();
  for (int i = 0; i < service.method_count(); ++i) {
    const auto& method = *service.method(i);
    const google::protobuf::Message& request =
        *google::protobuf::MessageFactory::generated_factory()->GetPrototype(
            method.input_type());
    EXPECT_EQ(client::GetMethodPath(request),
              absl::StrCat("/", service.full_name(), "/", method.name()));
  }
}

// Client::Read() parses all of these responses with one class.
TEST(Client, EveryRecordResponseHasOnlyAPage) {
  const auto& service = GetTraceService();
  int record_method_count = 0;
  for (int i = 0; i < service.method_count(); ++i) {
    const auto& method = *service.method(i);
    if (method.input_type()->FindFieldByName("options") == nullptr) continue;
    SCOPED_TRACE(method.name());
    ++record_method_count;
    EXPECT_TRUE(method.server_streaming());
    ASSERT_EQ(method.output_type()->field_count(), 1);
    const auto& field = *method.output_type()->field(0);
    EXPECT_EQ(field.number(), v1::ReadEventsResponse::kPageFieldNumber);
    EXPECT_EQ(field.message_type(), v1::RecordPage::descriptor());
    EXPECT_FALSE(field.is_repeated());
  }
  EXPECT_GT(record_method_count, 0);
}

TEST(Client, AttachesErrorDetailsFromDaemon) {
  const Daemon daemon(GetSourceDirectory() / "docs/sample");
  auto request = MakeRequest<v1::FindVisitsRequest>("melt");
  request.add_regions("r\u00e9gion");
  const absl::Status status = daemon.client().Read(request).status();
  EXPECT_TRUE(absl::IsNotFound(status)) << status;
  const ErrorDetails details = GetErrorDetails(status);
  EXPECT_EQ(details.reason, error_reasons::kUnknownName);
  EXPECT_EQ(details.field, "regions");
  EXPECT_EQ(details.value, "r\u00e9gion");
}

}  // namespace
}  // namespace traceq::testing
