#ifndef STORAGE_INDEX_BUILDER_SERIES_WRITER_H_
#define STORAGE_INDEX_BUILDER_SERIES_WRITER_H_

#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/index/builder/track_anomalies.h"
#include "storage/index/format/block_writer.h"
#include "storage/index/format/manifest.h"
#include "storage/index/format/series_page.h"

namespace traceq {

// Splits one location's metric events into series, and writes their pages.
class SeriesWriter {
 public:
  // `samples_per_page` is the maximum number of samples in a page.
  SeriesWriter(const Definitions& definitions, LocationId location,
               size_t samples_per_page, BlockWriter& file,
               TrackAnomalies& anomalies)
      : definitions_(definitions),
        location_(location),
        samples_per_page_(samples_per_page),
        file_(file),
        anomalies_(anomalies) {}

  void Add(const RecordBatch& records);
  // Flushes the pending samples, and merges pages whose time ranges overlap.
  void Finish();
  void AddToManifest(Manifest& manifest) const;

 private:
  struct Series {
    SeriesEntry entry;
    std::vector<Sample> pending = {};
    std::vector<SampleRun> pages = {};
  };
  struct Metric {
    uint64_t id = 0;
    std::span<const uint64_t> members;
    // For each member, one series per value type encountered. More than one is
    // rare.
    std::vector<std::vector<Series*>> series;
  };

  // The reference is valid until the next call.
  Metric& FindOrAddMetric(uint64_t metric_id);
  // Adds the values of one metric event to their series.
  void AddEvent(Metric& metric, RecordView event, Ticks time);
  // Returns null if `type` is not a supported series value type.
  Series* FindOrAddSeries(Metric& metric, size_t position, Type type);
  Series* AddSeries(Metric& metric, size_t position, Type type);
  void AddSample(Series& series, const Sample& sample);
  void FlushPendingSamples(Series& series);
  void MergeOverlappingPages(Series& series);

  const Definitions& definitions_;
  const LocationId location_;
  const size_t samples_per_page_;
  BlockWriter& file_;
  TrackAnomalies& anomalies_;
  absl::flat_hash_map<uint64_t, Metric> metrics_;
  std::list<Series> series_;
  size_t pending_sample_count_ = 0;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_SERIES_WRITER_H_
