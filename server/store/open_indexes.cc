#include "server/store/open_indexes.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <limits>
#include <utility>

#include "server/runtime/log.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {
namespace {

uint64_t ToMibRoundedUp(uint64_t bytes) {
  return (bytes + (1 << 20) - 1) >> 20;
}

absl::Status MakeIndexMemoryError(const std::string& message) {
  return AttachDetails(absl::ResourceExhaustedError(message),
                       {.reason = error_reasons::kMemoryLimit});
}

// Returns null, so that the caller runs an importer. That rebuilds the index
// unless it can read it.
std::shared_ptr<const Index> HandleOpenFailure(const absl::Status& status) {
  if (absl::IsDataLoss(status)) LogWarning("damaged index", status);
  return nullptr;
}

}  // namespace

std::shared_ptr<const Index> OpenIndexes::FindOpenIndex(
    const ResolvedTrace& trace) {
  const MutexLock lock(mutex_);
  OpenIndex* open_index = indexes_.Find(trace.index_path);
  if (open_index == nullptr ||
      open_index->index->fingerprint() != trace.fingerprint) {
    return nullptr;
  }
  open_index->last_use_time = clock_.Now();
  return open_index->index;
}

absl::StatusOr<std::shared_ptr<const Index>> OpenIndexes::Find(
    const ResolvedTrace& trace) {
  if (auto index = FindOpenIndex(trace)) return index;
  const MutexLock open_lock(open_mutex_);
  if (auto index = FindOpenIndex(trace)) return index;

  absl::StatusOr<BlockReader> reader = BlockReader::Open(
      trace.index_path, trace.fingerprint, /*shard=*/{}, wrap_file_);
  if (!reader.ok()) return HandleOpenFailure(reader.status());
  const uint64_t memory_bytes = reader->metadata().memory_bytes;
  RETURN_IF_ERROR(EnsureCapacity(trace, memory_bytes));
  absl::StatusOr<std::shared_ptr<const Index>> index =
      Index::Open(*std::move(reader), block_cache_);
  if (!index.ok()) return HandleOpenFailure(index.status());

  const MutexLock lock(mutex_);
  indexes_.Insert(trace.index_path, {*index, clock_.Now()}, memory_bytes);
  return index;
}

absl::Status OpenIndexes::EnsureCapacity(const ResolvedTrace& trace,
                                         uint64_t bytes) {
  const uint64_t max_bytes = settings_.memory_bytes / 4;
  if (bytes > max_bytes) {
    return MakeIndexMemoryError(std::format(
        "{}: its definitions and manifest need {} MiB, but the limit is {} "
        "MiB, a quarter of the daemon's memory",
        trace.name, ToMibRoundedUp(bytes), max_bytes >> 20));
  }
  const MutexLock lock(mutex_);
  indexes_.Erase(trace.index_path);  // An outdated version, if any.
  CloseIdleIndexes(kMaxIdleIndexes - 1, max_bytes - bytes);
  if (indexes_.total_bytes() + bytes <= max_bytes) return absl::OkStatus();
  return MakeIndexMemoryError(std::format(
      "{}: cannot reserve {} MiB for its definitions and manifest: other "
      "traces use {} of {} MiB; retry after their calls have ended",
      trace.name, ToMibRoundedUp(bytes), ToMibRoundedUp(indexes_.total_bytes()),
      max_bytes >> 20));
}

void OpenIndexes::CloseIdleIndexes(size_t max_idle_count, uint64_t max_bytes) {
  std::vector<const Cache::Entry*> idle_entries;
  for (const Cache::Entry& entry : indexes_.entries()) {
    if (entry.value.is_idle()) idle_entries.push_back(&entry);
  }
  size_t idle_count = idle_entries.size();
  for (const Cache::Entry* entry : idle_entries) {
    if (idle_count <= max_idle_count && indexes_.total_bytes() <= max_bytes) {
      return;
    }
    const std::string path = entry->key;
    PersistUseTime(path, entry->value.last_use_time);
    indexes_.Erase(path);
    --idle_count;
  }
}

void OpenIndexes::PersistUseTime(const std::string& path,
                                 MonotonicTime use_time) const {
  const absl::Duration age = clock_.Now() - use_time;
  SetLastUseTime(path, clock_.GetWallTime() - age);
}

void OpenIndexes::Discard(const std::string& path, const Index& index) {
  const MutexLock lock(mutex_);
  indexes_.EraseIf([&index](const Cache::Entry& entry) {
    return entry.value.index.get() == &index;
  });
  // Another call may already have replaced the file with a rebuilt index.
  if (index.IsSameFile(path) && unlink(path.c_str()) == 0) {
    RemoveOtherShards(path);
  }
}

void OpenIndexes::EvictIndexes() {
  std::vector<std::pair<std::string, MonotonicTime>> recent_uses;
  {
    const MutexLock lock(mutex_);
    const MonotonicTime now = clock_.Now();
    for (const Cache::Entry& entry : indexes_.entries()) {
      if (entry.value.last_use_time >= last_persist_time_) {
        recent_uses.emplace_back(entry.key, entry.value.last_use_time);
      }
    }
    last_persist_time_ = now;
    indexes_.EraseIf([now](const Cache::Entry& entry) {
      return entry.value.is_idle() &&
             now > entry.value.last_use_time + kIdleTimeout;
    });
    CloseIdleIndexes(kMaxIdleIndexes, std::numeric_limits<uint64_t>::max());
  }
  for (const auto& [path, use_time] : recent_uses) {
    PersistUseTime(path, use_time);
  }
  TrimIndexDirectory();
}

void OpenIndexes::TrimIndexDirectory() {
  RemoveStaleTemporaryFiles(settings_.index_directory, clock_);
  std::vector<StoredIndex> stored_indexes =
      ListIndexes(settings_.index_directory);
  uint64_t bytes = 0;
  for (const StoredIndex& index : stored_indexes) bytes += index.size_bytes;
  // Spares the most recently used index.
  if (!stored_indexes.empty()) stored_indexes.pop_back();
  for (const StoredIndex& index : stored_indexes) {
    if (bytes <= settings_.max_index_bytes) break;
    if (!CloseUnlessInUse(index.path)) continue;
    if (!RemoveIndexUnlessOpen(index.path)) continue;
    bytes -= index.size_bytes;
    LogInfo("dropped index", {{"file", index.path}});
  }
  directory_bytes_ = bytes;
}

bool OpenIndexes::CloseUnlessInUse(const std::string& path) {
  const MutexLock lock(mutex_);
  // Cache::Find() would count as a use.
  const auto entry =
      std::ranges::find(indexes_.entries(), path, &Cache::Entry::key);
  if (entry != indexes_.entries().end() && !entry->value.is_idle()) {
    return false;
  }
  indexes_.Erase(path);
  return true;
}

std::vector<MetricSample> OpenIndexes::CollectMetrics() const {
  const BlockCache::Stats cache_stats = block_cache_.stats();
  const MutexLock lock(mutex_);
  return {{"traceq_cache_bytes", "Size of the decoded chunks in the cache",
           cache_stats.bytes},
          {"traceq_cache_hits_total", "Chunk reads served by the cache",
           cache_stats.hits},
          {"traceq_cache_misses_total", "Chunk reads served from disk",
           cache_stats.misses},
          {"traceq_open_indexes", "Open indexes", indexes_.size()},
          {"traceq_open_index_bytes",
           "Size of the definitions and manifests of open indexes",
           indexes_.total_bytes()},
          {"traceq_index_folder_bytes",
           "Size of the indexes in the index directory", directory_bytes_}};
}

}  // namespace traceq::server
