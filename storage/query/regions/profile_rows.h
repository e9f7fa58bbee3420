#ifndef STORAGE_QUERY_REGIONS_PROFILE_ROWS_H_
#define STORAGE_QUERY_REGIONS_PROFILE_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "storage/query/core/groups.h"
#include "storage/query/core/memory_reservation.h"
#include "storage/query/regions/profile.h"
#include "storage/query/regions/profile_table.h"

namespace traceq {

// The profile of one location group, as the rows that a ProfileQuery selects,
// in their order. If `query.top` omits nodes, the last row is the remainder,
// which sums their visits, samples and exclusive time.
class ProfileRows {
 public:
  static absl::StatusOr<ProfileRows> Compute(const Index& index,
                                             const ProfileQuery& query,
                                             const LocationGroup& group,
                                             QueryContext& context);

  size_t size() const { return rows_.size() + (omitted_count_ > 0 ? 1 : 0); }
  bool IsRemainder(size_t row) const { return row == rows_.size(); }
  // Returns the name of the region or paradigm, or "(N more)".
  const std::string& GetName(size_t row) const;
  // Returns the names from the root to the row, joined by "/". A long path is
  // truncated at the front.
  std::string FormatPath(size_t row) const;
  // Returns 0 for a child of the root, and kUndefined for the remainder.
  uint64_t GetDepth(size_t row) const;
  const ProfileStats& GetStats(size_t row) const;

 private:
  struct OrderedNode {
    size_t node_index;
    uint64_t depth;
  };

  ProfileRows(ProfileTable table, MemoryReservation reservation);

  absl::Status LookUpNames(const Index& index, ProfileKey key);
  absl::Status SelectAndOrderNodes(const ProfileQuery& query);
  void SumOmittedNodes(const std::vector<bool>& is_selected);

  ProfileTable table_;
  MemoryReservation reservation_;  // For the members below.
  absl::flat_hash_map<uint64_t, std::string> names_by_id_;
  std::vector<OrderedNode> rows_;  // Without the remainder.
  size_t omitted_count_ = 0;
  std::string remainder_name_;
  ProfileStats remainder_stats_;
};

}  // namespace traceq

#endif  // STORAGE_QUERY_REGIONS_PROFILE_ROWS_H_
