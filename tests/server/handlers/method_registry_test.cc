#include "server/handlers/method_registry.h"

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace traceq::testing {
namespace {

TEST(MethodRegistry, HasEachRpcOfServiceOnce) {
  const google::protobuf::ServiceDescriptor& service =
      *server::FindMethodDescriptor("ReadEvents")->service();
  std::vector<std::string> expected_names;
  expected_names.reserve(service.method_count());
  for (int i = 0; i < service.method_count(); ++i)
    expected_names.emplace_back(service.method(i)->name());
  std::vector<std::string> names;
  for (const server::Method& method : server::GetMethods())
    names.push_back(method.name);
  EXPECT_THAT(names, ::testing::UnorderedElementsAreArray(expected_names));
}

TEST(MethodRegistry, MethodsHaveTheTypesOfTheirRpcs) {
  for (const server::Method& method : server::GetMethods()) {
    SCOPED_TRACE(method.name);
    const auto* rpc = server::FindMethodDescriptor(method.name);
    ASSERT_NE(rpc, nullptr);
    const google::protobuf::Descriptor& request = *rpc->input_type();
    const google::protobuf::Descriptor& response = *rpc->output_type();
    EXPECT_EQ(method.request_prototype->GetDescriptor(), &request);
    EXPECT_FALSE(rpc->client_streaming());

    const bool streams_records =
        response.field(0)->message_type() == v1::RecordPage::descriptor();
    EXPECT_EQ(method.plan != nullptr, streams_records);
    if (!streams_records) continue;
    EXPECT_TRUE(rpc->server_streaming());
    EXPECT_EQ(response.field_count(), 1);
    const auto* trace = request.FindFieldByName("trace");
    const auto* options = request.FindFieldByName("options");
    ASSERT_TRUE(trace != nullptr && options != nullptr);
    EXPECT_EQ(trace->type(), google::protobuf::FieldDescriptor::TYPE_STRING);
    EXPECT_EQ(options->message_type(), v1::ReadOptions::descriptor());
  }
}

}  // namespace
}  // namespace traceq::testing
