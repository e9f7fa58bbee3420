#ifndef SERVER_COMMANDS_INDEX_COMMAND_H_
#define SERVER_COMMANDS_INDEX_COMMAND_H_

#include <string>

#include "server/runtime/settings.h"
#include "storage/index/format/index_directory.h"

namespace traceq::server {

// The options of `traceqd index`.
struct IndexOptions {
  bool is_daemon_child() const { return !daemon_root.empty(); }

  std::string archive;
  // Set only when the daemon spawns the importer: the daemon's root, which
  // `archive` is relative to, and optionally a directory under it to which file
  // access is confined.
  std::string daemon_root;
  std::string confinement_directory;
  Shard shard;
  uint64_t publish_shard_count = 0;
};

// Runs `traceqd index` and returns its exit status.
int RunIndexCommand(const Settings& settings, const IndexOptions& options);

}  // namespace traceq::server

#endif  // SERVER_COMMANDS_INDEX_COMMAND_H_
