#include "storage/index/format/series_page.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "storage/base/status_macros.h"
#include "storage/index/format/block_writer.h"

namespace traceq {
namespace {

constexpr size_t kFanOut = 8;

// Returns the runs of the leaves, whose blocks are adjacent in the file.
std::vector<SampleRun> WriteLeaves(BlockWriter& file, Type type,
                                   std::span<const Sample> samples) {
  std::vector<SampleRun> leaves;
  const BlockHandle level_block = file.WriteUncompressed([&](ByteWriter& out) {
    for (const std::span<const Sample> leaf_samples :
         std::views::chunk(samples, SampleRun::kMaxLeafSamples)) {
      const size_t offset = out.bytes().size();
      out.WriteStructs(leaf_samples);
      leaves.push_back(
          {MakeBlockHandle(offset, std::span(out.bytes()).subspan(offset)),
           SampleStats::FromSamples(type, leaf_samples)});
    }
  });
  for (SampleRun& leaf : leaves) leaf.block.offset += level_block.offset;
  return leaves;
}

// Writes `runs`, which form one level of the tree, and returns their parents.
std::vector<SampleRun> WriteLevel(BlockWriter& file, Type type,
                                  std::span<const SampleRun> runs) {
  uint64_t offset = file.WriteBytes(AsBytes(runs)).offset;
  std::vector<SampleRun> parents;
  for (const std::span<const SampleRun> children :
       std::views::chunk(runs, kFanOut)) {
    SampleRun parent = children.front();
    // A single child becomes its own parent, with no new block.
    if (children.size() > 1) {
      parent.block = MakeBlockHandle(offset, AsBytes(children));
    }
    for (const SampleRun& child : children.subspan(1)) {
      parent.stats.Merge(type, child.stats);
    }
    parents.push_back(parent);
    offset += children.size_bytes();
  }
  return parents;
}

}  // namespace

SampleRun WriteSeriesPage(BlockWriter& file, Type type,
                          std::span<const Sample> samples) {
  std::vector<SampleRun> runs = WriteLeaves(file, type, samples);
  while (runs.size() > 1) runs = WriteLevel(file, type, runs);
  return runs.front();
}

absl::Status SampleRunIterator::Expand() {
  const BlockHandle block = current_run().block;
  std::array<SampleRun, kFanOut> buffer;
  // ReadInto() rejects the block if the clamp changes its size.
  const std::span<SampleRun> children = std::span(buffer).first(
      std::clamp<size_t>(block.size_bytes / sizeof(SampleRun), 1, kFanOut));
  RETURN_IF_ERROR(file_->ReadInto(block, AsWritableBytes(children)));
  Next();
  run_stack_.append_range(std::views::reverse(children));
  return absl::OkStatus();
}

absl::Status SampleRunIterator::ReadSamples(
    std::vector<Sample>& samples) const {
  const SampleRun& run = current_run();
  return file_->ReadUncompressed(run.block, [&](ByteReader& in) {
    in.ReadStructs(samples);
    if (samples.empty() || samples.size() != run.stats.sample_count) in.Fail();
  });
}

}  // namespace traceq
