#include "server/grpc/socket_claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "storage/base/error.h"

namespace traceq::server {
namespace {

bool HasListener(const std::string& path) {
  const File connection = ConnectToSocket(path, SOCK_NONBLOCK);
  // EAGAIN means that the listener's backlog is full.
  return connection.descriptor() >= 0 || errno == EAGAIN;
}

}  // namespace

File ConnectToSocket(const std::string& path, int flags) {
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  File connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), path);
  if (connect(connection.descriptor(),
              reinterpret_cast<const sockaddr*>(&address),
              sizeof(address)) != 0) {
    return {};
  }
  return connection;
}

absl::StatusOr<File> ClaimSocket(const std::string& path) {
  if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the socket path must have 1 to ", sizeof(sockaddr_un::sun_path) - 1,
        " bytes, got ", path.size(), "; choose another with --listen"));
  }
  struct stat file_stat = {};
  if (lstat(path.c_str(), &file_stat) == 0 && !S_ISSOCK(file_stat.st_mode)) {
    return absl::AlreadyExistsError(
        path +
        " exists and is not a socket; choose another path with --listen");
  }
  const std::string lock_path = path + ".lock";
  File lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                 S_IRUSR | S_IWUSR),
            lock_path);
  if (lock.descriptor() < 0) return MakeErrnoStatus("cannot listen on " + path);
  const bool is_locked =
      flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // /tmp cleaners remove old lock files, so also probe the socket.
  if (is_locked || HasListener(path)) {
    return absl::AlreadyExistsError(
        "another daemon listens on " + path +
        "; stop it, or choose another socket with --listen unix:PATH");
  }
  return lock;
}

}  // namespace traceq::server
