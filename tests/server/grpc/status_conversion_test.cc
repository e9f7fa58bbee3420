#include "server/grpc/status_conversion.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "storage/base/error.h"

namespace traceq::testing {
namespace {

TEST(StatusConversion, SendsDetailsExceptPath) {
  using ::testing::Pair;
  const server::WireStatus result = server::ConvertToWireStatus(AttachDetails(
      absl::NotFoundError("no such region"), {.reason = "UNKNOWN_NAME",
                                              .field = "regions",
                                              .value = "main",
                                              .path = "/private/index"}));
  EXPECT_EQ(result.status.error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(result.status.error_message(), "no such region");
  EXPECT_THAT(result.trailing_metadata,
              ::testing::ElementsAre(Pair("traceq-reason", "UNKNOWN_NAME"),
                                     Pair("traceq-field", "regions"),
                                     Pair("traceq-value-bin", "main")));
}

TEST(StatusConversion, TruncatesAtCharacterBoundary) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "€";
  const server::WireStatus result = server::ConvertToWireStatus(
      AttachDetails(absl::InvalidArgumentError(text), {.value = text}));
  EXPECT_EQ(result.status.error_message(), text.substr(0, 1998));
  ASSERT_EQ(result.trailing_metadata.size(), 1);
  EXPECT_EQ(result.trailing_metadata[0].second, text.substr(0, 255));
}

TEST(StatusConversion, AppendsDaemonFlagToMemoryError) {
  const server::WireStatus result = server::ConvertToWireStatus(
      AttachDetails(absl::ResourceExhaustedError("cannot reserve 1 MiB"),
                    {.reason = error_reasons::kMemoryLimit}));
  EXPECT_THAT(result.status.error_message(), ::testing::EndsWith("--memory"));
}

}  // namespace
}  // namespace traceq::testing
