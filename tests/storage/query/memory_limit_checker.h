// Checks that a query respects its memory budget.

#ifndef TESTS_STORAGE_QUERY_MEMORY_LIMIT_CHECKER_H_
#define TESTS_STORAGE_QUERY_MEMORY_LIMIT_CHECKER_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/query_context.h"

namespace traceq::testing {

class MemoryLimitChecker {
 public:
  using Query = absl::FunctionRef<absl::StatusOr<QueryResult>(QueryContext&)>;

  // Expects `query` to fail with RESOURCE_EXHAUSTED under a budget of
  // `insufficient_bytes`, to succeed under `sufficient_bytes`, and to release
  // its reservations in both cases.
  static void Check(Query query, uint64_t insufficient_bytes,
                    uint64_t sufficient_bytes) {
    EXPECT_EQ(RunWithLimit(query, insufficient_bytes).code(),
              absl::StatusCode::kResourceExhausted);
    EXPECT_EQ(RunWithLimit(query, sufficient_bytes), absl::OkStatus());
  }

 private:
  struct Budget final : MemoryBudget {
    explicit Budget(uint64_t max_bytes) : max_bytes(max_bytes) {}

    absl::Status GrowTo(uint64_t total_bytes) override {
      if (total_bytes > max_bytes)
        return absl::ResourceExhaustedError("the budget is exceeded");
      granted_bytes = total_bytes;
      return absl::OkStatus();
    }
    void ShrinkTo(uint64_t total_bytes) override {
      granted_bytes = total_bytes;
    }

    const uint64_t max_bytes;
    uint64_t granted_bytes = 0;
  };

  static absl::Status ReadToEnd(Query query, QueryContext& context) {
    ASSIGN_OR_RETURN(const QueryResult result, query(context));
    Page page;
    for (const auto& part : result.parts) {
      bool has_page = true;
      while (has_page) {
        ASSIGN_OR_RETURN(has_page, part->Next({}, page));
      }
    }
    return absl::OkStatus();
  }

  static absl::Status RunWithLimit(Query query, uint64_t max_bytes) {
    Budget budget(max_bytes);
    absl::Status status;
    {
      QueryContext context(nullptr, &budget);
      status = ReadToEnd(query, context);
      // This fails if the query still holds even one byte.
      EXPECT_EQ(context.CreateReservation().Resize(max_bytes),
                absl::OkStatus());
    }
    EXPECT_EQ(budget.granted_bytes, 0);
    return status;
  }
};

}  // namespace traceq::testing

#endif  // TESTS_STORAGE_QUERY_MEMORY_LIMIT_CHECKER_H_
