// The process-wide thread pool. This wrapper keeps the oneTBB headers, which
// are slow to compile, out of all other files.

#ifndef STORAGE_BASE_PARALLEL_H_
#define STORAGE_BASE_PARALLEL_H_

#include <cstddef>
#include <functional>
#include <future>
#include <memory>

#include "absl/functional/function_ref.h"

namespace traceq {

// Returns the number of cores that the process may run on.
int GetAllowedCoreCount();

// Sets the size of the pool. Call it at most once, before the pool is used.
void SetThreadCount(int count);
int GetThreadCount();
// Returns the pool size minus the number of threads currently in a ParallelFor.
int GetIdleThreadCount();

// Calls `work(i)` in parallel for each i in [0, count), starting the calls in
// ascending order. Returns when all have finished.
void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> work);

// Runs `work` on the pool. Only a thread outside the pool may wait on the
// future.
std::future<void> RunInBackground(std::move_only_function<void()> work);

// A group of tasks that idle threads may steal. Wait() runs the remaining tasks
// on the calling thread.
class TaskGroup {
 public:
  TaskGroup();
  ~TaskGroup();

  void Run(std::move_only_function<void()> task);
  void Wait();

 private:
  struct Tasks;
  std::unique_ptr<Tasks> tasks_;
};

}  // namespace traceq

#endif  // STORAGE_BASE_PARALLEL_H_
