// The second pass. Each slice's records are routed into per-location buckets,
// and then translated one location at a time, where their order is predictable.

#ifndef STORAGE_IMPORT_CLOG2_TRANSLATOR_H_
#define STORAGE_IMPORT_CLOG2_TRANSLATOR_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "storage/base/direct_mapped_cache.h"
#include "storage/import/clog2/event_table.h"
#include "storage/import/clog2/processes.h"

namespace traceq::clog2 {

// The results of the first pass.
struct TranslationContext {
  ProcessTable processes;
  EventTable events;
  std::vector<LocationId> locations;  // Sorted.
  int64_t offset_ns = 0;  // Added to every time, so that none is negative.
  uint64_t comm_attribute = 0;
};

// Rounds to the nearest nanosecond.
inline int64_t ToNanoseconds(double seconds) {
  return std::llrint(seconds * 1e9);
}

// A slice's records, grouped by location. Holds no pointer into the slice's
// bytes, so that those stay in one core's cache.
struct RoutedSlice {
  // One record. Most are bare events on MPI_COMM_WORLD, which are fully decoded
  // during routing (`is_decoded`).
  struct Entry {
    Ticks time;
    uint32_t region;  // `region` and `kind` are valid only if `is_decoded`.
    Kind kind;
    bool is_decoded;
    bool is_world_comm;
  };
  // The records of one location.
  struct LocationBucket {
    Buffer<Entry> entries;
    // The file bytes of the entries that are not decoded.
    Buffer<uint8_t> raw_records;
  };

  // Distributes the records of `reader` into `buckets`. `shift` is the time
  // shift in seconds at the start of the slice; only the shifts of spill files
  // are applied. Returns the number of records whose process is unknown.
  uint64_t RouteRecords(const TranslationContext& context, SliceReader reader,
                        double shift);

  size_t file_index = 0;
  const Preamble* preamble = nullptr;
  // Parallel to TranslationContext::locations.
  std::vector<LocationBucket> buckets;
};

// Converts routed records into the model's record kinds. Not thread-safe.
class Translator {
 public:
  explicit Translator(const TranslationContext& context) : context_(context) {}

  void TranslateBucket(const RoutedSlice& slice,
                       const RoutedSlice::LocationBucket& bucket,
                       TrackSink& track);

 private:
  void AddRecord(const RoutedSlice& slice, const RoutedSlice::Entry& entry,
                 const Record& record, RecordBatch& batch);
  void AddEvent(const Record& record, Ticks time, RecordBatch& batch);
  void AddMessage(const RoutedSlice& slice, const Record& record, Ticks time,
                  RecordBatch& batch);
  void AddCommChange(size_t file_index, const CommRecord& record, Ticks time,
                     RecordBatch& batch) const;

  const TranslationContext& context_;
  DirectMappedCache<const EventTable::EventInfo*> event_infos_;
  DirectMappedCache<uint64_t> comms_;
  DirectMappedCache<ProcessTable::Peer> peers_;
  std::vector<Attribute> attributes_;
};

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_TRANSLATOR_H_
