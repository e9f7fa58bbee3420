#include "server/runtime/remedies.h"

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "storage/base/error.h"

namespace traceq::server {
namespace {

absl::Status AddRemedyForDetails(const ErrorDetails& details) {
  return AddDaemonRemedy(
      AttachDetails(absl::FailedPreconditionError("cause"), details));
}

TEST(AddDaemonRemedy, NamesFlagForEachReason) {
  EXPECT_EQ(AddRemedyForDetails({.reason = error_reasons::kIndexUnwritable})
                .message(),
            "cause; choose another directory with --index-dir");
  EXPECT_EQ(AddRemedyForDetails(
                {.reason = error_reasons::kShardsMissing, .value = "8"})
                .message(),
            "cause; index each with --shard I/8");
  EXPECT_EQ(
      AddRemedyForDetails({.reason = error_reasons::kMemoryLimit}).message(),
      "cause; raise traceqd's --memory");
}

TEST(AddDaemonRemedy, KeepsCodeAndDetails) {
  const absl::Status status = AddRemedyForDetails(
      {.reason = error_reasons::kIndexUnwritable, .path = "/cache"});
  EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kIndexUnwritable);
  EXPECT_EQ(GetErrorDetails(status).path, "/cache");
}

TEST(AddDaemonRemedy, LeavesOtherStatusesUnchanged) {
  EXPECT_EQ(
      AddRemedyForDetails({.reason = error_reasons::kInvalidValue}).message(),
      "cause");
  EXPECT_TRUE(AddDaemonRemedy(absl::OkStatus()).ok());
}

}  // namespace
}  // namespace traceq::server
