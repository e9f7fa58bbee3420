#ifndef SERVER_STORE_TRACE_STORE_H_
#define SERVER_STORE_TRACE_STORE_H_

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/metrics.h"
#include "server/runtime/settings.h"
#include "server/store/archive_watcher.h"
#include "server/store/import_scheduler.h"
#include "server/store/open_indexes.h"
#include "server/store/resolved_trace.h"
#include "storage/base/clock.h"
#include "storage/base/confined_directory.h"
#include "storage/import/archive.h"
#include "storage/index/reader/index.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// A trace and its open index. That version remains readable while this object
// exists.
struct OpenTrace : ResolvedTrace {
  std::shared_ptr<const Index> index;
};

// Resolves a trace's path to its current index, building the index if
// necessary. Thread-safe.
class TraceStore {
 public:
  using IndexingCallback = ImportScheduler::ProgressCallback;

  TraceStore(const Settings& settings, const Clock& clock);
  ~TraceStore() { stopping_.Notify(); }

  // Opens the trace at `path` under `root`. An import job that this starts
  // counts against the limit of `identity`, unless `identity` is empty.
  absl::StatusOr<OpenTrace> Open(const ConfinedDirectory& root,
                                 const std::string& path,
                                 const std::string& identity,
                                 IndexingCallback on_indexing);

  // Evicts and deletes the corrupt index of `trace`.
  void Discard(const OpenTrace& trace) {
    indexes_.Discard(trace.index_path, *trace.index);
  }

  // Does not check that an existing index is current.
  v1::IndexState GetIndexState(const Archive& archive) const;
  // Returns the time since the last import ended, or zero while one runs.
  absl::Duration GetIdleDuration() const { return imports_.GetIdleDuration(); }
  std::vector<MetricSample> CollectMetrics() const;

 private:
  // The body of `maintenance_thread_`.
  void RunMaintenance();

  const Settings& settings_;
  const Clock& clock_;
  ArchiveWatcher watcher_;
  OpenIndexes indexes_;
  ImportScheduler imports_;
  Notification stopping_;
  std::jthread maintenance_thread_;  // Last, because it uses other members.
};

}  // namespace traceq::server

#endif  // SERVER_STORE_TRACE_STORE_H_
