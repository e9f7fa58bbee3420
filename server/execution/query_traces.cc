#include "server/execution/query_traces.h"

#include <algorithm>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq::server {

absl::StatusOr<const Index*> QueryTraces::Open(
    const std::string& path, TraceStore::IndexingCallback on_indexing) {
  const auto entry = std::ranges::find(entries_, path, &Entry::requested_path);
  if (entry != entries_.end()) return entry->trace.index.get();
  ASSIGN_OR_RETURN(OpenTrace trace, source_.Open(path, on_indexing));
  entries_.push_back({path, std::move(trace)});
  return entries_.back().trace.index.get();
}

uint64_t QueryTraces::ComputeFingerprint() const {
  uint64_t fingerprint = 0;
  for (const Entry& entry : entries_)
    fingerprint = 3 * fingerprint + entry.trace.fingerprint;
  return fingerprint;
}

absl::Status QueryTraces::CheckFingerprint(
    uint64_t expected_fingerprint) const {
  if (ComputeFingerprint() == expected_fingerprint) return absl::OkStatus();
  std::string names;
  for (const Entry& entry : entries_) {
    if (!names.empty()) names += " or ";
    names += entry.trace.name;
  }
  return absl::AbortedError(names +
                            ": has changed since the cursor was issued; start "
                            "again without the cursor");
}

bool QueryTraces::HasDataLoss() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) {
    return entry.trace.index->anomalies().has_data_loss();
  });
}

void QueryTraces::DiscardIndex(const std::string& index_path) {
  for (const Entry& entry : entries_) {
    if (entry.trace.index_path == index_path) source_.DiscardIndex(entry.trace);
  }
  entries_.clear();
}

}  // namespace traceq::server
