#include "storage/base/error.h"

#include <gmock/gmock.h>

namespace traceq {
namespace {

TEST(ErrorDetails, SurviveAddedContextAndRemedy) {
  const absl::Status invalid =
      MakeInvalidValueError("bins", "must be in [1, 100000]", 0);
  const absl::Status status =
      AddRemedy(AddErrorContext("run", invalid), "retry");
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(status.message(), "run: bins must be in [1, 100000], got 0; retry");
  const ErrorDetails details = GetErrorDetails(status);
  EXPECT_EQ(details.reason, "INVALID_VALUE");
  EXPECT_EQ(details.field, "bins");
  EXPECT_EQ(details.value, "0");
  EXPECT_EQ(details.path, "");
}

TEST(ErrorDetails, LeaveOkStatusUnchanged) {
  EXPECT_EQ(AddErrorContext("run", absl::OkStatus()), absl::OkStatus());
}

}  // namespace
}  // namespace traceq
