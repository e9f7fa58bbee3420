// Resolves user input to ids and kinds. The functions return
// INVALID_ARGUMENT for malformed text, and NOT_FOUND for a name that is not in
// the trace. An error's details name the request's field.

#ifndef STORAGE_QUERY_CORE_SELECTION_H_
#define STORAGE_QUERY_CORE_SELECTION_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "storage/index/reader/index.h"

namespace traceq {

// The time range and locations that a query reads.
struct Selection {
  bool ContainsLocation(LocationId location) const;
  // Returns the selected tracks of `stream`, sorted by location. Records
  // without a location, such as global markers, are in every selection.
  std::vector<const TrackEntry*> GetTracks(const Index& index,
                                           Stream stream) const;

  // Returns `range` with its unbounded ends clipped to the trace's extent.
  TimeRange GetClippedRange(const Index& index) const;

  TimeRange range = TimeRange::All();
  // Sorted. If unset, selects all locations.
  std::optional<std::vector<LocationId>> locations = std::nullopt;
};

// Each selector is an id, an id range "FIRST-LAST", either of those prefixed
// with "rank:" or "stream:", or a glob for the name of a location, its group or
// an ancestor node. A selector prefixed with "!" excludes locations, from the
// set of all locations if it is the first. Empty `selectors` return nullopt,
// which selects all.
absl::StatusOr<std::optional<std::vector<LocationId>>> ResolveLocations(
    const Index& index, std::span<const std::string> selectors);

// Returns all regions whose name is in `names`. A name without an exact match
// is used as a glob.
absl::StatusOr<absl::flat_hash_set<RegionId>> ResolveRegions(
    const Index& index, std::span<const std::string> names);

// Returns the kinds of `stream` that match the globs in `names`, or all of its
// kinds if `names` is empty.
absl::StatusOr<KindSet> ResolveKinds(Stream stream,
                                     std::span<const std::string> names);

}  // namespace traceq

#endif  // STORAGE_QUERY_CORE_SELECTION_H_
