#include "storage/query/mpi/folded_matrix.h"

#include <algorithm>
#include <format>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/base/error.h"
#include "storage/base/mutex.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/batched_result.h"
#include "storage/query/core/container_bytes.h"
#include "storage/query/core/row_builder.h"
#include "storage/query/mpi/traffic_counter.h"

namespace traceq {
namespace {

constexpr ResultSchema kFoldedTrafficSchema = MakeResultSchema(
    "folded_traffic",
    {columns::Rank("first_sender"), columns::Rank("last_sender"),
     columns::Rank("first_receiver"), columns::Rank("last_receiver"),
     columns::Unsigned("messages"), columns::Unsigned("bytes")});
constexpr ResultSchema kFoldedNodeTrafficSchema = MakeResultSchema(
    "folded_node_traffic",
    {columns::Reference("first_sender", Type::kSystemTreeNode),
     columns::Reference("last_sender", Type::kSystemTreeNode),
     columns::Reference("first_receiver", Type::kSystemTreeNode),
     columns::Reference("last_receiver", Type::kSystemTreeNode),
     columns::Unsigned("messages"), columns::Unsigned("bytes")});

// The blocks depend on the set of all endpoints, so the first pass finds those,
// and the second adds the traffic to the blocks.
class FoldedMatrix {
 public:
  FoldedMatrix(const Index& index, const FoldedMatrixQuery& query,
               QueryContext& context)
      : query_(query),
        context_(context),
        counter_(index, query.selection,
                 query.by_node ? Grouping::kNode : Grouping::kRank, context),
        reservation_(context.CreateReservation()) {}

  absl::Status ComputeBatch(uint64_t batch, Rows& rows) {
    constexpr size_t kCellsPerBatch = 1 << 14;
    if (!is_folded_) RETURN_IF_ERROR(Fold());
    const size_t cell_count = block_totals_.size();
    const size_t begin = std::min(
        cell_count, std::min<uint64_t>(batch, cell_count) * kCellsPerBatch);
    const size_t end = std::min(cell_count, begin + kCellsPerBatch);
    if (query_.by_node) {
      AppendRows<kFoldedNodeTrafficSchema>(begin, end, rows.records);
    } else {
      AppendRows<kFoldedTrafficSchema>(begin, end, rows.records);
    }
    rows.is_last = end == cell_count;
    return absl::OkStatus();
  }

 private:
  struct Total {
    uint64_t message_count = 0;
    uint64_t bytes = 0;
  };
  struct UnfoldedCell {
    uint64_t sender;
    uint64_t receiver;
    Total total;
  };
  struct Block {
    uint64_t first_id;
    uint64_t last_id;
  };

  absl::Status Fold() {
    RETURN_IF_ERROR(
        ForEachCell([this](const UnfoldedCell& cell) { AddEndpoints(cell); }));
    DivideIntoBlocks();
    const size_t cell_count = blocks_.size() * blocks_.size();
    RETURN_IF_ERROR(reservation_.Grow(sizeof(Total) * cell_count));
    block_totals_.resize(cell_count);
    if (is_buffer_complete_) {
      for (const UnfoldedCell& cell : buffered_cells_) AddTraffic(cell);
      DiscardBuffer();
    } else {
      RETURN_IF_ERROR(
          ForEachCell([this](const UnfoldedCell& cell) { AddTraffic(cell); }));
    }
    is_folded_ = true;
    return UpdateReservation();
  }

  // Counts the senders in parallel, and calls `on_cell` under a mutex.
  template <typename OnCell>
  absl::Status ForEachCell(OnCell on_cell) {
    Mutex mutex;
    return context_.ForEach(
        counter_.sender_count(), [&](size_t i) -> absl::Status {
          ASSIGN_OR_RETURN(const auto traffic, counter_.CountByReceiver(i));
          const uint64_t sender = counter_.GetSenderId(i);
          const MutexLock lock(mutex);
          for (const auto& [receiver, total] : traffic.totals)
            on_cell({sender, receiver, {total.count, total.bytes_sent}});
          return UpdateReservation();
        });
  }

  void AddEndpoints(const UnfoldedCell& cell) {
    block_indices_.try_emplace(cell.sender);
    block_indices_.try_emplace(cell.receiver);
    if (buffered_cells_.size() == query_.max_buffered_cells) DiscardBuffer();
    if (is_buffer_complete_) buffered_cells_.push_back(cell);
  }

  void DiscardBuffer() {
    buffered_cells_ = std::vector<UnfoldedCell>();
    is_buffer_complete_ = false;
  }

  void DivideIntoBlocks() {
    std::vector<uint64_t> ids;
    ids.reserve(block_indices_.size());
    for (const auto& [id, block_index] : block_indices_) ids.push_back(id);
    std::ranges::sort(ids);
    const size_t ids_per_block =
        (ids.size() + query_.max_side - 1) / query_.max_side;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (i % ids_per_block == 0) blocks_.push_back({ids[i], ids[i]});
      blocks_.back().last_id = ids[i];
      block_indices_[ids[i]] = blocks_.size() - 1;
    }
  }

  void AddTraffic(const UnfoldedCell& cell) {
    Total& total =
        block_totals_[block_indices_.at(cell.sender) * blocks_.size() +
                      block_indices_.at(cell.receiver)];
    total.message_count += cell.total.message_count;
    total.bytes = SaturatingAdd(total.bytes, cell.total.bytes);
  }

  absl::Status UpdateReservation() {
    return reservation_.Resize(GetContainerBytes(buffered_cells_) +
                               GetContainerBytes(block_indices_) +
                               GetContainerBytes(block_totals_));
  }

  // `begin` and `end` are indices into `block_totals_`.
  template <const ResultSchema& kSchema>
  void AppendRows(size_t begin, size_t end, RecordBatch& records) const {
    RowBuilder<kSchema> builder(records);
    for (size_t i = begin; i < end; ++i) {
      const Total& total = block_totals_[i];
      if (total.message_count == 0) continue;
      const Block& sender = blocks_[i / blocks_.size()];
      const Block& receiver = blocks_[i % blocks_.size()];
      builder.Append(Cell<"first_sender">(sender.first_id),
                     Cell<"last_sender">(sender.last_id),
                     Cell<"first_receiver">(receiver.first_id),
                     Cell<"last_receiver">(receiver.last_id),
                     Cell<"messages">(total.message_count),
                     Cell<"bytes">(total.bytes));
    }
  }

  const FoldedMatrixQuery query_;
  QueryContext& context_;
  const TrafficCounter counter_;
  MemoryReservation reservation_;
  // The cells of the first pass, which replace the second if all of them fit.
  std::vector<UnfoldedCell> buffered_cells_;
  bool is_buffer_complete_ = true;
  absl::flat_hash_map<uint64_t, size_t>
      block_indices_;  // Keyed by endpoint id.
  std::vector<Block> blocks_;
  std::vector<Total> block_totals_;  // Row-major, with a row per sender block.
  bool is_folded_ = false;
};

}  // namespace

absl::StatusOr<QueryResult> QueryFoldedMatrix(const Index& index,
                                              const FoldedMatrixQuery& query,
                                              Position start,
                                              QueryContext& context) {
  if (query.max_side == 0 || query.max_side > kMaxMatrixSide) {
    return MakeInvalidValueError(
        "max_side", std::format("must be in [1, {}]", kMaxMatrixSide),
        query.max_side);
  }
  const ResultSchema& schema =
      query.by_node ? kFoldedNodeTrafficSchema : kFoldedTrafficSchema;
  return CreateBatchedResult(
      schema, context, start,
      [matrix = std::make_unique<FoldedMatrix>(index, query, context)](
          uint64_t batch, Rows& rows) {
        return matrix->ComputeBatch(batch, rows);
      });
}

}  // namespace traceq
