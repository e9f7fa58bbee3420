// Replaces the thread pool with standard threads under TSan. The system's TBB
// is not instrumented, so TSan could not otherwise check code that runs on the
// pool.

#include <atomic>
#include <thread>
#include <vector>

#include "storage/base/parallel.h"

namespace traceq {
namespace {

int thread_count = 2;

}  // namespace

int GetAllowedCoreCount() { return 2; }
void SetThreadCount(int count) { thread_count = count; }
int GetThreadCount() { return thread_count; }
int GetIdleThreadCount() { return 1; }

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> work) {
  std::atomic<size_t> next_index = 0;
  const auto run_remaining = [&] {
    for (size_t i = next_index++; i < count; i = next_index++) work(i);
  };
  TaskGroup task_group;
  if (count > 1) task_group.Run(run_remaining);
  run_remaining();
}

std::future<void> RunInBackground(std::move_only_function<void()> work) {
  return std::async(std::launch::async, std::move(work));
}

struct TaskGroup::Tasks {
  std::vector<std::future<void>> futures;
};

TaskGroup::TaskGroup() : tasks_(std::make_unique<Tasks>()) {}
TaskGroup::~TaskGroup() { Wait(); }
void TaskGroup::Run(std::move_only_function<void()> task) {
  tasks_->futures.push_back(RunInBackground(std::move(task)));
}
void TaskGroup::Wait() { tasks_->futures.clear(); }

}  // namespace traceq
