#include "server/store/import_scheduler.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace traceq::server {

ImportScheduler::ImportScheduler(const Settings& settings, std::string program,
                                 const Clock& clock)
    : settings_(settings),
      program_(std::move(program)),
      clock_(clock),
      last_finish_time_(clock.Now()) {}

ImportScheduler::~ImportScheduler() {
  // Destroyed after the lock is released: each job waits for its thread, which
  // calls OnJobFinished().
  absl::flat_hash_map<std::string, RunningJob> cancelled_jobs;
  const MutexLock lock(mutex_);
  cancelled_jobs.swap(running_jobs_);
}

absl::Status ImportScheduler::Import(const ConfinedDirectory& root,
                                     const ResolvedTrace& trace,
                                     const std::string& identity,
                                     ProgressCallback on_progress) {
  std::shared_ptr<const ImportJob> job;
  ImportJob::State state;
  while (!state.result.has_value()) {
    if (!on_progress(state.progress.done_bytes, state.progress.total_bytes)) {
      return absl::CancelledError("the call was cancelled");
    }
    if (job == nullptr) job = JoinOrStartJob(root, trace, identity);
    if (job != nullptr) state = job->Wait(kProgressInterval);
  }
  if (state.result->ok()) {
    on_progress(state.progress.total_bytes, state.progress.total_bytes);
  }
  return *state.result;
}

std::shared_ptr<const ImportJob> ImportScheduler::JoinOrStartJob(
    const ConfinedDirectory& root, const ResolvedTrace& trace,
    const std::string& identity) {
  const MonotonicTime deadline = clock_.Now() + kProgressInterval;
  const MutexLock lock(mutex_);
  while (true) {
    const auto running = running_jobs_.find(trace.index_path);
    if (running != running_jobs_.end()) return running->second.job;
    if (CanStartJob(identity)) return StartJob(root, trace, identity);
    if (clock_.Now() >= deadline) return nullptr;
    clock_.WaitUntil(running_jobs_changed_, mutex_, deadline);
  }
}

bool ImportScheduler::CanStartJob(const std::string& identity) const {
  if (std::ssize(running_jobs_) >= settings_.max_importers) return false;
  if (identity.empty()) return true;
  const auto identity_job_count = std::ranges::count(
      running_jobs_ | std::views::values, identity, &RunningJob::identity);
  return 2 * identity_job_count < settings_.max_importers;
}

std::shared_ptr<const ImportJob> ImportScheduler::StartJob(
    const ConfinedDirectory& root, const ResolvedTrace& trace,
    const std::string& identity) {
  finished_jobs_.clear();
  ImportJob::Options options = {
      .program = program_,
      .trace_path = trace.path,
      .confinement_directory =
          root.is_confined_to_root() ? "" : root.boundary(),
      .on_finished = [this, index_path = trace.index_path] {
        OnJobFinished(index_path);
      }};
  auto job = std::make_shared<ImportJob>(settings_, std::move(options), clock_);
  running_jobs_[trace.index_path] = {job, identity};
  running_jobs_changed_.NotifyAll();
  return job;
}

void ImportScheduler::OnJobFinished(const std::string& index_path) {
  const MutexLock lock(mutex_);
  auto node = running_jobs_.extract(index_path);
  if (node.empty()) return;  // The destructor has cancelled the job.
  finished_jobs_.push_back(std::move(node.mapped().job));
  last_finish_time_ = clock_.Now();
  running_jobs_changed_.NotifyAll();
}

bool ImportScheduler::IsImporting(const std::string& index_path) const {
  const MutexLock lock(mutex_);
  return running_jobs_.contains(index_path);
}

size_t ImportScheduler::CountRunningJobs() const {
  const MutexLock lock(mutex_);
  return running_jobs_.size();
}

absl::Duration ImportScheduler::GetIdleDuration() const {
  const MutexLock lock(mutex_);
  if (!running_jobs_.empty()) return absl::ZeroDuration();
  return clock_.Now() - last_finish_time_;
}

}  // namespace traceq::server
