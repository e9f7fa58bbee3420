#ifndef SERVER_AUTH_GRANTS_H_
#define SERVER_AUTH_GRANTS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/auth/reloading_table.h"
#include "storage/base/clock.h"

namespace traceq::server {

// The access file, which has a line "NAME: DIRECTORY" for each grant. The name
// "*" matches any identity, and "%u" in a directory expands to the identity.
// Thread-safe.
class GrantTable {
 public:
  GrantTable(std::string path, const Clock& clock);

  // Returns the first error in the file.
  absl::Status Validate() const { return table_.Read()->first_error; }

  std::vector<std::string> ListDirectories(const std::string& identity) const;

 private:
  ReloadingTable table_;
};

}  // namespace traceq::server

#endif  // SERVER_AUTH_GRANTS_H_
