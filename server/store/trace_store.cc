#include "server/store/trace_store.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {
namespace {

constexpr absl::Duration kWatchInterval = absl::Milliseconds(500);
constexpr absl::Duration kEvictionInterval = absl::Seconds(30);
constexpr int kMaxImportsPerOpen = 3;
// Refers to the running binary even after an upgrade has replaced its file.
constexpr char kImporterProgram[] = "/proc/self/exe";

}  // namespace

TraceStore::TraceStore(const Settings& settings, const Clock& clock)
    : settings_(settings),
      clock_(clock),
      watcher_(settings.index_directory, clock),
      indexes_(settings, clock),
      imports_(settings, kImporterProgram, clock) {
  indexes_.EvictIndexes();
  maintenance_thread_ = std::jthread([this] { RunMaintenance(); });
}

void TraceStore::RunMaintenance() {
  pthread_setname_np(pthread_self(), "watcher");
  MonotonicTime next_eviction_time = clock_.Now() + kEvictionInterval;
  while (!stopping_.WaitFor(kWatchInterval, clock_)) {
    watcher_.Poll();
    if (clock_.Now() >= next_eviction_time) {
      indexes_.EvictIndexes();
      next_eviction_time = clock_.Now() + kEvictionInterval;
    }
  }
}

absl::StatusOr<OpenTrace> TraceStore::Open(const ConfinedDirectory& root,
                                           const std::string& path,
                                           const std::string& identity,
                                           IndexingCallback on_indexing) {
  for (int import_count = 0;; ++import_count) {
    const bool has_imported = import_count > 0;
    ASSIGN_OR_RETURN(ResolvedTrace trace,
                     watcher_.Find(root, path, /*force_rescan=*/has_imported));
    ASSIGN_OR_RETURN(std::shared_ptr<const Index> index, indexes_.Find(trace));
    if (index != nullptr) {
      if (has_imported) indexes_.EvictIndexes();
      return OpenTrace{std::move(trace), std::move(index)};
    }
    if (import_count == kMaxImportsPerOpen) {
      return absl::AbortedError(absl::StrCat(
          trace.name, ": the archive changed during each of ", import_count,
          " imports; retry when its writer has finished"));
    }
    // ABORTED means that the archive changed during the import.
    absl::Status status = imports_.Import(root, trace, identity, on_indexing);
    if (!status.ok() && !absl::IsAborted(status)) return status;
  }
}

v1::IndexState TraceStore::GetIndexState(const Archive& archive) const {
  // Finding out which key applies would require a scan of the archive's files.
  const std::array index_paths = {
      GetIndexPath(settings_.index_directory,
                   archive.BuildKey(/*has_external_links=*/false)),
      GetIndexPath(settings_.index_directory,
                   archive.BuildKey(/*has_external_links=*/true))};
  for (const std::string& index_path : index_paths) {
    if (imports_.IsImporting(index_path)) return v1::INDEX_STATE_INDEXING;
  }
  for (const std::string& index_path : index_paths) {
    if (access(index_path.c_str(), R_OK) == 0) return v1::INDEX_STATE_INDEXED;
  }
  return v1::INDEX_STATE_NOT_INDEXED;
}

std::vector<MetricSample> TraceStore::CollectMetrics() const {
  std::vector<MetricSample> samples = indexes_.CollectMetrics();
  samples.push_back({"traceq_indexing_jobs", "Running importer processes",
                     imports_.CountRunningJobs()});
  return samples;
}

}  // namespace traceq::server
