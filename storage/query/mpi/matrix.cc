#include "storage/query/mpi/matrix.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/bins.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/mpi/traffic_counter.h"

namespace traceq {
namespace {

constexpr ResultSchema kTrafficSchema = MakeResultSchema(
    "traffic", {columns::Rank("sender"), columns::Rank("receiver"),
                columns::Unsigned("messages"), columns::Unsigned("bytes")});
constexpr ResultSchema kNodeTrafficSchema = MakeResultSchema(
    "node_traffic",
    {columns::Reference("sender", Type::kSystemTreeNode),
     columns::Reference("receiver", Type::kSystemTreeNode),
     columns::Unsigned("messages"), columns::Unsigned("bytes")});
constexpr ResultSchema kMessageSizesSchema = MakeResultSchema(
    "message_sizes",
    {columns::Unsigned("least_bytes"), columns::Unsigned("most_bytes"),
     columns::Unsigned("messages"), columns::Unsigned("bytes")});
constexpr ResultSchema kCollectiveTrafficSchema = MakeResultSchema(
    "collective_traffic",
    {columns::Rank("rank"), columns::Text("operation"),
     columns::Unsigned("calls"), columns::Unsigned("bytes_sent"),
     columns::Unsigned("bytes_received")});

template <const ResultSchema& kSchema>
absl::Status AppendReceiverRows(const TrafficCounter& counter,
                                size_t sender_index, RecordBatch& records) {
  ASSIGN_OR_RETURN(const auto traffic, counter.CountByReceiver(sender_index));
  const uint64_t sender = counter.GetSenderId(sender_index);
  RowBuilder<kSchema> builder(records);
  for (const auto& [receiver, total] : traffic.totals) {
    builder.Append(Cell<"sender">(sender), Cell<"receiver">(receiver),
                   Cell<"messages">(total.count),
                   Cell<"bytes">(total.bytes_sent));
  }
  return absl::OkStatus();
}

absl::Status AppendSizeRows(const TrafficCounter& counter, size_t sender_index,
                            RecordBatch& records) {
  ASSIGN_OR_RETURN(const auto traffic, counter.CountBySize(sender_index));
  RowBuilder<kMessageSizesSchema> builder(records);
  for (const auto& [bit_width, total] : traffic.totals) {
    const auto [min_bytes, max_bytes] = GetBitWidthRange(bit_width);
    builder.Append(Cell<"least_bytes">(min_bytes),
                   Cell<"most_bytes">(max_bytes), Cell<"messages">(total.count),
                   Cell<"bytes">(total.bytes_sent));
  }
  return absl::OkStatus();
}

void AppendCollectiveRow(uint64_t rank, const std::string& operation,
                         const CountAggregate& total, RecordBatch& records) {
  RowBuilder<kCollectiveTrafficSchema>(records).Append(
      Cell<"rank">(rank), Cell<"operation">(operation),
      Cell<"calls">(total.count), Cell<"bytes_sent">(total.bytes_sent),
      Cell<"bytes_received">(total.bytes_received));
}

absl::Status AppendCollectiveRows(const TrafficCounter& counter,
                                  size_t sender_index, RecordBatch& records) {
  ASSIGN_OR_RETURN(const auto traffic, counter.CountByOperation(sender_index));
  for (const auto& [operation, total] : traffic.totals) {
    AppendCollectiveRow(counter.GetSenderId(sender_index), operation, total,
                        records);
  }
  return absl::OkStatus();
}

absl::Status AppendCollectiveTotals(const TrafficCounter& counter,
                                    QueryContext& context,
                                    RecordBatch& records) {
  struct OperationTotal {
    size_t first_sender_index = ~size_t{0};
    CountAggregate total = {};
  };
  Mutex mutex;
  absl::flat_hash_map<std::string, OperationTotal> totals;
  MemoryReservation reservation = context.CreateReservation();
  const auto add_sender = [&](size_t sender_index) -> absl::Status {
    ASSIGN_OR_RETURN(const auto traffic,
                     counter.CountByOperation(sender_index));
    const MutexLock lock(mutex);
    for (const auto& [operation, total] : traffic.totals) {
      OperationTotal& sum = totals[operation];
      sum.first_sender_index = std::min(sum.first_sender_index, sender_index);
      sum.total += total;
    }
    return reservation.Resize(GetContainerBytes(totals));
  };
  RETURN_IF_ERROR(context.ForEach(counter.sender_count(), add_sender));

  std::vector<std::pair<size_t, std::string>> order;
  order.reserve(totals.size());
  for (const auto& [operation, sum] : totals)
    order.emplace_back(sum.first_sender_index, operation);
  std::ranges::sort(order);
  for (const auto& [sender_index, operation] : order) {
    AppendCollectiveRow(kUndefined, operation, totals.at(operation).total,
                        records);
  }
  return absl::OkStatus();
}

}  // namespace

QueryResult QueryMatrix(const Index& index, const Selection& selection,
                        MatrixView view, Position start,
                        QueryContext& context) {
  // Returns the rows of each sender in turn.
  const auto create_result = [&](const ResultSchema& schema, Grouping grouping,
                                 auto* append_rows) {
    constexpr size_t kSendersPerBatch = 32;
    TrafficCounter counter(index, selection, grouping, context);
    return CreateBatchedResult(
        schema, context, start,
        [&context, append_rows, counter = std::move(counter)](uint64_t batch,
                                                              Rows& rows) {
          return ComputeInParts(counter.sender_count(), kSendersPerBatch, batch,
                                context, rows, [&](size_t i, Rows& part_rows) {
                                  return append_rows(counter, i,
                                                     part_rows.records);
                                });
        });
  };
  switch (view) {
    case MatrixView::kRanks:
      return create_result(kTrafficSchema, Grouping::kRank,
                           &AppendReceiverRows<kTrafficSchema>);
    case MatrixView::kNodes:
      return create_result(kNodeTrafficSchema, Grouping::kNode,
                           &AppendReceiverRows<kNodeTrafficSchema>);
    case MatrixView::kSizes:
      return create_result(kMessageSizesSchema, Grouping::kAll,
                           &AppendSizeRows);
    case MatrixView::kCollectives:
      return create_result(kCollectiveTrafficSchema, Grouping::kRank,
                           &AppendCollectiveRows);
    case MatrixView::kCollectiveTotals:
      return CreateBatchedResult(
          kCollectiveTrafficSchema, context, start,
          [&context, counter = TrafficCounter(index, selection, Grouping::kRank,
                                              context)](uint64_t /*batch*/,
                                                        Rows& rows) {
            return AppendCollectiveTotals(counter, context, rows.records);
          });
  }
  std::unreachable();
}

}  // namespace traceq
