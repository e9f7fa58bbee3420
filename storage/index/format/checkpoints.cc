#include "storage/index/format/checkpoints.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/base/status_macros.h"
#include "storage/index/format/block_writer.h"

namespace traceq {
namespace {

// Slot 0, the time outside any frame, is not stored.
enum CheckpointColumn {
  kPreviousTimeColumn,
  kGapColumn,
  kInnermostSlotColumn,
  kFirstSlotColumn
};

// Returns the number of values in a full page. The fixed cost of a column
// dominates when it is short, so the capacity grows with `column_count`. The
// growth is limited, because a writer buffers one page for each level.
size_t GetPageCapacity(size_t default_capacity, size_t column_count) {
  return std::max(
      std::clamp(96 * column_count, default_capacity, 4 * default_capacity),
      16 * column_count);
}

}  // namespace

void CheckpointWriter::Add(Ticks previous_time, Ticks next_time,
                           RegionSlot innermost_slot,
                           const RegionTable& regions) {
  const size_t level_index =
      std::countr_zero(FindMostAlignedTick(previous_time, next_time));
  if (level_index >= levels_.size()) levels_.resize(level_index + 1);
  Level& level = levels_[level_index];
  const std::span<const FrameAggregate> aggregates =
      regions.aggregates().subspan(1);
  const size_t column_count = kFirstSlotColumn + aggregates.size();
  if (column_count != level.column_count ||
      level.rows.size() >= GetPageCapacity(values_per_page_, column_count)) {
    WritePage(level_index);
  }
  level.column_count = column_count;
  uint64_t* row = GrowBuffer(level.rows, column_count);
  row[kPreviousTimeColumn] = previous_time;
  row[kGapColumn] = next_time - previous_time;
  row[kInnermostSlotColumn] = std::to_underlying(innermost_slot);
  for (size_t i = 0; i < aggregates.size(); ++i) {
    row[kFirstSlotColumn + i] = aggregates[i].exclusive_ticks;
  }
  values_written_ += column_count;
}

void CheckpointWriter::WritePage(size_t level_index) {
  Level& level = levels_[level_index];
  if (level.rows.empty()) return;
  const BlockHandle block = file_.WriteUncompressed([&](ByteWriter& out) {
    out.WriteVarint(level.column_count);
    for (size_t i = 0; i < level.column_count; ++i) {
      out.WriteMatrixColumn(level.rows, level.column_count, i);
    }
  });
  const std::span<const uint64_t> last_row =
      std::span(level.rows).last(level.column_count);
  const TimeRange times = {
      level.rows[kPreviousTimeColumn] + 1,
      last_row[kPreviousTimeColumn] + last_row[kGapColumn]};
  level.pages.push_back({block, level_index, times});
  level.rows.clear();
}

std::vector<CheckpointPage> CheckpointWriter::Finish() {
  std::vector<CheckpointPage> pages;
  for (size_t level_index = 0; level_index < levels_.size(); ++level_index) {
    WritePage(level_index);
    pages.append_range(levels_[level_index].pages);
  }
  return pages;
}

CheckpointReader::CheckpointReader(const BlockReader& file,
                                   std::span<const CheckpointPage> pages)
    : file_(file) {
  while (!pages.empty()) {
    const uint64_t level_index = pages.front().level;
    const auto level_end = std::ranges::upper_bound(pages, level_index, {},
                                                    &CheckpointPage::level);
    levels_[level_index % levels_.size()].pages = {pages.begin(), level_end};
    pages = {level_end, pages.end()};
  }
}

absl::StatusOr<bool> CheckpointReader::Read(
    Ticks time, std::vector<Ticks>& exclusive_ticks) {
  for (Level& level : std::span(levels_).subspan(std::countr_zero(time))) {
    if (!level.SeekToPage(time)) continue;
    if (!level.is_page_decoded) {
      RETURN_IF_ERROR(file_.ReadUncompressed(
          level.pages.front().block,
          [&](ByteReader& in) { level.DecodePage(in); }));
      level.is_page_decoded = true;
    }
    if (level.ReadFromPage(time, exclusive_ticks)) return true;
  }
  return false;
}

bool CheckpointReader::Level::SeekToPage(Ticks time) {
  while (!pages.empty() && pages.front().times.last < time) {
    pages = pages.subspan(1);
    is_page_decoded = false;
  }
  return !pages.empty() && pages.front().times.first <= time;
}

void CheckpointReader::Level::DecodePage(ByteReader& in) {
  column_count = in.ReadVarint();
  in.ReadColumn(columns);
  row_count = columns.size();
  row_index = 0;
  if (column_count < kFirstSlotColumn || row_count == 0) in.Fail();
  for (size_t i = 1; i < column_count && in.ok(); ++i) {
    in.AppendColumn(columns);
    if (columns.size() != (i + 1) * row_count) in.Fail();
  }
}

bool CheckpointReader::Level::ReadFromPage(
    Ticks time, std::vector<Ticks>& exclusive_ticks) {
  const uint64_t* previous_times = &columns[kPreviousTimeColumn * row_count];
  while (row_index + 1 < row_count && previous_times[row_index + 1] < time) {
    ++row_index;
  }
  // Captures copies, which the stores to `exclusive_ticks` cannot alias.
  const auto get_value = [row = &columns[row_index], stride = row_count](
                             size_t column) { return row[column * stride]; };
  const Ticks elapsed = time - get_value(kPreviousTimeColumn);
  if (elapsed > get_value(kGapColumn)) return false;
  const size_t slot_count = column_count - kFirstSlotColumn + 1;
  exclusive_ticks.resize(slot_count);
  for (size_t slot = 1; slot < slot_count; ++slot) {
    exclusive_ticks[slot] = get_value(kFirstSlotColumn + slot - 1);
  }
  // The modulo keeps an invalid slot in bounds.
  exclusive_ticks[get_value(kInnermostSlotColumn) % slot_count] += elapsed;
  return true;
}

}  // namespace traceq
