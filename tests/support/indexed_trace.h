#ifndef TESTS_SUPPORT_INDEXED_TRACE_H_
#define TESTS_SUPPORT_INDEXED_TRACE_H_

#include <functional>
#include <memory>
#include <vector>

#include "storage/index/reader/index.h"
#include "storage/query/core/record_reader.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {

// An index built in-process. A nonzero `chunk_capacity` overrides the default
// number of records per chunk.
class IndexedTrace {
 public:
  explicit IndexedTrace(const TestTrace& trace, size_t chunk_capacity = 0);
  explicit IndexedTrace(const fs::path& archive, size_t chunk_capacity = 0);

  const Index& operator*() const { return *index_; }
  const Index* operator->() const { return index_.get(); }
  uint64_t GetAnomalyCount(Anomaly anomaly) const {
    return index_->anomalies()[anomaly].count;
  }
  // Returns all records of `stream`, ordered by location.
  std::vector<TestEvent> ReadRecords(Stream stream = Stream::kEvents) const;

 private:
  void CreateIndex(const fs::path& archive, size_t chunk_capacity);

  TempDirectory directory_;
  BlockCache cache_{16 << 20};
  std::shared_ptr<const Index> index_;
};

void AppendRecords(const RecordBatch& batch, std::vector<TestEvent>& records);
std::vector<TestEvent> ReadAll(const QueryResult& result);

// Reads a result with random page limits, and at random calls `query` again to
// resume from the last page's position. Throws if a page exceeds its record
// limit, or if progress decreases or leaves its bounds.
std::vector<TestEvent> ReadWithRandomResumes(
    const std::function<QueryResult(Position)>& query, Random& random);

// Returns a random window whose bounds are often at or near an event's time.
TimeRange GenerateRandomWindow(const std::vector<TestEvent>& events,
                               Random& random);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_INDEXED_TRACE_H_
