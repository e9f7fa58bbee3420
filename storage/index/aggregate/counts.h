#ifndef STORAGE_INDEX_AGGREGATE_COUNTS_H_
#define STORAGE_INDEX_AGGREGATE_COUNTS_H_

#include "storage/index/format/summaries.h"
#include "storage/model/kinds.h"
#include "storage/model/record_batch.h"

namespace traceq {

// Adds the messages, collectives and samples in `records` to `counts`.
void AddCounts(const RecordBatch& records, CountTable& counts);
// Returns the event kinds that AddCounts() reads.
KindSet GetCountedKinds();

}  // namespace traceq

#endif  // STORAGE_INDEX_AGGREGATE_COUNTS_H_
