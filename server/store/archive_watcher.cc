#include "server/store/archive_watcher.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "storage/base/status_macros.h"
#include "storage/import/archive.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {
namespace {

namespace fs = std::filesystem;

// Limits the scans of one archive to 1% of the elapsed time.
absl::Duration GetScanInterval(absl::Duration scan_duration) {
  return std::max(absl::Seconds(1), 100 * scan_duration);
}

// Returns how long an unused archive remains watched.
absl::Duration GetWatchTimeout(absl::Duration scan_duration) {
  return std::clamp(3000 * scan_duration, absl::Seconds(30), absl::Hours(1));
}

}  // namespace

void ArchiveWatcher::Watch::ReplaceScan(Scan new_scan) {
  // Limits growth to 2x per scan, because one slow scan may be an outlier.
  new_scan.duration = std::min(new_scan.duration, 2 * scan.duration);
  scan = std::move(new_scan);
  trusted_until = scan.end_time + kTrustInterval;
}

ArchiveWatcher::StatSignature ArchiveWatcher::ComputeStatSignature(
    const ConfinedDirectory& root, const std::string& path,
    const ResolvedTrace& trace) {
  const fs::path requested_path = root.real_path() / root.MakeRelative(path);
  const fs::path anchor = root.real_path() / trace.path;
  const fs::path member_directory = fs::path(anchor).replace_extension();
  return {FileVersion::FromPath(requested_path), FileVersion::FromPath(anchor),
          FileVersion::FromPath(anchor.parent_path()),
          FileVersion::FromPath(member_directory)};
}

absl::StatusOr<ArchiveWatcher::Scan> ArchiveWatcher::ScanArchive(
    const ConfinedDirectory& root, const std::string& path) const {
  const MonotonicTime start_time = clock_.Now();
  ASSIGN_OR_RETURN(const Archive archive, Archive::Find(root, path));
  const MonotonicTime end_time = clock_.Now();
  const ResolvedTrace trace = {
      .name = archive.name(),
      .path = root.MakeRelative(archive.real_path()),
      .format = archive.format(),
      .index_path = GetIndexPath(index_directory_, archive.GetKey()),
      .fingerprint = archive.fingerprint()};
  return Scan{.trace = trace,
              .stat_signature = ComputeStatSignature(root, path, trace),
              .duration = end_time - start_time,
              .end_time = end_time};
}

absl::StatusOr<ResolvedTrace> ArchiveWatcher::Find(
    const ConfinedDirectory& root, const std::string& path, bool force_rescan) {
  const Key key = {root.boundary(), path};
  const MonotonicTime now = clock_.Now();
  if (!force_rescan) {
    const MutexLock lock(mutex_);
    const std::shared_ptr<Watch>* watch = watches_.Find(key);
    if (watch != nullptr && now < (*watch)->trusted_until) {
      (*watch)->last_use_time = now;
      return (*watch)->scan.trace;
    }
  }

  const absl::StatusOr<Scan> scan = ScanArchive(root, path);
  const MutexLock lock(mutex_);
  if (!scan.ok()) {
    watches_.Erase(key);
    return scan.status();
  }
  // Replaces the whole Watch, so that a concurrent Poll() cannot overwrite this
  // scan with an older one.
  const std::shared_ptr<Watch>* old_watch = watches_.Find(key);
  const Scan& previous_scan = old_watch == nullptr ? *scan : (*old_watch)->scan;
  auto watch = std::make_shared<Watch>(Watch{
      .root = root, .path = path, .scan = previous_scan, .last_use_time = now});
  watch->ReplaceScan(*scan);
  watches_.Insert(key, std::move(watch), /*bytes=*/1);
  watches_.EvictTo(kMaxWatchedArchives);
  return scan->trace;
}

bool ArchiveWatcher::Revalidate(Watch& watch) {
  Scan last_scan;
  {
    const MutexLock lock(mutex_);
    last_scan = watch.scan;
  }
  const MonotonicTime now = clock_.Now();
  if (ComputeStatSignature(watch.root, watch.path, last_scan.trace) !=
      last_scan.stat_signature) {
    return false;
  }
  const bool is_scan_due =
      now >= last_scan.end_time + GetScanInterval(last_scan.duration);
  {
    const MutexLock lock(mutex_);
    watch.trusted_until = now + kTrustInterval;
    if (!is_scan_due) return true;
    // Keeps Find() from starting a second scan while this one runs.
    watch.trusted_until = watch.trusted_until + 2 * last_scan.duration;
  }
  absl::StatusOr<Scan> scan = ScanArchive(watch.root, watch.path);
  if (!scan.ok()) return false;
  const MutexLock lock(mutex_);
  watch.ReplaceScan(*std::move(scan));
  return true;
}

void ArchiveWatcher::Poll() {
  std::vector<std::shared_ptr<Watch>> watches;
  {
    const MutexLock lock(mutex_);
    watches_.EraseIf([now = clock_.Now()](const auto& entry) {
      const Watch& watch = *entry.value;
      return now > watch.last_use_time + GetWatchTimeout(watch.scan.duration);
    });
    for (const auto& entry : watches_.entries()) watches.push_back(entry.value);
  }
  for (const std::shared_ptr<Watch>& watch : watches) {
    if (Revalidate(*watch)) continue;
    const MutexLock lock(mutex_);
    watches_.EraseIf([&](const auto& entry) { return entry.value == watch; });
  }
}

}  // namespace traceq::server
