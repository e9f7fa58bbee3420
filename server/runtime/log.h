#ifndef SERVER_RUNTIME_LOG_H_
#define SERVER_RUNTIME_LOG_H_

#include <initializer_list>
#include <string>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace traceq::server {

using LogFields = std::initializer_list<
    std::pair<const char*, std::variant<absl::string_view, double>>>;

// Each writes one line of ASCII JSON to stderr.
void LogInfo(absl::string_view event, LogFields fields = {});
void LogWarning(absl::string_view event, const absl::Status& cause);

// Appends one line of JSON to `path`, or to stderr if `path` is empty. Reopens
// the file on each call to support log rotation.
absl::Status LogAudit(const std::string& path, absl::string_view event,
                      LogFields fields);

}  // namespace traceq::server

#endif  // SERVER_RUNTIME_LOG_H_
