#include "storage/base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace traceq {
namespace {

std::atomic<int> thread_count = 0;
std::atomic<int> busy_thread_count = 0;
// The number of ParallelFor() calls whose items this thread is running.
thread_local int nesting_depth = 0;

struct Pool {
  static constexpr int kMaxCallers = 128;

  tbb::global_control parallelism_limit{
      tbb::global_control::max_allowed_parallelism,
      static_cast<size_t>(GetThreadCount() + 1)};
  // Reserves a slot for each caller, which starts on its own items immediately.
  // A small query therefore never waits for a large one to release the workers.
  tbb::task_arena foreground{GetThreadCount() - 1 + kMaxCallers, kMaxCallers};
  // Reserves no slot, so its tasks can use all workers while their owner waits.
  tbb::task_arena background{GetThreadCount(), /*reserved_for_masters=*/0};
};

Pool& GetPool() {
  static auto* const kPool = new Pool();
  return *kPool;
}

}  // namespace

int GetAllowedCoreCount() { return tbb::info::default_concurrency(); }

void SetThreadCount(int count) { thread_count = count; }

int GetThreadCount() {
  if (thread_count == 0) thread_count = GetAllowedCoreCount();
  return thread_count;
}

int GetIdleThreadCount() { return GetThreadCount() - busy_thread_count; }

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> work) {
  std::atomic<size_t> next_index = 0;
  const auto run_items = [&] {
    if (nesting_depth == 0) ++busy_thread_count;
    ++nesting_depth;
    while (true) {
      const size_t index = next_index.fetch_add(1);
      if (index >= count) break;
      work(index);
    }
    --nesting_depth;
    if (nesting_depth == 0) --busy_thread_count;
  };
  const auto run_in_parallel = [&] {
    tbb::task_group workers;
    const size_t task_count = std::min<size_t>(count, GetThreadCount());
    for (size_t i = 1; i < task_count; ++i) workers.run(run_items);
    workers.run_and_wait(run_items);
  };
  if (nesting_depth > 0) {
    run_in_parallel();
    return;
  }
  // Isolation prevents a caller from stealing another caller's tasks while it
  // waits for its workers.
  GetPool().foreground.execute(
      [&] { tbb::this_task_arena::isolate(run_in_parallel); });
}

std::future<void> RunInBackground(std::move_only_function<void()> work) {
  auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> future = task->get_future();
  GetPool().background.enqueue([task] { (*task)(); });
  return future;
}

struct TaskGroup::Tasks {
  tbb::task_group group;
};

TaskGroup::TaskGroup() = default;

TaskGroup::~TaskGroup() { Wait(); }

void TaskGroup::Run(std::move_only_function<void()> task) {
  if (tasks_ == nullptr) tasks_ = std::make_unique<Tasks>();
  // oneTBB calls a task through a const reference.
  auto owned_task = std::make_unique<decltype(task)>(std::move(task));
  tasks_->group.run([owned_task = std::move(owned_task)] { (*owned_task)(); });
}

void TaskGroup::Wait() {
  if (tasks_ != nullptr) tasks_->group.wait();
}

}  // namespace traceq
