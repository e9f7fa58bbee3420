#include "server/commands/index_command.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <format>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/commands/indexer_process.h"
#include "server/runtime/remedies.h"
#include "server/store/import_report.h"
#include "storage/base/confined_directory.h"
#include "storage/base/error.h"
#include "storage/base/posix.h"
#include "storage/base/status_macros.h"
#include "storage/import/archive.h"
#include "storage/index/builder/index_builder.h"
#include "storage/index/format/block_reader.h"
#include "storage/index/reader/index.h"
#include "storage/model/definitions.h"

namespace traceq::server {
namespace {

constexpr int kLostDataExitCode = 3;

// The daemon reads its children's errors from their stdout.
int GetErrorDescriptor(const IndexOptions& options) {
  return options.is_daemon_child() ? STDOUT_FILENO : STDERR_FILENO;
}

std::string FormatError(const IndexOptions& options,
                        const absl::Status& status) {
  if (options.is_daemon_child()) return FormatErrorLine(status);
  const std::string message = ToUtf8(AddDaemonRemedy(status).message());
  return absl::StrCat("traceqd: ", absl::Utf8SafeCHexEscape(message), "\n");
}

// Both limits are far above what a valid archive needs.
IndexerLimits ComputeIndexerLimits(const Settings& settings,
                                   const IndexOptions& options,
                                   const Archive& archive) {
  // 60 s, plus 2 s for each MiB.
  const uint64_t cpu_seconds = 60 + (archive.bytes() >> 19);
  const absl::Status memory_error =
      AttachDetails(absl::ResourceExhaustedError(std::format(
                        "{}: indexing needs more than {} MiB of memory",
                        archive.name(), settings.memory_bytes >> 20)),
                    {.reason = error_reasons::kMemoryLimit});
  const absl::Status cpu_error = AttachDetails(
      absl::ResourceExhaustedError(std::format(
          "{}: indexing needs more than {} s of CPU time, the limit for an "
          "archive of {} bytes; report which tool wrote it",
          archive.name(), cpu_seconds, archive.bytes())),
      {.reason = error_reasons::kLimitExceeded,
       .value = absl::StrCat(cpu_seconds)});
  return {.memory_bytes = settings.memory_bytes,
          .thread_count = settings.thread_count,
          .cpu_seconds = cpu_seconds,
          .error_descriptor = GetErrorDescriptor(options),
          .memory_limit_message = FormatError(options, memory_error),
          .cpu_limit_message = FormatError(options, cpu_error)};
}

absl::StatusOr<Archive> FindArchive(const IndexOptions& options) {
  std::string root_path = options.daemon_root;
  std::string archive_path = options.archive;
  if (!options.is_daemon_child()) {
    std::error_code ignored_error;
    root_path = "/";
    archive_path = std::filesystem::absolute(options.archive, ignored_error);
  }
  ASSIGN_OR_RETURN(ConfinedDirectory root,
                   ConfinedDirectory::OpenRoot(root_path));
  if (!options.confinement_directory.empty()) {
    root = root.ConfineTo(options.confinement_directory);
  }
  return Archive::Find(root, archive_path);
}

// Builds the index, or the shard that `options` select.
absl::Status BuildWithProgress(const IndexOptions& options,
                               const Archive& archive,
                               const std::string& index_path) {
  const bool is_terminal =
      !options.is_daemon_child() && isatty(STDERR_FILENO) != 0;
  const auto show_progress = [&](uint64_t done_bytes, uint64_t total_bytes) {
    if (options.is_daemon_child()) {
      WriteAll(STDOUT_FILENO, FormatProgressLine({done_bytes, total_bytes}));
    } else if (is_terminal && total_bytes > 0) {
      WriteAll(STDERR_FILENO,
               std::format("indexing {:3}%\r", done_bytes * 100 / total_bytes));
    }
  };
  absl::Status status =
      BuildIndex(archive, index_path,
                 {.on_progress = show_progress, .shard = options.shard});
  if (is_terminal) WriteAll(STDERR_FILENO, "\033[K");  // Erases the line.
  return status;
}

absl::Status BuildShardUnlessValid(const IndexOptions& options,
                                   const Archive& archive,
                                   const std::string& index_path) {
  // Checking for the shard file before opening it ensures that a shard written
  // concurrently by another task is never removed.
  const std::string shard_path =
      GetShardPath(index_path, archive.fingerprint(), options.shard);
  const bool shard_file_existed = access(shard_path.c_str(), F_OK) == 0;
  if (BlockReader::Open(index_path, archive.fingerprint(), options.shard)
          .ok()) {
    return absl::OkStatus();
  }
  if (shard_file_existed) unlink(shard_path.c_str());
  return BuildWithProgress(options, archive, index_path);
}

absl::Status BuildRequestedIndex(const IndexOptions& options,
                                 const Archive& archive,
                                 const std::string& index_path) {
  if (options.publish_shard_count > 0) {
    return JoinShards(archive, index_path, options.publish_shard_count);
  }
  if (options.shard.count > 0) {
    return BuildShardUnlessValid(options, archive, index_path);
  }
  return BuildWithProgress(options, archive, index_path);
}

absl::StatusOr<std::shared_ptr<const Index>> OpenCurrentIndex(
    const Archive& archive, const std::string& index_path, BlockCache& cache) {
  ASSIGN_OR_RETURN(BlockReader reader,
                   BlockReader::Open(index_path, archive.fingerprint()));
  return Index::Open(std::move(reader), cache);
}

// Returns the exit status.
int PrintIndexSummary(const Index& index) {
  WriteAll(
      STDOUT_FILENO,
      std::format("{} events on {} locations, indexed in {}\n",
                  index.CountEvents(), index.locations().size(), index.path()));
  if (!index.anomalies().has_data_loss()) return 0;
  WriteAll(STDERR_FILENO,
           "traceqd: the trace lost data; `traceq info` lists the anomalies\n");
  return kLostDataExitCode;
}

// Builds the index unless a current one exists. Returns the exit status.
absl::StatusOr<int> IndexArchive(const Settings& settings,
                                 const IndexOptions& options) {
  ASSIGN_OR_RETURN(const Archive archive, FindArchive(options));
  const std::string index_path =
      GetIndexPath(settings.index_directory, archive.GetKey());
  InstallCleanupHandlers(GetTemporaryPath(index_path));
  if (options.is_daemon_child()) prctl(PR_SET_PDEATHSIG, SIGTERM);
  SetResourceLimits(ComputeIndexerLimits(settings, options, archive));

  BlockCache disabled_cache(0);
  auto index = OpenCurrentIndex(archive, index_path, disabled_cache);
  const bool was_indexed = index.ok();
  if (!was_indexed) {
    RETURN_IF_ERROR(BuildRequestedIndex(options, archive, index_path));
  }
  if (options.is_daemon_child()) return 0;
  if (options.shard.count > 0) {
    const std::string message =
        was_indexed ? "the complete index already exists\n"
                    : std::format("shard {} of {} is ready\n",
                                  options.shard.index, options.shard.count);
    WriteAll(STDOUT_FILENO, message);
    return 0;
  }
  if (!was_indexed) {
    index = OpenCurrentIndex(archive, index_path, disabled_cache);
    RETURN_IF_ERROR(index.status());
  }
  return PrintIndexSummary(**index);
}

}  // namespace

int RunIndexCommand(const Settings& settings, const IndexOptions& options) {
  const absl::StatusOr<int> exit_status = IndexArchive(settings, options);
  if (exit_status.ok()) return *exit_status;
  WriteAll(GetErrorDescriptor(options),
           FormatError(options, exit_status.status()));
  return 1;
}

}  // namespace traceq::server
