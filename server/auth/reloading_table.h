#ifndef SERVER_AUTH_RELOADING_TABLE_H_
#define SERVER_AUTH_RELOADING_TABLE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "storage/base/clock.h"
#include "storage/base/file_version.h"
#include "storage/base/mutex.h"

namespace traceq::server {

// A file of "NAME: VALUE" lines that is reloaded whenever it changes. An
// unreadable file or an invalid line contributes no entries, so errors deny
// access. Thread-safe.
class ReloadingTable {
 public:
  static constexpr size_t kMaxFileBytes = 16 << 20;

  struct Entry {
    std::string name;
    std::string value;
  };
  struct Snapshot {
    std::vector<Entry> entries;
    absl::Status first_error;
  };
  // Returns the entry in canonical form, or an error if it is invalid. An error
  // must not quote the entry, which could be a token pasted by mistake.
  using EntryParser = absl::StatusOr<Entry> (*)(Entry entry);

  // If `path` is empty, so is the table.
  ReloadingTable(std::string path, EntryParser parse_entry, const Clock& clock)
      : path_(std::move(path)), parse_entry_(parse_entry), clock_(clock) {}

  // Returns the current contents. Logs each change after the first load.
  std::shared_ptr<const Snapshot> Read() const;

 private:
  const std::string path_;
  const EntryParser parse_entry_;
  const Clock& clock_;
  mutable Mutex mutex_;
  // Unset before the first load.
  mutable std::optional<FileVersion> loaded_version_ ABSL_GUARDED_BY(mutex_);
  // Whether to reload even if the file's version is unchanged.
  mutable bool needs_reload_ ABSL_GUARDED_BY(mutex_) = false;
  mutable std::shared_ptr<const Snapshot> snapshot_ ABSL_GUARDED_BY(mutex_) =
      std::make_shared<Snapshot>();
};

}  // namespace traceq::server

#endif  // SERVER_AUTH_RELOADING_TABLE_H_
