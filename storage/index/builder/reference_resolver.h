#ifndef STORAGE_INDEX_BUILDER_REFERENCE_RESOLVER_H_
#define STORAGE_INDEX_BUILDER_REFERENCE_RESOLVER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "storage/index/builder/track_anomalies.h"
#include "storage/model/definitions.h"
#include "storage/model/ranks.h"

namespace traceq {

// Validates the definition ids in one location's records, and fills the derived
// fields that the importer left undefined: a calling context's region, and the
// world rank of a message's peer.
class ReferenceResolver {
 public:
  ReferenceResolver(const Definitions& definitions, const Ranks& ranks,
                    LocationId location, TrackAnomalies& anomalies)
      : definitions_(definitions),
        ranks_(ranks),
        location_(location),
        anomalies_(anomalies) {}

  void Resolve(RecordBatch& records);

 private:
  void CheckIds(Type type, const Column& ids);
  void FillRegions(const Column& contexts, Column& regions) const;
  void FillPeers(const Column& peers, const Column& communicators,
                 Column& world_ranks);

  const Definitions& definitions_;
  const Ranks& ranks_;
  const LocationId location_;
  TrackAnomalies& anomalies_;
  // Keyed by communicator.
  absl::flat_hash_map<uint64_t, Ranks::Group> peer_groups_;
};

}  // namespace traceq

#endif  // STORAGE_INDEX_BUILDER_REFERENCE_RESOLVER_H_
