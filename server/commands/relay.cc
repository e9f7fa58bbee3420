#include "server/commands/relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "proto/address.h"
#include "server/grpc/socket_claim.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/posix.h"

namespace traceq::server {
namespace {

void CopyUntilEof(int input_fd, int output_fd) {
  std::vector<char> buffer(256 << 10);
  while (true) {
    const ssize_t byte_count =
        TEMP_FAILURE_RETRY(read(input_fd, buffer.data(), buffer.size()));
    if (byte_count <= 0) return;
    const absl::string_view bytes(buffer.data(), byte_count);
    if (!WriteAll(output_fd, bytes)) return;
  }
}

}  // namespace

absl::Status RunRelay(const std::string& socket_path) {
  const File connection = ConnectToSocket(socket_path, 0);
  if (connection.descriptor() < 0) {
    return MakeErrnoStatus("cannot connect to a daemon at " + socket_path);
  }
  WriteAll(STDOUT_FILENO, wire::kRelayHandshake);
  std::thread([socket = connection.descriptor()] {
    CopyUntilEof(STDIN_FILENO, socket);
    shutdown(socket, SHUT_RDWR);
  }).detach();
  CopyUntilEof(connection.descriptor(), STDOUT_FILENO);
  return absl::OkStatus();
}

}  // namespace traceq::server
