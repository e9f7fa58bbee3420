// Writes the CSV log format that docs/sampler.md specifies.

#ifndef CLIENT_SAMPLER_LOG_WRITER_H_
#define CLIENT_SAMPLER_LOG_WRITER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/sampler/probe.h"

namespace traceq::sampler {

// Opens `path` for writing, and returns the descriptor. Fails with
// ALREADY_EXISTS if it is a regular file that is not empty.
absl::StatusOr<int> OpenLog(const std::string& path);

class LogWriter {
 public:
  // `variables` must outlive the writer.
  LogWriter(int descriptor, const std::vector<Variable>& variables,
            absl::Duration period);

  // Logs the `readings` that changed since the previous pass, or all of them if
  // `is_last`. Rows are written to the file within 500 ms.
  absl::Status AddPass(absl::Time time, const std::vector<Reading>& readings,
                       bool is_last);

 private:
  struct VariableState {
    std::string name_cell;  // Escaped for CSV.
    std::optional<Reading> last_stored = {};
    std::optional<uint64_t> first_bits = {};
  };

  absl::Status Flush();

  const int descriptor_;
  const std::vector<Variable>& variables_;
  const absl::Duration period_;
  std::vector<VariableState> states_;
  uint64_t pass_count_ = 0;
  std::string buffer_;
  absl::Time last_flush_time_ = absl::InfinitePast();
};

}  // namespace traceq::sampler

#endif  // CLIENT_SAMPLER_LOG_WRITER_H_
