#include "proto/address.h"

#include <arpa/inet.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace traceq::wire {

absl::StatusOr<std::string> GetDefaultSocketPath() {
  const char* runtime_directory = secure_getenv("XDG_RUNTIME_DIR");
  // After `su`, XDG_RUNTIME_DIR may still name the previous user's directory.
  const bool is_writable =
      runtime_directory != nullptr && access(runtime_directory, W_OK) == 0;
  const std::string directory = is_writable
                                    ? absl::StrCat(runtime_directory, "/traceq")
                                    : absl::StrCat("/tmp/traceq-", geteuid());
  mkdir(directory.c_str(), S_IRWXU);
  struct stat file_stat = {};
  if (lstat(directory.c_str(), &file_stat) != 0) {
    return absl::PermissionDeniedError(std::format(
        "cannot create {}; set XDG_RUNTIME_DIR to a private directory",
        directory));
  }
  if (!S_ISDIR(file_stat.st_mode) || file_stat.st_uid != geteuid() ||
      (file_stat.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return absl::PermissionDeniedError(std::format(
        "{} must be a private directory of uid {}, got mode {:06o} and uid {}; "
        "remove it, or set XDG_RUNTIME_DIR to a private directory",
        directory, geteuid(), file_stat.st_mode, file_stat.st_uid));
  }
  return directory + "/traceqd.sock";
}

bool IsLoopback(absl::string_view address) {
  absl::string_view host_text = address.substr(0, address.rfind(':'));
  absl::ConsumePrefix(&host_text, "[");
  absl::ConsumeSuffix(&host_text, "]");
  const std::string host(host_text);
  in_addr ipv4_address = {};
  if (inet_pton(AF_INET, host.c_str(), &ipv4_address) == 1) {
    return ntohl(ipv4_address.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  in6_addr ipv6_address = {};
  if (inet_pton(AF_INET6, host.c_str(), &ipv6_address) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ipv6_address);
  }
  return host == "localhost";
}

}  // namespace traceq::wire
