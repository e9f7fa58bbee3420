#ifndef STORAGE_MODEL_REGIONS_H_
#define STORAGE_MODEL_REGIONS_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "storage/model/definitions.h"

namespace traceq {

// Names in analysis results are truncated to this length, so that a row with
// several names fits in one page.
inline constexpr size_t kMaxNameBytes = 16 << 10;

// Region lookups for analyses, which treat regions with the same name as one
// region. Thread-safe.
class Regions {
 public:
  // `definitions` must outlive this object and must not be modified.
  explicit Regions(const Definitions& definitions);

  // Returns the id of the first region defined with the same name as `region`.
  RegionId GetCanonicalId(RegionId region) const {
    const auto found = canonical_ids_.find(region);
    return found == canonical_ids_.end() ? region : found->second;
  }
  // Returns "#ID" if `region` has no name.
  std::string GetName(RegionId region) const;
  // Returns the declared paradigm, or MPI for a region named "MPI_*" whose
  // declared paradigm is unknown, user or compiler, as some writers produce.
  uint64_t GetParadigm(RegionId region) const;

 private:
  const Definitions& definitions_;
  absl::flat_hash_map<RegionId, RegionId> canonical_ids_;
  absl::flat_hash_map<RegionId, uint64_t> paradigms_;
};

}  // namespace traceq

#endif  // STORAGE_MODEL_REGIONS_H_
