#ifndef STORAGE_INDEX_BUILDER_TRACK_WRITER_H_
#define STORAGE_INDEX_BUILDER_TRACK_WRITER_H_

#include <deque>
#include <optional>

#include "storage/base/parallel.h"
#include "storage/import/importer.h"
#include "storage/index/builder/frame_tracker.h"
#include "storage/index/builder/index_build_state.h"
#include "storage/index/builder/reference_resolver.h"
#include "storage/index/builder/series_writer.h"
#include "storage/index/builder/track_anomalies.h"

namespace traceq {

// Splits one track into chunks and writes them. Errors are recorded in
// IndexBuildState::file, and become the status of the build.
class TrackWriter final : public TrackSink {
 public:
  TrackWriter(IndexBuildState& state, Stream stream, LocationId location);
  // Fails the build if Finish() was not called, because records would be lost.
  ~TrackWriter() override;

  // Writes the last chunk, and adds the track to the manifest.
  void Finish() override;

 private:
  void Drain() override;
  // Writes the whole batch as one chunk, and clears the batch.
  void WriteChunk(bool is_last);
  // Returns the entry for `records`, and updates the track's totals and time
  // anomalies.
  ChunkEntry CreateChunkEntry(const RecordBatch& records);
  // Sets the members of the chunk entries that depend on other chunks.
  void CompleteChunkEntries();
  void AddToManifest();

  IndexBuildState& state_;
  TrackEntry track_;
  std::deque<ChunkEntry> chunks_;  // Compression tasks set each `block`.
  absl::flat_hash_map<Kind, uint64_t> kind_counts_;
  Ticks previous_time_ = 0;
  TrackAnomalies anomalies_;
  // Created for the first event chunk.
  std::optional<FrameTracker> frame_tracker_;
  ReferenceResolver resolver_;
  SeriesWriter series_writer_;
  bool is_finished_ = false;
  TaskGroup compression_tasks_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_TRACK_WRITER_H_
