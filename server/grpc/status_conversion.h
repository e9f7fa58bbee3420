#ifndef SERVER_GRPC_STATUS_CONVERSION_H_
#define SERVER_GRPC_STATUS_CONVERSION_H_

#include <grpcpp/support/status.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace traceq::server {

// A status as a client receives it. Together, its parts are within gRPC's
// default metadata limit of 8 KiB.
struct WireStatus {
  grpc::Status status;
  // The ErrorDetails except `path`, which is private to the daemon.
  std::vector<std::pair<std::string, std::string>> trailing_metadata = {};
};

WireStatus ConvertToWireStatus(const absl::Status& status);

}  // namespace traceq::server

#endif  // SERVER_GRPC_STATUS_CONVERSION_H_
