// Pages through results that must be computed as a whole before their first
// row is known. They stay in a compact form, and only one page of rows exists
// at a time: a row with text is about ten times as large as its source.

#ifndef STORAGE_QUERY_REGIONS_ROW_LIST_READER_H_
#define STORAGE_QUERY_REGIONS_ROW_LIST_READER_H_

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/query_context.h"
#include "storage/query/core/record_reader.h"
#include "storage/query/core/result_schema.h"

namespace traceq {

// Computed rows, with the notes for the user about them. A list holds the
// reservation of its memory.
template <typename List>
concept RowList = requires(const List& list, RecordBatch& records) {
  { list.size() } -> std::same_as<size_t>;
  list.AppendRow(size_t{0}, records);
  { list.notes() } -> std::convertible_to<std::vector<std::string>>;
};

// A result is the concatenation of `list_count` lists. The lists of a batch are
// computed in parallel, and freed before the next batch.
struct RowListLayout {
  size_t list_count = 1;
  size_t lists_per_batch = 1;
};

// Must be thread-safe if a batch has several lists.
template <RowList List>
using ComputeRowList =
    std::move_only_function<absl::StatusOr<List>(size_t list_index) const>;

// In its positions, `resume_key` is the index of a batch, and `skip_count` the
// number of that batch's rows already delivered.
template <RowList List>
class RowListReader final : public RecordReader {
 public:
  RowListReader(const ResultSchema& schema, QueryContext& context,
                Position start, RowListLayout layout,
                ComputeRowList<List> compute)
      : schema_(schema),
        context_(context),
        position_(start),
        layout_(layout),
        compute_(std::move(compute)) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    if (is_batch_computed_ && list_index_ == lists_.size()) {
      if (GetFirstList() + lists_.size() == layout_.list_count) return false;
      position_ = {.resume_key = position_.resume_key + 1};
      is_batch_computed_ = false;
    }
    if (!is_batch_computed_) {
      RETURN_IF_ERROR(ComputeLists());
      is_batch_computed_ = true;
      page.notes.append_range(GetFirstNotes());
      list_index_ = 0;
      row_index_ = 0;
      SkipRows(position_.skip_count);
    }
    page.records.Truncate(0);
    while (list_index_ < lists_.size() && TryAppendRow(limits, page.records)) {
      ++position_.skip_count;
      SkipRows(1);
    }
    page.next = position_;
    page.progress = context_.progress();
    return true;
  }

 private:
  // Returns the index of the current batch's first list. The inner bound keeps
  // a client's `resume_key` from overflowing the product.
  size_t GetFirstList() const {
    const size_t batch_index =
        std::min<size_t>(position_.resume_key, layout_.list_count);
    return std::min(batch_index * layout_.lists_per_batch, layout_.list_count);
  }

  absl::Status ComputeLists() {
    const size_t first_list = GetFirstList();
    lists_.clear();
    lists_.resize(
        std::min(layout_.lists_per_batch, layout_.list_count - first_list));
    const auto compute_list = [&](size_t i) -> absl::Status {
      ASSIGN_OR_RETURN(List list, compute_(first_list + i));
      lists_[i].emplace(std::move(list));
      return absl::OkStatus();
    };
    if (lists_.size() == 1) return compute_list(0);
    return context_.ForEach(lists_.size(), compute_list);
  }

  // The lists of one query have the same notes or none.
  std::vector<std::string> GetFirstNotes() const {
    for (const std::optional<List>& list : lists_) {
      if (!list->notes().empty()) return list->notes();
    }
    return {};
  }

  // Advances by `row_count` rows, and past any empty lists.
  void SkipRows(uint64_t row_count) {
    row_index_ += row_count;
    while (list_index_ < lists_.size() &&
           row_index_ >= lists_[list_index_]->size()) {
      row_index_ -= lists_[list_index_]->size();
      ++list_index_;
    }
  }

  // Appends the current row unless `records` would exceed `limits`. An empty
  // `records` always accepts it.
  bool TryAppendRow(PageLimits limits, RecordBatch& records) const {
    const size_t old_size = records.size();
    lists_[list_index_]->AppendRow(row_index_, records);
    limits.max_values -=
        std::min(limits.max_values, records.list_value_count());
    if (records.size() <= limits.GetRecordCapacity(schema_)) return true;
    records.Truncate(old_size);
    return false;
  }

  const ResultSchema& schema_;
  QueryContext& context_;
  Position position_;
  const RowListLayout layout_;
  const ComputeRowList<List> compute_;
  bool is_batch_computed_ = false;
  std::vector<std::optional<List>> lists_;  // Those of the current batch.
  // The next row to deliver.
  size_t list_index_ = 0;
  uint64_t row_index_ = 0;
};

// Returns a result that calls `compute` lazily for each list of rows of
// `schema`. `context` must outlive the result.
template <RowList List>
QueryResult CreateRowListResult(const ResultSchema& schema,
                                QueryContext& context, Position start,
                                RowListLayout layout,
                                ComputeRowList<List> compute) {
  QueryResult result = QueryResult::Create(schema, context.progress());
  result.parts.push_back(std::make_unique<RowListReader<List>>(
      schema, context, start, layout, std::move(compute)));
  return result;
}

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_ROW_LIST_READER_H_
