#ifndef SERVER_STORE_IMPORT_SCHEDULER_H_
#define SERVER_STORE_IMPORT_SCHEDULER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/runtime/settings.h"
#include "server/store/import_job.h"
#include "server/store/resolved_trace.h"
#include "storage/base/clock.h"
#include "storage/base/confined_directory.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// Runs at most `settings.max_importers` import jobs at a time, and at most half
// as many for one identity. Callers that need the same index share one job.
// Thread-safe.
class ImportScheduler {
 public:
  static constexpr absl::Duration kProgressInterval = absl::Milliseconds(100);

  // Called every kProgressInterval with the number of archive bytes indexed.
  // Returning false stops waiting; the job continues for later callers.
  using ProgressCallback =
      absl::FunctionRef<bool(uint64_t done_bytes, uint64_t total_bytes)>;

  // `program` is the traceqd executable.
  ImportScheduler(const Settings& settings, std::string program,
                  const Clock& clock);
  // Kills the running jobs.
  ~ImportScheduler();

  // Builds the index of `trace`, and returns the job's result. A job that this
  // starts counts against the limit of `identity`, unless `identity` is empty.
  absl::Status Import(const ConfinedDirectory& root, const ResolvedTrace& trace,
                      const std::string& identity,
                      ProgressCallback on_progress);

  bool IsImporting(const std::string& index_path) const;
  size_t CountRunningJobs() const;
  // Returns the time since the last job ended, or zero while one runs.
  absl::Duration GetIdleDuration() const;

 private:
  struct RunningJob {
    std::shared_ptr<const ImportJob> job;
    std::string identity;
  };

  // Returns null if no job could be joined or started within kProgressInterval.
  std::shared_ptr<const ImportJob> JoinOrStartJob(const ConfinedDirectory& root,
                                                  const ResolvedTrace& trace,
                                                  const std::string& identity);
  bool CanStartJob(const std::string& identity) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::shared_ptr<const ImportJob> StartJob(const ConfinedDirectory& root,
                                            const ResolvedTrace& trace,
                                            const std::string& identity)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OnJobFinished(const std::string& index_path) ABSL_LOCKS_EXCLUDED(mutex_);

  const Settings& settings_;
  const std::string program_;
  const Clock& clock_;
  mutable Mutex mutex_;
  ConditionVariable running_jobs_changed_;
  MonotonicTime last_finish_time_ ABSL_GUARDED_BY(mutex_);
  // Keyed by index path.
  absl::flat_hash_map<std::string, RunningJob> running_jobs_
      ABSL_GUARDED_BY(mutex_);
  // Kept until the next job starts, because a job cannot be destroyed on its
  // own thread.
  std::vector<std::shared_ptr<const ImportJob>> finished_jobs_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace traceq::server

#endif  // SERVER_STORE_IMPORT_SCHEDULER_H_
