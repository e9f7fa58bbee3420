#include "server/runtime/log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "absl/time/time.h"
#include "storage/base/clock.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/posix.h"

namespace traceq::server {
namespace {

// Represents a whole number as an integer, which is printed without ".0".
nlohmann::ordered_json ToJsonNumber(double number) {
  if (number == std::trunc(number)) return static_cast<int64_t>(number);
  return number;
}

// Returns false, with errno set, on failure.
bool WriteLine(int descriptor, const char* level, absl::string_view event,
               LogFields fields) {
  nlohmann::ordered_json object = {
      {"time",
       absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", GetSystemClock().GetWallTime(),
                        absl::UTCTimeZone())},
      {"level", level},
      {"event", std::string(event)}};
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<absl::string_view>(&value)) {
      object[name] = std::string(*text);
    } else {
      object[name] = ToJsonNumber(std::get<double>(value));
    }
  }
  const std::string line =
      object.dump(-1, ' ', /*ensure_ascii=*/true,
                  nlohmann::json::error_handler_t::replace) +
      '\n';
  return WriteAll(descriptor, line);
}

// Returns a new descriptor, or -1.
int OpenAuditLog(const std::string& path) {
  if (path.empty()) return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
              S_IRUSR | S_IWUSR);
}

}  // namespace

void LogInfo(absl::string_view event, LogFields fields) {
  WriteLine(STDERR_FILENO, "info", event, fields);
}

void LogWarning(absl::string_view event, const absl::Status& cause) {
  WriteLine(STDERR_FILENO, "warning", event, {{"cause", cause.message()}});
}

absl::Status LogAudit(const std::string& path, absl::string_view event,
                      LogFields fields) {
  const File file(OpenAuditLog(path), path);
  if (file.descriptor() < 0 ||
      !WriteLine(file.descriptor(), "audit", event, fields)) {
    return MakeErrnoStatus("cannot write the audit log " + path);
  }
  return absl::OkStatus();
}

}  // namespace traceq::server
