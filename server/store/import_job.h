#ifndef SERVER_STORE_IMPORT_JOB_H_
#define SERVER_STORE_IMPORT_JOB_H_

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/settings.h"
#include "server/store/import_report.h"
#include "storage/base/clock.h"
#include "storage/base/file.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// Runs `traceqd index` in a child process, so that a malformed archive cannot
// crash the daemon. The destructor kills the child. Thread-safe.
class ImportJob {
 public:
  struct Options {
    std::string program;     // The traceqd executable.
    std::string trace_path;  // Relative to the root.
    // The real path of the directory to which the child's file access is
    // confined, or empty for the root.
    std::string confinement_directory;
    // Called on the job's thread when the import has ended, before Wait()
    // returns the result. It must not destroy the job.
    std::move_only_function<void()> on_finished;
  };

  struct State {
    ImportProgress progress;
    std::optional<absl::Status> result;  // Set after the child exits.
  };

  ImportJob(const Settings& settings, Options options, const Clock& clock);
  ~ImportJob();

  // Blocks until the job ends or `timeout` expires, and returns its state.
  State Wait(absl::Duration timeout) const;

 private:
  // The body of `thread_`.
  void Run();
  absl::Status RunChild();
  // Returns the read end of a pipe from the child's stdout.
  absl::StatusOr<File> SpawnChild();
  // Reads the child's reports until EOF, and returns the error that it
  // reported, if any.
  absl::Status ReadReports(const File& pipe);
  // Waits for the child to exit, and returns an error unless it succeeded.
  absl::Status ReapChild();

  const Settings& settings_;
  Options options_;
  const Clock& clock_;
  mutable Mutex mutex_;
  mutable ConditionVariable finished_;
  State state_ ABSL_GUARDED_BY(mutex_);
  // 0 if there is no child to signal.
  pid_t child_pid_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;  // Last, because it uses all other members.
};

}  // namespace traceq::server

#endif  // SERVER_STORE_IMPORT_JOB_H_
